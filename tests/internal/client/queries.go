package client

import (
	"context"
	"iter"
	"net/url"
	"strconv"
	"time"
)

// MaxLimit is the largest page.
const MaxLimit = 1000

// Source is the store that answered a query.
type Source string

// The sources.
const (
	FromReadModel Source = "read_model"
	FromOwner     Source = "owner"
)

// Projection is the watermark of an answer.
type Projection struct {
	Source          Source     `json:"source"`
	Sequence        int64      `json:"sequence"`
	ProcessedAt     *time.Time `json:"processed_at"`
	LagSeconds      float64    `json:"lag_seconds"`
	Stale           bool       `json:"stale"`
	IncompleteAfter *int64     `json:"incomplete_after"`
}

// OnLag is what a query does when the read model is too far behind.
type OnLag string

// The behaviours. NotReady is answered with status 202 and only a Projection.
const (
	AskOwner   OnLag = "owner"
	ServeStale OnLag = "stale"
	NotReady   OnLag = "not_ready"
)

// Freshness is what a query demands; the zero value takes the service's defaults.
type Freshness struct {
	Strong      bool
	MinSequence int64
	Wait        *time.Duration
	MaxLag      *time.Duration
	OnLag       OnLag
}

// Strong reads the owner.
var Strong = Freshness{Strong: true}

func (f Freshness) params() params {
	p := params{}
	if f.Strong {
		p.text("consistency", "strong")
	}
	return p.number("min_sequence", f.MinSequence).millis("wait_ms", f.Wait).millis("max_lag_ms", f.MaxLag).text("on_lag", string(f.OnLag))
}

// params leaves out what is at its zero value.
type params url.Values

func (p params) text(name, value string) params {
	if value != "" {
		p[name] = []string{value}
	}
	return p
}

func (p params) number(name string, value int64) params {
	if value == 0 {
		return p
	}
	return p.text(name, strconv.FormatInt(value, 10))
}

func (p params) millis(name string, value *time.Duration) params {
	if value == nil {
		return p
	}
	return p.text(name, strconv.FormatInt(value.Milliseconds(), 10))
}

func (p params) String() string {
	if len(p) == 0 {
		return ""
	}
	return "?" + url.Values(p).Encode()
}

// AssigneeView is one assignee as read.
type AssigneeView struct {
	Reply
	Assignee   Assignee   `json:"assignee"`
	Projection Projection `json:"projection"`
}

// TicketView is one ticket as read.
type TicketView struct {
	Reply
	Ticket     Ticket     `json:"ticket"`
	Projection Projection `json:"projection"`
}

// Page is part of a list. NextCursor is "" on the last one.
type Page[T any] struct {
	Reply
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor"`
	// Assignee comes with tickets that were filtered by assignee.
	Assignee   *Assignee  `json:"assignee"`
	Projection Projection `json:"projection"`
}

// Paging chooses a page.
type Paging struct {
	Limit  int
	Cursor string
}

func (p Paging) add(to params) params {
	return to.number("limit", int64(p.Limit)).text("cursor", p.Cursor)
}

// AssigneeFilter narrows the list of assignees.
type AssigneeFilter struct {
	Status  AssigneeStatus
	QueueID string
}

// TicketFilter narrows the list of tickets.
type TicketFilter struct {
	Status     TicketStatus
	AssigneeID string
	QueueID    string
	// InRoutingOrder needs the status Open.
	InRoutingOrder bool
}

// Stats are the counts of tickets by status and of events by type.
type Stats struct {
	Reply
	Tickets    map[TicketStatus]int64 `json:"tickets"`
	Events     map[EventType]int64    `json:"events"`
	Projection Projection             `json:"projection"`
}

// Assignee reads one assignee.
func (c *Client) Assignee(ctx context.Context, id string, fresh Freshness) (AssigneeView, error) {
	return get[AssigneeView](ctx, c, AssigneePath(id), fresh.params())
}

// Ticket reads one ticket.
func (c *Client) Ticket(ctx context.Context, id string, fresh Freshness) (TicketView, error) {
	return get[TicketView](ctx, c, TicketPath(id), fresh.params())
}

// Assignees reads a page of assignees.
func (c *Client) Assignees(ctx context.Context, filter AssigneeFilter, paging Paging, fresh Freshness) (Page[Assignee], error) {
	query := paging.add(fresh.params()).text("status", string(filter.Status)).text("queue_id", filter.QueueID)
	return get[Page[Assignee]](ctx, c, "/v1/assignees", query)
}

// Tickets reads a page of tickets.
func (c *Client) Tickets(ctx context.Context, filter TicketFilter, paging Paging, fresh Freshness) (Page[Ticket], error) {
	query := paging.add(fresh.params()).text("status", string(filter.Status)).
		text("assignee_id", filter.AssigneeID).text("queue_id", filter.QueueID)
	if filter.InRoutingOrder {
		query.text("order", "routing")
	}
	return get[Page[Ticket]](ctx, c, "/v1/tickets", query)
}

// Stats reads the counts.
func (c *Client) Stats(ctx context.Context, fresh Freshness) (Stats, error) {
	return get[Stats](ctx, c, "/v1/stats", fresh.params())
}

// Pages follows a list's cursors to its end, or to the first error.
func Pages[T any](read func(Paging) (Page[T], error)) iter.Seq2[Page[T], error] {
	return func(yield func(Page[T], error) bool) {
		for paging := (Paging{Limit: MaxLimit}); ; {
			page, err := read(paging)
			if !yield(page, err) || err != nil || page.NextCursor == "" {
				return
			}
			paging.Cursor = page.NextCursor
		}
	}
}
