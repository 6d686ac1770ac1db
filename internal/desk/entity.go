// Package desk holds Allot's entities, events, errors and rules. It does no
// I/O: state and a command go in, and events or a refusal come out.
package desk

import (
	"fmt"
)

// Kind tells the sorts of entity apart.
type Kind string

const (
	KindAssignee Kind = "assignee"
	KindTicket   Kind = "ticket"
	KindQueue    Kind = "queue"
	KindSchedule Kind = "schedule"
	KindSettings Kind = "setting"
	// KindHeartbeat is stored and read as the others are, but no event changes it and it is not served.
	KindHeartbeat Kind = "heartbeat"
)

// Kinds lists those that the log holds.
var Kinds = []Kind{KindSettings, KindSchedule, KindQueue, KindAssignee, KindTicket}

// Ref names one entity.
type Ref struct {
	Kind Kind
	ID   ID
}

func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Kind, r.ID) }

// Entity is one version of an assignee, a ticket or the like. Versions are shared
// between goroutines, so a change makes a copy.
type Entity interface {
	Ref() Ref
	// Revision is the update_id or version.
	Revision() int64
	// Links names the other entities that a rule may read for this one.
	Links() []Ref
}
