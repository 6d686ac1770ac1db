package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Hours are worked on each of the Days, on the wall clock of a schedule's zone.
type Hours struct {
	Days []string `json:"days"`
	From string   `json:"from"`
	To   string   `json:"to"`
}

// Daily is the same hours on every day, to the second, for a schedule in the zone of from and to.
func Daily(from, to time.Time) Hours {
	return Hours{[]string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}, from.Format(time.TimeOnly), to.Format(time.TimeOnly)}
}

// Schedule is the hours of a shift, or those in which a queue's targets count.
type Schedule struct {
	ID      string   `json:"id"`
	Zone    string   `json:"zone"`
	Hours   []Hours  `json:"hours"`
	Closed  []string `json:"closed"`
	Version int64    `json:"version"`
	Deleted bool     `json:"deleted"`
}

// NewSchedule is the body of CreateSchedule.
type NewSchedule struct {
	Note
	ID     string   `json:"id,omitzero"`
	Zone   string   `json:"zone,omitzero"`
	Hours  []Hours  `json:"hours,omitzero"`
	Closed []string `json:"closed,omitzero"`
}

// SchedulePatch is the body of UpdateSchedule.
type SchedulePatch struct {
	Note
	Zone    Field[string]   `json:"zone,omitzero"`
	Hours   Field[[]Hours]  `json:"hours,omitzero"`
	Closed  Field[[]string] `json:"closed,omitzero"`
	Version int64           `json:"version,omitzero"`
}

// ScheduleView is one schedule as read.
type ScheduleView struct {
	Reply
	Schedule   Schedule   `json:"schedule"`
	Projection Projection `json:"projection"`
}

// SchedulePath is a schedule's escaped path, for Do.
func SchedulePath(id string) string { return "/v1/schedules/" + url.PathEscape(id) }

// CreateSchedule adds a schedule.
func (c *Client) CreateSchedule(ctx context.Context, body NewSchedule, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, "/v1/schedules", body, headers)
}

// UpdateSchedule replaces the fields given.
func (c *Client) UpdateSchedule(ctx context.Context, id string, body SchedulePatch, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPatch, SchedulePath(id), body, headers)
}

// DeleteSchedule deletes a schedule that is not in use.
func (c *Client) DeleteSchedule(ctx context.Context, id string, body Note, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodDelete, SchedulePath(id), body, headers)
}

// Schedule reads one schedule.
func (c *Client) Schedule(ctx context.Context, id string, fresh Freshness) (ScheduleView, error) {
	return get[ScheduleView](ctx, c, SchedulePath(id), fresh.params())
}

// Schedules reads a page of schedules.
func (c *Client) Schedules(ctx context.Context, paging Paging, fresh Freshness) (Page[Schedule], error) {
	return get[Page[Schedule]](ctx, c, "/v1/schedules", paging.add(fresh.params()))
}
