package exporter

import "allot/internal/desk"

// Shape is how a field is written in a cell.
type Shape int

const (
	// Text and ID are the users' own, and are guarded from spreadsheets.
	Text Shape = iota
	ID
	// Word is one of ours, such as a status.
	Word
	Time
	Number
	// IDs is a JSON list of them.
	IDs
	JSON
)

// Column is a field of a PUT, under its own name.
type Column struct {
	Name  string
	Shape Shape
}

// These two columns are no fields. They let an import tell what is gone from what is yet to be created.
const (
	LastAssigneeRemoved = "last_assignee_removed"
	DeletedQueues       = "deleted_queues"
)

// Columns has an export's header for each kind.
var Columns = map[desk.Kind][]Column{
	desk.KindTicket: {
		{"id", ID},
		{"subject", Text},
		{"status", Word},
		{"priority", Word},
		{"assignee_id", ID},
		{"last_assignee_id", ID},
		{"queue_id", ID},
		{"channel", ID},
		{"weight", Number},
		{"skills", IDs},
		{"steps", JSON},
		{"attributes", JSON},
		{"created_at", Time},
		{"due_at", Time},
		{"parked_until", Time},
		{"source_version", Number},
		{LastAssigneeRemoved, JSON},
		{DeletedQueues, IDs},
	},
	desk.KindAssignee: {
		{"id", ID},
		{"name", Text},
		{"status", Word},
		{"capacity", Number},
		{"queues", IDs},
		{"skills", IDs},
		{"skill_levels", JSON},
		{"channel_limits", JSON},
		{"presence_timeout_seconds", Number},
		{"schedule_id", ID},
		{"away_until", Time},
		{"wrap_up_until", Time},
		{"source_version", Number},
	},
}
