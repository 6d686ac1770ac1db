package httpapi

import (
	"cmp"
	"embed"
	"io/fs"
	"path"

	"github.com/gofiber/fiber/v2"
	swaggerui "github.com/swaggo/files/v2"

	spec "allot/docs/swagger"
	"allot/internal/console"
)

//go:embed swagger
var swaggerPage embed.FS

// Swagger UI sets inline styles and draws its icons from data URLs.
const swaggerPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"

func (*Server) swagger(c *call) error {
	name := cmp.Or(c.Params("*"), "index.html")
	switch name {
	case "doc.json":
		return c.Type("json").Send(spec.Swagger)
	case "openapi.json":
		return c.Type("json").Send(spec.OpenAPI)
	}
	c.Set(fiber.HeaderContentSecurityPolicy, swaggerPolicy)
	if err := c.sendFile(swaggerPage, "swagger/"+name); err == nil {
		return nil
	}
	return c.sendFile(swaggerui.FS, name)
}

const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

func (*Server) console(c *call) error {
	c.Set(fiber.HeaderContentSecurityPolicy, consolePolicy)
	return c.sendFile(console.Files, "web/"+cmp.Or(c.Params("*"), "index.html"))
}

func (c *call) sendFile(files fs.FS, name string) error {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return fiber.ErrNotFound
	}
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderCacheControl, "no-cache")
	return c.Type(path.Ext(name), "utf-8").Send(content)
}
