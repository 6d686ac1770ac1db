package httpapi

import (
	"slices"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
)

const (
	corsMethods = "GET, HEAD, POST, PUT, PATCH, DELETE"
	corsExposed = "X-Request-ID, Idempotent-Replayed, Retry-After, WWW-Authenticate, Allow, Content-Disposition"
	// corsMaxAge is how long a browser may keep a preflight's answer, in seconds.
	corsMaxAge = "7200"
)

// corsHeaders are those that share sets.
var corsHeaders = []string{fiber.HeaderVary, fiber.HeaderAccessControlAllowOrigin, fiber.HeaderAccessControlExposeHeaders}

// share lets a page of one of the Origins read the answer, whatever that turns out to be. Fiber's
// middleware would miss the requests that are refused before they reach a route, such as one that is too large.
func (s *Server) share(c *call) (shared bool) {
	if len(s.Origins) == 0 {
		return false
	}
	c.Set(fiber.HeaderVary, fiber.HeaderOrigin)
	origin := c.Get(fiber.HeaderOrigin)
	if shared = slices.Contains(s.Origins, origin); shared {
		c.Set(fiber.HeaderAccessControlAllowOrigin, origin)
		c.Set(fiber.HeaderAccessControlExposeHeaders, corsExposed)
	}
	return shared
}

func (s *Server) isPreflight(c *call) bool {
	return len(s.Origins) > 0 && c.Method() == fiber.MethodOptions && c.Get(fiber.HeaderAccessControlRequestMethod) != ""
}

// preflight needs no key, as a browser sends none. It grants nothing: the request that follows is checked as any other is.
func (s *Server) preflight(c *call) error {
	_ = c.identify() // A bad one is replaced.
	if !s.share(c) {
		return desk.Refuse(desk.CodeForbidden, "the Origin %s is not in ALLOT_CORS_ORIGINS", desk.Quote(c.Get(fiber.HeaderOrigin)))
	}
	c.Set(fiber.HeaderAccessControlAllowMethods, corsMethods)
	c.Set(fiber.HeaderAccessControlAllowHeaders, c.Get(fiber.HeaderAccessControlRequestHeaders))
	c.Set(fiber.HeaderAccessControlMaxAge, corsMaxAge)
	c.Vary(fiber.HeaderAccessControlRequestHeaders)
	c.Response().Header.Del(fiber.HeaderAllow)
	c.Status(fiber.StatusNoContent)
	return nil
}

// corsLines returns what share has set, for an answer that is written by hand.
func (c *call) corsLines() (lines string) {
	for _, name := range corsHeaders {
		if value := c.GetRespHeader(name); value != "" {
			lines += name + ": " + value + "\r\n"
		}
	}
	return lines
}
