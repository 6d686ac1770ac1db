package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// EventType says what happened.
type EventType string

// The event types. The service may add more.
const (
	EventAssigneeCreated         EventType = "assignee.created"
	EventAssigneeUpdated         EventType = "assignee.updated"
	EventAssigneeRemoved         EventType = "assignee.removed"
	EventTicketCreated           EventType = "ticket.created"
	EventTicketUpdated           EventType = "ticket.updated"
	EventTicketAssigned          EventType = "ticket.assigned"
	EventTicketTransferred       EventType = "ticket.transferred"
	EventTicketReleased          EventType = "ticket.released"
	EventTicketParked            EventType = "ticket.parked"
	EventTicketClosed            EventType = "ticket.closed"
	EventTicketReopened          EventType = "ticket.reopened"
	EventTicketOffered           EventType = "ticket.offered"
	EventTicketAccepted          EventType = "ticket.accepted"
	EventTicketDeclined          EventType = "ticket.declined"
	EventTicketOfferExpired      EventType = "ticket.offer_expired"
	EventTicketOverflowed        EventType = "ticket.overflowed"
	EventTicketEscalated         EventType = "ticket.escalated"
	EventTicketEscalationChanged EventType = "ticket.escalation_changed"
	EventQueueCreated            EventType = "queue.created"
	EventQueueUpdated            EventType = "queue.updated"
	EventQueueDeleted            EventType = "queue.deleted"
	EventAssigneeAbsent          EventType = "assignee.absent"
	EventAssigneePresent         EventType = "assignee.present"
	EventShiftStarted            EventType = "assignee.shift_started"
	EventShiftEnded              EventType = "assignee.shift_ended"
	EventTicketOverdue           EventType = "ticket.overdue"
	EventTicketTouched           EventType = "ticket.touched"
	EventScheduleCreated         EventType = "schedule.created"
	EventScheduleUpdated         EventType = "schedule.updated"
	EventScheduleDeleted         EventType = "schedule.deleted"
	EventSettingsUpdated         EventType = "settings.updated"
	EventTicketErased            EventType = "ticket.erased"
	EventAssigneeErased          EventType = "assignee.erased"
)

// Event is one entry of the log, with the entities it changed as they are after it.
type Event struct {
	Sequence         int64     `json:"sequence"`
	ID               string    `json:"id"`
	Type             EventType `json:"type"`
	OccurredAt       time.Time `json:"occurred_at"`
	RecordedAt       time.Time `json:"recorded_at"`
	Actor            string    `json:"actor"`
	OnBehalfOf       *string   `json:"on_behalf_of"`
	CorrelationID    string    `json:"correlation_id"`
	Command          string    `json:"command"`
	Reason           *string   `json:"reason"`
	Ticket           *Ticket   `json:"ticket"`
	Assignee         *Assignee `json:"assignee"`
	PreviousAssignee *Assignee `json:"previous_assignee"`
	Queue            *Queue    `json:"queue"`
	Before           Before    `json:"before"`
	Schedule         *Schedule `json:"schedule"`
	Settings         *Settings `json:"settings"`
	Decision         *Decision `json:"decision"`
	Redacted         bool      `json:"redacted"`
}

// Decision is how the router chose. Step counts from 1, so null reads as 0.
type Decision struct {
	Strategy Strategy `json:"strategy"`
	Step     int      `json:"step"`
}

// Before holds the old values of the fields that changed. They stay JSON,
// because there an absent field and a null one differ.
type Before struct {
	Ticket           json.RawMessage `json:"ticket"`
	Assignee         json.RawMessage `json:"assignee"`
	PreviousAssignee json.RawMessage `json:"previous_assignee"`
	Queue            json.RawMessage `json:"queue"`
	Schedule         json.RawMessage `json:"schedule"`
	Settings         json.RawMessage `json:"settings"`
}

// EventFilter narrows the log.
type EventFilter struct {
	Types      []EventType
	TicketID   string
	AssigneeID string
	Involving  string
	QueueID    string
}

func (f EventFilter) params() params {
	types := make([]string, len(f.Types))
	for i, name := range f.Types {
		types[i] = string(name)
	}
	return params{}.text("type", strings.Join(types, ",")).text("ticket_id", f.TicketID).text("assignee_id", f.AssigneeID).
		text("involving", f.Involving).text("queue_id", f.QueueID)
}

// EventQuery chooses a page of the log.
type EventQuery struct {
	EventFilter
	After int64
	Limit int
	Wait  time.Duration
	// Since and Until are RFC 3339 times.
	Since, Until string
}

// EventPage is part of the log.
type EventPage struct {
	Reply
	Items     []Event `json:"items"`
	NextAfter int64   `json:"next_after"`
	Head      int64   `json:"head"`
	Floor     int64   `json:"floor"`
}

// Events reads a page of the log.
func (c *Client) Events(ctx context.Context, query EventQuery) (EventPage, error) {
	return get[EventPage](ctx, c, "/v1/events",
		query.params().number("after", query.After).number("limit", int64(query.Limit)).number("wait_ms", query.Wait.Milliseconds()).
			text("since", query.Since).text("until", query.Until))
}

// Head is the sequence of the latest event.
func (c *Client) Head(ctx context.Context) (int64, error) {
	page, err := c.Events(ctx, EventQuery{Limit: 1})
	return page.Head, err
}

// Log yields the events after a sequence, at least as far as the head stood when it began.
func (c *Client) Log(ctx context.Context, after int64, filter EventFilter) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		query, head := EventQuery{EventFilter: filter, After: after, Limit: MaxLimit}, int64(0)
		for {
			page, err := c.Events(ctx, query)
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, event := range page.Items {
				if !yield(event, nil) {
					return
				}
			}
			head = cmp.Or(head, page.Head)
			if page.NextAfter >= head || page.NextAfter <= query.After {
				return
			}
			query.After = page.NextAfter
		}
	}
}

const maxStreamLine = 1 << 20

// Stream is an open connection to the server-sent events.
type Stream struct {
	body  io.ReadCloser
	lines *bufio.Scanner
}

// Credentials are the headers that name the client's key and workspace, for a request by net/http.
func (c *Client) Credentials() http.Header {
	header := http.Header{}
	if c.key != "" {
		header.Set("Authorization", "Bearer "+c.key)
	}
	if c.workspace != "" {
		header.Set("Allot-Workspace", c.workspace)
	}
	return header
}

// Stream follows the log after a sequence, until ctx ends or it is closed. It doesn't reconnect.
func (c *Client) Stream(ctx context.Context, after int64, filter EventFilter) (*Stream, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+"/v1/events/stream"+filter.params().String(), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	request.Header = c.Credentials()
	request.Header.Set("Last-Event-ID", strconv.FormatInt(after, 10))
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // Stream.Close does.
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxStreamLine))
		_ = response.Body.Close()
		return nil, problemOf(Reply{HTTPStatus: response.StatusCode}, body)
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxStreamLine)
	return &Stream{response.Body, lines}, nil
}

// Next waits for the next event, passing over heartbeats. It is io.EOF once the server has ended the stream.
func (s *Stream) Next() (Event, error) { return nextAs[Event](s) }

// NextTicket is Next for a reader that must be cheap: it decodes only the ticket's id.
func (s *Stream) NextTicket() (string, error) {
	event, err := nextAs[struct{ Ticket struct{ ID string } }](s)
	return event.Ticket.ID, err
}

func nextAs[E any](s *Stream) (event E, _ error) {
	var data []byte
	for s.lines.Scan() {
		if part, ok := bytes.CutPrefix(s.lines.Bytes(), []byte("data:")); ok {
			data = append(data, part...)
		} else if len(s.lines.Bytes()) == 0 && len(data) > 0 {
			err := json.Unmarshal(data, &event)
			return event, err
		}
	}
	return event, cmp.Or(s.lines.Err(), io.EOF)
}

// NextSequence is Next for a reader that must be cheap: it waits for a whole event, and decodes only its id.
func (s *Stream) NextSequence() (int64, error) {
	var id string
	for s.lines.Scan() {
		if part, ok := bytes.CutPrefix(s.lines.Bytes(), []byte("id:")); ok {
			id = string(bytes.TrimSpace(part))
		} else if len(s.lines.Bytes()) == 0 && id != "" {
			return strconv.ParseInt(id, 10, 64)
		}
	}
	return 0, cmp.Or(s.lines.Err(), io.EOF)
}

// Close ends the stream.
func (s *Stream) Close() error { return s.body.Close() }
