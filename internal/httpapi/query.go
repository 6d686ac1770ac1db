package httpapi

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/fields"
	"allot/internal/query"
)

// Fresh is what every query's answer has, and all that a 202 has.
type Fresh struct {
	Projection query.Projection `json:"projection"`
}

// Paged is what every list's answer has.
type Paged struct {
	// Null on the last page.
	NextCursor *string `json:"next_cursor" extensions:"x-nullable"`
	Fresh
}

// answer ends a query. members is the rest of the response: the inside of a JSON object.
func (c *call) answer(projection query.Projection, err error, members ...[]byte) error {
	if errors.Is(err, query.ErrNotReady) {
		c.Set(fiber.HeaderRetryAfter, "1")
		return send(c, fiber.StatusAccepted, Fresh{projection})
	}
	if refusal, ok := errors.AsType[*desk.Error](err); ok && refusal.Code == desk.CodeNotFound {
		problem := problemOf(refusal)
		problem.Projection = &projection
		c.sendProblem(problem)
		return nil
	}
	if err != nil {
		return err
	}
	body := append(c.buffer(), '{')
	for _, part := range members {
		body = append(body, part...)
	}
	return c.sendJSON(fiber.StatusOK, append(fields.Append(append(body, `,"projection":`...), &projection), '}'))
}

// inside returns the members of a value's JSON object.
func inside[T any](value T) []byte {
	object, _ := json.Marshal(value, json.Deterministic(true)) // Responses are built from checked data.
	return object[1 : len(object)-1]
}

// target reads what every query of one entity takes.
func (s *Server) target(c *call) (desk.ID, query.Freshness, error) {
	id, err := c.id()
	p := c.params()
	freshness := p.freshness(s.Node.MaxLag)
	return id, freshness, cmp.Or(err, p.done())
}

func (s *Server) get(c *call, kind desk.Kind) error {
	id, freshness, err := s.target(c)
	if err == nil && c.caller.Agent != nil {
		err = c.caller.Agent.PermitOwn(desk.Ref{Kind: kind, ID: id})
	}
	if err != nil {
		return err
	}
	doc, projection, err := c.desk.Queries.Get(s.open, desk.Ref{Kind: kind, ID: id}, freshness)
	return c.answer(projection, err, []byte(`"`), []byte(kind), []byte(`":`), doc)
}

// getListed is get for a kind whose deleted entities keep their rows, and so count only while their list has them.
func (s *Server) getListed(c *call, kind desk.Kind) error {
	id, freshness, err := s.target(c)
	if err != nil {
		return err
	}
	page, projection, err := c.desk.Queries.List(s.open, desk.Listing{Kind: kind, Only: id, Limit: 1}, freshness)
	if err != nil {
		return c.answer(projection, err)
	}
	return c.answer(projection, nil, []byte(`"`+kind+`":`), served(kind, page.Items[0]))
}

// list serves a listing whose filters the caller has read from p.
func (s *Server) list(c *call, p *params, listing desk.Listing) error {
	listing.Limit, listing.After = p.limit(), p.cursor(string(listing.Kind))
	freshness := p.freshness(s.Node.MaxLag)
	if err := p.done(); err != nil {
		return err
	}
	freshness.Strong = freshness.Strong || c.caller.Agent != nil // As for one ticket: see getHeld.
	page, projection, err := c.desk.Queries.List(s.open, listing, freshness)
	members := append(make([][]byte, 0, 2*len(page.Items)+4), []byte(`"items":[`))
	comma := []byte(",")
	for i, item := range page.Items {
		if i > 0 {
			members = append(members, comma)
		}
		members = append(members, served(listing.Kind, item))
	}
	next := `],"next_cursor":null`
	if page.More {
		next = `],"next_cursor":"` + CursorAfter(listing.Kind, page.Items[len(page.Items)-1].ID) + `"`
	}
	members = append(members, []byte(next))
	if listing.AssigneeID != "" {
		members = append(members, []byte(`,"assignee":`), page.Assignee)
	}
	return c.answer(projection, err, members...)
}

// Backlog is what queries add to a queue.
type Backlog struct {
	// How many of its tickets are open.
	Waiting int64 `json:"waiting"`
	// The age of the oldest of them.
	OldestWaitingSeconds *float64 `json:"oldest_waiting_seconds" extensions:"x-nullable"`
}

// served adds its Backlog to a queue.
func served(kind desk.Kind, item desk.Item) []byte {
	if kind != desk.KindQueue {
		return item.JSON
	}
	backlog := Backlog{Waiting: item.Waiting}
	if item.Waiting > 0 {
		backlog.OldestWaitingSeconds = new(float64(max(0, time.Now().UnixMilli()-item.OldestCreatedAt.UnixMilli())) / 1000)
	}
	return slices.Concat(item.JSON[:len(item.JSON)-1], []byte(","), inside(backlog), []byte("}"))
}

// StatsResponse is the running counts.
type StatsResponse struct {
	desk.Stats
	Fresh
}

// @Summary	Count tickets by status and events by type
// @ID			getStats
// @Tags		Tickets
// @Param		freshness	query		FreshnessParams	false	" "
// @Success	200			{object}	StatsResponse
// @Success	202			{object}	Fresh	"Behind, and on_lag is not_ready"
// @Router		/v1/stats [get]
func (s *Server) getStats(c *call) error {
	p := c.params()
	freshness := p.freshness(s.Node.MaxLag)
	if err := p.done(); err != nil {
		return err
	}
	stats, projection, err := c.desk.Queries.Stats(s.open, freshness)
	return c.answer(projection, err, inside(stats))
}
