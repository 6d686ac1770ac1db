package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"
)

// Result is the state after a command, and its token.
type Result struct {
	Reply
	Ticket           *Ticket   `json:"ticket"`
	Assignee         *Assignee `json:"assignee"`
	PreviousAssignee *Assignee `json:"previous_assignee"`
	Queue            *Queue    `json:"queue"`
	Sequence         int64     `json:"sequence"`
	Schedule         *Schedule `json:"schedule"`
	Settings         *Settings `json:"settings"`
	Applied          bool      `json:"applied"`
}

// Note is what any command may add to its events.
type Note struct {
	Reason     string    `json:"reason,omitzero"`
	OccurredAt time.Time `json:"occurred_at,omitzero"`
}

// Holder names who gets a ticket, and on what condition.
type Holder struct {
	AssigneeID string `json:"assignee_id,omitzero"`
	UpdateID   *int64 `json:"update_id,omitzero"`
	IfRoom     bool   `json:"if_room,omitzero"`
	IfEligible bool   `json:"if_eligible,omitzero"`
}

// AsRead gives a ticket to an assignee only if they haven't changed since they were read.
func AsRead(assignee Assignee) Holder {
	return Holder{AssigneeID: assignee.ID, UpdateID: &assignee.UpdateID}
}

// IfRoom gives a ticket to an assignee if it fits.
func IfRoom(assigneeID string) Holder { return Holder{AssigneeID: assigneeID, IfRoom: true} }

// NewAssignee is the body of CreateAssignee.
type NewAssignee struct {
	Note
	ID       string         `json:"id,omitzero"`
	Name     string         `json:"name,omitzero"`
	Capacity *int           `json:"capacity,omitzero"`
	Status   AssigneeStatus `json:"status,omitzero"`
	Queues   []string       `json:"queues,omitzero"`
	Skills   []string       `json:"skills,omitzero"`

	SkillLevels            map[string]int `json:"skill_levels,omitzero"`
	ChannelLimits          map[string]int `json:"channel_limits,omitzero"`
	PresenceTimeoutSeconds int            `json:"presence_timeout_seconds,omitzero"`
	ScheduleID             string         `json:"schedule_id,omitzero"`
	AwayUntil              time.Time      `json:"away_until,omitzero"`
}

// AssigneePatch is the body of UpdateAssignee.
type AssigneePatch struct {
	Note
	Name     Field[string]         `json:"name,omitzero"`
	Capacity Field[int]            `json:"capacity,omitzero"`
	Status   Field[AssigneeStatus] `json:"status,omitzero"`
	Queues   Field[[]string]       `json:"queues,omitzero"`
	Skills   Field[[]string]       `json:"skills,omitzero"`
	UpdateID *int64                `json:"update_id,omitzero"`

	SkillLevels            Field[map[string]int] `json:"skill_levels,omitzero"`
	ChannelLimits          Field[map[string]int] `json:"channel_limits,omitzero"`
	PresenceTimeoutSeconds Field[int]            `json:"presence_timeout_seconds,omitzero"`
	ScheduleID             Field[string]         `json:"schedule_id,omitzero"`
	AwayUntil              Field[time.Time]      `json:"away_until,omitzero"`
	WrapUpUntil            Field[time.Time]      `json:"wrap_up_until,omitzero"`
}

// NewTicket is the body of CreateTicket.
type NewTicket struct {
	Note
	Holder
	ID         string          `json:"id,omitzero"`
	Subject    string          `json:"subject,omitzero"`
	Priority   Priority        `json:"priority,omitzero"`
	Attributes json.RawMessage `json:"attributes,omitzero"`
	CreatedAt  time.Time       `json:"created_at,omitzero"`
	QueueID    string          `json:"queue_id,omitzero"`
	Skills     []string        `json:"skills,omitzero"`
	Weight     int             `json:"weight,omitzero"`
	Channel    string          `json:"channel,omitzero"`
	Steps      []Step          `json:"steps,omitzero"`
	DueAt      time.Time       `json:"due_at,omitzero"`
}

// TicketPatch is the body of UpdateTicket.
type TicketPatch struct {
	Note
	Subject    Field[string]          `json:"subject,omitzero"`
	Priority   Field[Priority]        `json:"priority,omitzero"`
	Attributes Field[json.RawMessage] `json:"attributes,omitzero"`
	QueueID    Field[string]          `json:"queue_id,omitzero"`
	Skills     Field[[]string]        `json:"skills,omitzero"`
	Version    int64                  `json:"version,omitzero"`
	Steps      Field[[]Step]          `json:"steps,omitzero"`
	DueAt      Field[time.Time]       `json:"due_at,omitzero"`
}

// Give is the body of Assign and Transfer.
type Give struct {
	Note
	Holder
	Version int64 `json:"version,omitzero"`
}

// Change is the body of Release, Park, Close and Touch.
type Change struct {
	Note
	Version int64 `json:"version,omitzero"`
	// Until is for Park.
	Until time.Time `json:"until,omitzero"`
	// QueueID and Skills are for Release.
	QueueID Field[string]   `json:"queue_id,omitzero"`
	Skills  Field[[]string] `json:"skills,omitzero"`
}

// Reopen is the body of Reopen.
type Reopen struct {
	Note
	ToLastAssignee *bool `json:"to_last_assignee,omitzero"`
	Version        int64 `json:"version,omitzero"`
	IfEligible     bool  `json:"if_eligible,omitzero"`
}

// AssigneePath is an assignee's escaped path, for Do.
func AssigneePath(id string) string { return "/v1/assignees/" + url.PathEscape(id) }

// TicketPath is a ticket's escaped path, for Do.
func TicketPath(id string) string { return "/v1/tickets/" + url.PathEscape(id) }

// CreateAssignee adds an assignee, or revives a removed one.
func (c *Client) CreateAssignee(ctx context.Context, body NewAssignee, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, "/v1/assignees", body, headers)
}

// UpdateAssignee replaces the fields given.
func (c *Client) UpdateAssignee(ctx context.Context, id string, body AssigneePatch, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPatch, AssigneePath(id), body, headers)
}

// RemoveAssignee removes an assignee and opens their tickets.
func (c *Client) RemoveAssignee(ctx context.Context, id string, body Note, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodDelete, AssigneePath(id), body, headers)
}

// CreateTicket adds a ticket, and assigns it if the body has a Holder.
func (c *Client) CreateTicket(ctx context.Context, body NewTicket, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, "/v1/tickets", body, headers)
}

// UpdateTicket replaces the fields given.
func (c *Client) UpdateTicket(ctx context.Context, id string, body TicketPatch, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPatch, TicketPath(id), body, headers)
}

// Assign gives an open or parked ticket to an assignee.
func (c *Client) Assign(ctx context.Context, id string, body Give, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/assign", body, headers)
}

// Transfer moves a held ticket to another assignee.
func (c *Client) Transfer(ctx context.Context, id string, body Give, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/transfer", body, headers)
}

// Release opens a held ticket.
func (c *Client) Release(ctx context.Context, id string, body Change, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/release", body, headers)
}

// Park sets a ticket aside and frees its slot.
func (c *Client) Park(ctx context.Context, id string, body Change, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/park", body, headers)
}

// Close ends a ticket and frees its slot.
func (c *Client) Close(ctx context.Context, id string, body Change, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/close", body, headers)
}

// Touch restarts the time after which an assigned ticket is released as idle.
func (c *Client) Touch(ctx context.Context, id string, body Change, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/touch", body, headers)
}

// Reopen wakes a parked or closed ticket.
func (c *Client) Reopen(ctx context.Context, id string, body Reopen, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/reopen", body, headers)
}

// Outcome is the stored answer to a command.
type Outcome struct {
	Reply
	Status int             `json:"status"`
	Body   json.RawMessage `json:"body"`
}

// Outcome looks a command up by its idempotency key.
func (c *Client) Outcome(ctx context.Context, key string) (Outcome, error) {
	return get[Outcome](ctx, c, "/v1/commands/"+url.PathEscape(key), nil)
}
