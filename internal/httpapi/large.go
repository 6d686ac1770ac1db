package httpapi

import (
	"bytes"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"allot/internal/auth"
	"allot/internal/desk"
)

const (
	// largeBytesPerSecond stretches readTimeout for a large body.
	largeBytesPerSecond = 256 << 10
	// headerBodyUnread passes from admitBody to the handler. A client that sends it only has its own request refused.
	headerBodyUnread = "Allot-Body-Unread"
)

// largeRoute is a POST that takes a larger body than the others.
type largeRoute struct {
	role     auth.Role
	maxBytes int
}

func (s *Server) routeLarge(path string, role auth.Role, maxBytes int, handle func(*call) error) {
	s.large[path] = largeRoute{role, maxBytes}
	s.route(fiber.MethodPost, path, role, func(c *call) error {
		if c.Get(headerBodyUnread) != "" {
			linger(c.Context().Conn())
			return desk.Refuse(desk.CodeUnavailable, "the key could not be checked before the body; nothing was applied, so try again")
		}
		return handle(c)
	})
}

// admitBody runs between a request's headers and its body. Only a key that may use a large route has its body read:
// any other request for one goes on without it, to be refused as usual, and its connection is closed.
func (s *Server) admitBody(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	usual := fasthttp.RequestConfig{}
	if length := header.ContentLength(); 0 <= length && length <= maxBodyBytes || !header.IsPost() {
		return usual
	}
	path, _, _ := bytes.Cut(header.RequestURI(), []byte("?"))
	route, large := s.large[string(bytes.TrimSuffix(path, []byte("/")))]
	if !large {
		return usual
	}
	caller, err := s.Keys.Admit(s.open, bearer(string(header.Peek(fiber.HeaderAuthorization))), string(header.Peek(headerWorkspace)))
	if err == nil && caller.Role.Includes(route.role) {
		return fasthttp.RequestConfig{MaxRequestBodySize: route.maxBytes, ReadTimeout: readTimeout + time.Duration(route.maxBytes/largeBytesPerSecond)*time.Second}
	}
	header.SetContentLength(0)
	header.Del(fiber.HeaderExpect)
	header.Set(headerBodyUnread, "true")
	header.SetConnectionClose()
	return usual
}
