package desk

import (
	"slices"
	"time"
)

// WaitReason says why a ticket is where it is.
type WaitReason string

const (
	ReasonNotWaiting    WaitReason = "not_waiting"
	ReasonNoQueue       WaitReason = "no_queue"
	ReasonNoMembers     WaitReason = "no_members"
	ReasonNoneAvailable WaitReason = "none_available"
	ReasonMissingSkills WaitReason = "missing_skills"
	ReasonAllFull       WaitReason = "all_full"
	ReasonCoolingOff    WaitReason = "cooling_off"
	ReasonRoutable      WaitReason = "routable"
)

// MaxCandidates bounds an Explanation's list. Its reason counts every member.
const MaxCandidates = 100

// Explanation says why a ticket waits.
type Explanation struct {
	Reason WaitReason `json:"reason"`
	// Up to 100 members of its queue, those nearest to getting it first.
	Candidates []Candidate `json:"candidates"`
}

// Candidate is a member of a ticket's queue.
type Candidate struct {
	AssigneeID ID        `json:"assignee_id"`
	BlockedBy  []Blocker `json:"blocked_by"`
}

// Explain reports the first obstacle of the member who comes nearest to getting the ticket.
func Explain(ticket *Ticket, members []*Assignee, now time.Time) Explanation {
	switch {
	case ticket.Status != TicketOpen:
		return Explanation{Reason: ReasonNotWaiting}
	case ticket.QueueID == "":
		return Explanation{Reason: ReasonNoQueue}
	case len(members) == 0:
		return Explanation{Reason: ReasonNoMembers}
	}
	members = slices.Clone(members)
	slices.SortStableFunc(members, func(a, b *Assignee) int {
		return ticket.obstacles(b, now).cleared() - ticket.obstacles(a, now).cleared()
	})
	candidates := make([]Candidate, min(len(members), MaxCandidates))
	for i := range candidates {
		candidates[i] = Candidate{members[i].ID, Blockers(ticket, members[i], now)}
	}
	return Explanation{ticket.obstacles(members[0], now).reason(), candidates}
}
