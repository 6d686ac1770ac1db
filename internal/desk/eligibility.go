package desk

import (
	"slices"
	"time"
)

// CoolOff is how long the router keeps a ticket from whoever gave it back.
const CoolOff = 30 * time.Second

// Blocker is one reason that the router can't give a ticket to a member of its queue.
type Blocker string

const (
	BlockedAway          Blocker = "away"
	BlockedMissingSkills Blocker = "missing_skills"
	BlockedFull          Blocker = "full"
	BlockedCoolingOff    Blocker = "cooling_off"
)

// HasSkills reports whether the assignee has every one of the skills.
func (a *Assignee) HasSkills(skills []ID) bool {
	return !slices.ContainsFunc(skills, func(skill ID) bool { return !slices.Contains(a.Skills, skill) })
}

// Passed reports whether the assignee has given the ticket back, and if so,
// whether they are still cooling off.
func Passed(passes []Pass, id ID, now time.Time) (passed, cooling bool) {
	for _, pass := range passes {
		if pass.AssigneeID == id {
			return true, now.Before(pass.At.Add(CoolOff))
		}
	}
	return false, false
}

// Blockers lists what keeps a member from a ticket, in the order of the constants.
func Blockers(ticket *Ticket, member *Assignee, now time.Time) []Blocker {
	var blockers []Blocker
	if member.Status != AssigneeAvailable {
		blockers = append(blockers, BlockedAway)
	}
	if !member.HasSkills(ticket.Skills) {
		blockers = append(blockers, BlockedMissingSkills)
	}
	if !member.HasRoom(ticket.Weight) {
		blockers = append(blockers, BlockedFull)
	}
	if _, cooling := Passed(ticket.PassedBy, member.ID, now); cooling {
		blockers = append(blockers, BlockedCoolingOff)
	}
	return blockers
}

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
	obstacles := []Blocker{BlockedAway, BlockedMissingSkills, BlockedFull, BlockedCoolingOff}
	reasons := []WaitReason{ReasonNoneAvailable, ReasonMissingSkills, ReasonAllFull, ReasonCoolingOff, ReasonRoutable}
	cleared := func(c Candidate) int {
		if len(c.BlockedBy) == 0 {
			return len(obstacles)
		}
		return slices.Index(obstacles, c.BlockedBy[0])
	}
	candidates := make([]Candidate, len(members))
	for i, member := range members {
		candidates[i] = Candidate{member.ID, Blockers(ticket, member, now)}
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cleared(b) - cleared(a) })
	return Explanation{reasons[cleared(candidates[0])], candidates[:min(len(candidates), MaxCandidates)]}
}
