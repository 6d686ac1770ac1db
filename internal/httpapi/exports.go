package httpapi

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/exporter"
)

// @Summary Export the tickets as CSV
// @Description With every field that a PUT takes. It is streamed, and imports back to the same desk.
// @ID exportTickets
// @Tags Tickets
// @Produce text/csv,application/problem+json
// @Param bom query bool false "Start with a byte-order mark, which Excel needs to show accents"
// @Success 200 {string} string "The file"
// @Router /v1/export/tickets [get]
func (s *Server) exportTickets(c *call) error { return s.exportFile(c, desk.KindTicket) }

// @Summary Export the assignees as CSV
// @Description As for tickets. Removed assignees are left out.
// @ID exportAssignees
// @Tags Assignees
// @Produce text/csv,application/problem+json
// @Param bom query bool false "Start with a byte-order mark, which Excel needs to show accents"
// @Success 200 {string} string "The file"
// @Router /v1/export/assignees [get]
func (s *Server) exportAssignees(c *call) error { return s.exportFile(c, desk.KindAssignee) }

func (s *Server) exportFile(c *call, kind desk.Kind) error {
	p := c.params()
	marked := p.flag("bom")
	if err := p.done(); err != nil {
		return err
	}
	leave, err := s.exports.enter(c.caller.In.ID, "exports")
	if err != nil {
		return err
	}
	// The body is written after the handler has returned, and the request's own hold with it.
	held, err := s.Hold(context.Background(), c.caller.In.ID)
	if err != nil {
		leave()
		return err
	}
	socket := c.Context().Conn()
	// Shutdown would otherwise wait for a slow reader.
	unwatch := context.AfterFunc(s.open, func() { _ = socket.Close() })
	body := &download{server: s, socket: socket, requestID: c.requestID, end: sync.OnceFunc(func() {
		unwatch()
		held.Release()
		leave()
	})}
	if body.file, err = exporter.Open(s.open, s.admissionOf(c).lister(held), kind, marked); err != nil {
		body.end()
		return err
	}
	c.attach(string(kind) + "s.csv")
	c.Response().SetBodyStream(body, -1)
	return nil
}

// attach makes the response a CSV file to save.
func (c *call) attach(name string) {
	c.Set(fiber.HeaderContentType, "text/csv; charset=utf-8")
	c.Set(fiber.HeaderContentDisposition, `attachment; filename="`+name+`"`)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
}

// download is an export's body. If it fails, the connection ends without the last chunk, so no client takes a part for the whole.
type download struct {
	server    *Server
	file      *exporter.Export
	socket    net.Conn
	requestID string
	end       func()
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.file.Read(d.server.open, p)
	if err != nil && !errors.Is(err, io.EOF) {
		d.server.Log.Warn("an export was cut short", "request_id", d.requestID, "error", err)
	}
	// The server's own deadline is for a whole response. A closed socket fails the write.
	_ = d.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	return n, err
}

// Close is called however the response ends.
func (d *download) Close() error {
	d.end()
	return nil
}
