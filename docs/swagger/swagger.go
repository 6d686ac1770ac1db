// Package swagger embeds the spec that `make generate` writes from the annotations and the table of routes in internal/httpapi.
package swagger

import _ "embed"

// Swagger is the spec as Swagger 2.0.
//
//go:embed swagger.json
var Swagger []byte

// OpenAPI is the same spec as OpenAPI 3.
//
//go:embed openapi.json
var OpenAPI []byte
