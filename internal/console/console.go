// Package console embeds the page that is served at /. It uses only the public API.
package console

import "embed"

// Files holds web/index.html, served at /, and the rest of web/, served under /console/.
//
//go:embed web
var Files embed.FS
