// Package migrations embeds the schema. Files apply in order of name. A
// released file is never edited: add another.
package migrations

import "embed"

//go:embed *.sql
var Files embed.FS
