package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Strategy is how a queue picks among eligible assignees.
type Strategy string

// The strategies.
const (
	LeastLoaded Strategy = "least_loaded"
	RoundRobin  Strategy = "round_robin"
	Rotation    Strategy = "rotation"
)

// Mode says whether the router gives out a queue's tickets.
type Mode string

// The modes.
const (
	Push Mode = "push"
	Pull Mode = "pull"
)

// AwayRule says what a queue takes back from someone who is off duty.
type AwayRule string

// The rules.
const (
	ReleaseNone   AwayRule = "none"
	ReleaseOffers AwayRule = "offers"
	ReleaseAll    AwayRule = "all"
)

// Queue routes its open tickets to its members. Only queries fill in Waiting and OldestWaitingSeconds.
type Queue struct {
	ID                   string   `json:"id"`
	Name                 *string  `json:"name"`
	Strategy             Strategy `json:"strategy"`
	OfferTimeoutSeconds  int      `json:"offer_timeout_seconds"`
	OverflowQueueID      string   `json:"overflow_queue_id"`
	OverflowAfterSeconds *int     `json:"overflow_after_seconds"`
	Version              int64    `json:"version"`
	Deleted              bool     `json:"deleted"`
	Waiting              int      `json:"waiting"`
	OldestWaitingSeconds *float64 `json:"oldest_waiting_seconds"`

	Mode                 Mode             `json:"mode"`
	Steps                []Step           `json:"steps"`
	Targets              map[Priority]int `json:"targets"`
	ScheduleID           string           `json:"schedule_id"`
	PaceSeconds          int              `json:"pace_seconds"`
	WrapUpSeconds        int              `json:"wrap_up_seconds"`
	ReleaseWhenAway      AwayRule         `json:"release_when_away"`
	AwayGraceSeconds     int              `json:"away_grace_seconds"`
	IdleReleaseSeconds   int              `json:"idle_release_seconds"`
	HoldRoomAfterSeconds int              `json:"hold_room_after_seconds"`
	SourceVersion        *int64           `json:"source_version"`
}

// NewQueue is the body of CreateQueue.
type NewQueue struct {
	Note
	ID                   string   `json:"id,omitzero"`
	Name                 string   `json:"name,omitzero"`
	Strategy             Strategy `json:"strategy,omitzero"`
	OfferTimeoutSeconds  int      `json:"offer_timeout_seconds,omitzero"`
	OverflowQueueID      string   `json:"overflow_queue_id,omitzero"`
	OverflowAfterSeconds *int     `json:"overflow_after_seconds,omitzero"`

	Mode                 Mode             `json:"mode,omitzero"`
	Steps                []Step           `json:"steps,omitzero"`
	Targets              map[Priority]int `json:"targets,omitzero"`
	ScheduleID           string           `json:"schedule_id,omitzero"`
	PaceSeconds          int              `json:"pace_seconds,omitzero"`
	WrapUpSeconds        int              `json:"wrap_up_seconds,omitzero"`
	ReleaseWhenAway      AwayRule         `json:"release_when_away,omitzero"`
	AwayGraceSeconds     int              `json:"away_grace_seconds,omitzero"`
	IdleReleaseSeconds   int              `json:"idle_release_seconds,omitzero"`
	HoldRoomAfterSeconds int              `json:"hold_room_after_seconds,omitzero"`
}

// QueuePatch is the body of UpdateQueue.
type QueuePatch struct {
	Note
	Name                 Field[string]   `json:"name,omitzero"`
	Strategy             Field[Strategy] `json:"strategy,omitzero"`
	OfferTimeoutSeconds  Field[int]      `json:"offer_timeout_seconds,omitzero"`
	OverflowQueueID      Field[string]   `json:"overflow_queue_id,omitzero"`
	OverflowAfterSeconds Field[int]      `json:"overflow_after_seconds,omitzero"`

	Mode                 Field[Mode]             `json:"mode,omitzero"`
	Steps                Field[[]Step]           `json:"steps,omitzero"`
	Targets              Field[map[Priority]int] `json:"targets,omitzero"`
	ScheduleID           Field[string]           `json:"schedule_id,omitzero"`
	PaceSeconds          Field[int]              `json:"pace_seconds,omitzero"`
	WrapUpSeconds        Field[int]              `json:"wrap_up_seconds,omitzero"`
	ReleaseWhenAway      Field[AwayRule]         `json:"release_when_away,omitzero"`
	AwayGraceSeconds     Field[int]              `json:"away_grace_seconds,omitzero"`
	IdleReleaseSeconds   Field[int]              `json:"idle_release_seconds,omitzero"`
	HoldRoomAfterSeconds Field[int]              `json:"hold_room_after_seconds,omitzero"`
}

// QueueView is one queue as read.
type QueueView struct {
	Reply
	Queue      Queue      `json:"queue"`
	Projection Projection `json:"projection"`
}

// Offer is the body of Offer.
type Offer struct {
	Note
	Holder
	TimeoutSeconds int   `json:"timeout_seconds,omitzero"`
	Version        int64 `json:"version,omitzero"`
}

// OfferAnswer is the body of Accept and Decline.
type OfferAnswer struct {
	Note
	AssigneeID string `json:"assignee_id,omitzero"`
	Version    int64  `json:"version,omitzero"`
}

// Escalate is the body of Escalate.
type Escalate struct {
	Note
	QueueID         string `json:"queue_id,omitzero"`
	DeadlineSeconds int    `json:"deadline_seconds,omitzero"`
	Version         int64  `json:"version,omitzero"`
}

// EscalationState is how far a review has come.
type EscalationState string

// The states of an escalation.
const (
	AwaitingReviewer EscalationState = "awaiting_reviewer"
	InReview         EscalationState = "in_review"
	Overdue          EscalationState = "overdue"
	Reviewed         EscalationState = "reviewed"
	Cancelled        EscalationState = "cancelled"
)

// Escalation ties a ticket to its review.
type Escalation struct {
	State          EscalationState `json:"state"`
	ReviewTicketID string          `json:"review_ticket_id"`
	Deadline       *time.Time      `json:"deadline"`
}

// WaitReason is why a ticket has no holder.
type WaitReason string

// The reasons.
const (
	NotWaiting    WaitReason = "not_waiting"
	NoQueue       WaitReason = "no_queue"
	NoMembers     WaitReason = "no_members"
	NoneAvailable WaitReason = "none_available"
	MissingSkills WaitReason = "missing_skills"
	AllFull       WaitReason = "all_full"
	CoolingOff    WaitReason = "cooling_off"
	Routable      WaitReason = "routable"
	AwaitingPull  WaitReason = "awaiting_pull"
	OwnTicket     WaitReason = "own_ticket"
	TooHeavy      WaitReason = "too_heavy"
	Preferring    WaitReason = "preferring"
	Resting       WaitReason = "resting"
)

// Routing explains a ticket's wait. Position and Step count from 1, so null reads as 0.
type Routing struct {
	Reply
	Reason          WaitReason     `json:"reason"`
	Candidates      []Candidate    `json:"candidates"`
	Position        int            `json:"position"`
	Step            int            `json:"step"`
	CandidatesTotal int            `json:"candidates_total"`
	UnknownSkills   []UnknownSkill `json:"unknown_skills"`
}

// UnknownSkill is one that a ticket requires and no member has.
type UnknownSkill struct {
	Skill      string `json:"skill"`
	DidYouMean string `json:"did_you_mean"`
}

// Candidate is a member of the ticket's queue, with what keeps the ticket from them.
type Candidate struct {
	AssigneeID string   `json:"assignee_id"`
	BlockedBy  []string `json:"blocked_by"`
}

// QueuePath is a queue's escaped path, for Do.
func QueuePath(id string) string { return "/v1/queues/" + url.PathEscape(id) }

// CreateQueue adds a queue.
func (c *Client) CreateQueue(ctx context.Context, body NewQueue, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, "/v1/queues", body, headers)
}

// UpdateQueue replaces the fields given.
func (c *Client) UpdateQueue(ctx context.Context, id string, body QueuePatch, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPatch, QueuePath(id), body, headers)
}

// DeleteQueue deletes a queue that is not in use.
func (c *Client) DeleteQueue(ctx context.Context, id string, body Note, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodDelete, QueuePath(id), body, headers)
}

// Queue reads one queue.
func (c *Client) Queue(ctx context.Context, id string, fresh Freshness) (QueueView, error) {
	return get[QueueView](ctx, c, QueuePath(id), fresh.params())
}

// Queues reads a page of queues.
func (c *Client) Queues(ctx context.Context, paging Paging, fresh Freshness) (Page[Queue], error) {
	return get[Page[Queue]](ctx, c, "/v1/queues", paging.add(fresh.params()))
}

// Offer holds a slot for an open ticket until the assignee answers or time runs out.
func (c *Client) Offer(ctx context.Context, id string, body Offer, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/offer", body, headers)
}

// Accept takes up a live offer.
func (c *Client) Accept(ctx context.Context, id string, body OfferAnswer, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/accept", body, headers)
}

// Decline turns a live offer down.
func (c *Client) Decline(ctx context.Context, id string, body OfferAnswer, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/decline", body, headers)
}

// Escalate creates a review of a ticket.
func (c *Client) Escalate(ctx context.Context, id string, body Escalate, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, TicketPath(id)+"/escalate", body, headers)
}

// Routing asks why a ticket waits.
func (c *Client) Routing(ctx context.Context, id string) (Routing, error) {
	return c.RoutingFor(ctx, id, "")
}

// RoutingFor is Routing with one assignee, member or not, as the only candidate.
func (c *Client) RoutingFor(ctx context.Context, id, assigneeID string) (Routing, error) {
	return get[Routing](ctx, c, TicketPath(id)+"/routing", params{}.text("assignee_id", assigneeID))
}
