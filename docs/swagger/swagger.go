// Package swagger embeds the spec that `make generate` writes from the annotations in internal/httpapi.
package swagger

import _ "embed"

//go:embed swagger.json
var Spec []byte
