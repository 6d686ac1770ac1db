package httpapi

import (
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"allot/internal/auth"
	"allot/internal/desk"
)

// maxHeaderLength applies to the headers that are kept in events, in characters.
const maxHeaderLength = 255

// call is one request. Fiber's strings alias buffers that it reuses, so whatever
// outlives the handler is copied on its way through here.
type call struct {
	*fiber.Ctx
	method, route string
	requestID     string
	caller        auth.Caller
	// desk is the default workspace's on a route that needs no key.
	desk *Desk
}

// identify gives the request its id, and echoes it.
func (c *call) identify() (err error) {
	if c.requestID, err = c.label(fiber.HeaderXRequestID, maxHeaderLength); c.requestID == "" {
		c.requestID = uuid.NewString()
	}
	c.Set(fiber.HeaderXRequestID, c.requestID)
	return err
}

// label returns a header that is kept as text, or "" if it is absent.
func (c *call) label(header string, limit int) (string, error) {
	value := c.Get(header)
	if err := desk.CheckLabel(value, limit); err != nil {
		return "", desk.Invalid("the %s header %v", header, err)
	}
	return strings.Clone(value), nil
}

// segment decodes a parameter of the path. Fiber's UnescapePath would decode
// before routing, which breaks an id with a slash, and would turn + into a space.
func (c *call) segment(name string) (string, error) { return unescape(name, c.Params(name)) }

func unescape(name, spelled string) (string, error) {
	text, err := url.PathUnescape(strings.Clone(spelled))
	if err != nil {
		return "", desk.Invalid("the %s in the path is not percent-encoded properly: %v", name, err)
	}
	return text, nil
}

func (c *call) id() (desk.ID, error) { return parsePathID(c.Params("id")) }

func parsePathID(spelled string) (desk.ID, error) {
	text, err := unescape("id", spelled)
	if err != nil {
		return "", err
	}
	id, err := desk.ParseID(text)
	if err != nil {
		return "", desk.Invalid("the id in the path %v", err)
	}
	return id, nil
}

// buffer returns the memory of an earlier response, for sendJSON's body to be appended to.
func (c *call) buffer() []byte { return c.Response().SwapBody(nil)[:0] }

// sendJSON takes the body over: Fiber will reuse it for later responses.
func (c *call) sendJSON(status int, body []byte) error {
	c.Response().Header.SetContentType(fiber.MIMEApplicationJSON)
	c.Status(status).Response().SwapBody(body)
	return nil
}

func send[T any](c *call, status int, response T) error {
	body, err := json.Marshal(response, json.Deterministic(true))
	if err != nil {
		return err
	}
	return c.sendJSON(status, body)
}
