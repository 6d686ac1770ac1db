package desk

import (
	"math/bits"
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

// obstacles is a set of blockers that costs no allocation, as a plan may try every member for every ticket.
type obstacles uint32

// A member whose first obstacle comes later in this list is nearer to getting the ticket.
const (
	obstacleAway obstacles = 1 << iota
	obstacleSkills
	obstacleFull
	obstacleCoolOff
)

// obstacleNames gives each obstacle's name, and why a ticket waits when that stops the nearest member.
var obstacleNames = []struct {
	obstacle obstacles
	blocker  Blocker
	reason   WaitReason
}{
	{obstacleAway, BlockedAway, ReasonNoneAvailable},
	{obstacleSkills, BlockedMissingSkills, ReasonMissingSkills},
	{obstacleFull, BlockedFull, ReasonAllFull},
	{obstacleCoolOff, BlockedCoolingOff, ReasonCoolingOff},
}

// cleared is higher the later the first obstacle comes, and highest if there is none.
func (o obstacles) cleared() int { return bits.TrailingZeros32(uint32(o)) }

func (o obstacles) reason() WaitReason {
	for _, name := range obstacleNames {
		if o&name.obstacle != 0 {
			return name.reason
		}
	}
	return ReasonRoutable
}

// Requirement is what a ticket asks of whoever gets it. Someone who doesn't
// meet it can have no ticket with that requirement, so one check settles them all.
type Requirement struct {
	QueueID ID
	Skills  []ID
	Weight  int64
}

// Requirement returns what the ticket asks.
func (t *Ticket) Requirement() Requirement { return Requirement{t.QueueID, t.Skills, t.Weight} }

// MetBy reports whether the assignee meets the requirement. A rule about one ticket may still block them.
func (r Requirement) MetBy(a *Assignee) bool { return r.obstacles(a) == 0 && a.InQueue(r.QueueID) }

func (r Requirement) obstacles(a *Assignee) (found obstacles) {
	if !a.OnDuty() {
		found |= obstacleAway
	}
	if !a.hasSkills(r.Skills) {
		found |= obstacleSkills
	}
	if !a.HasRoom(r.Weight) {
		found |= obstacleFull
	}
	return found
}

// ownObstacles come from this ticket's own past, so another with the same requirement may not have them.
func (t *Ticket) ownObstacles(a *Assignee, now time.Time) (found obstacles) {
	if pass := t.passBy(a.ID); pass != nil && now.Before(pass.coolOffEnd()) {
		found |= obstacleCoolOff
	}
	return found
}

func (t *Ticket) obstacles(a *Assignee, now time.Time) obstacles {
	return t.Requirement().obstacles(a) | t.ownObstacles(a, now)
}

// Eligible reports whether the router may give the ticket to the assignee.
func Eligible(ticket *Ticket, a *Assignee, now time.Time) bool {
	return ticket.Waiting() && ticket.Requirement().MetBy(a) && ticket.ownObstacles(a, now) == 0
}

// Blockers lists what keeps a member of its queue from a ticket, in the order of the constants.
func Blockers(ticket *Ticket, member *Assignee, now time.Time) (blockers []Blocker) {
	found := ticket.obstacles(member, now)
	for _, name := range obstacleNames {
		if found&name.obstacle != 0 {
			blockers = append(blockers, name.blocker)
		}
	}
	return blockers
}

// OnDuty reports whether the assignee is there to be given work.
func (a *Assignee) OnDuty() bool { return a.Status == AssigneeAvailable }

// Free reports whether the assignee could meet any requirement at all.
func (a *Assignee) Free() bool { return len(a.Queues) > 0 && Requirement{Weight: 1}.obstacles(a) == 0 }

// MayTakeMore reports whether a change may have let an assignee meet a
// requirement that they didn't. Was is nil for a new one.
func MayTakeMore(was, is *Assignee) bool {
	return is.Free() && (was == nil || !was.Free() || is.Room() > was.Room() ||
		!slices.Equal(was.Queues, is.Queues) || !slices.Equal(was.Skills, is.Skills))
}

// Room is how much more weight the assignee can take.
func (a *Assignee) Room() int64 { return a.Capacity - a.Load }

// NextEligibilityChange returns the first time after that one at which the ticket
// may be open to someone new with no event to say so. The zero time is never.
func (t *Ticket) NextEligibilityChange(after time.Time) (next time.Time) {
	for _, pass := range t.PassedBy {
		if end := pass.coolOffEnd(); end.After(after) {
			next = Earliest(next, end)
		}
	}
	return next
}

func (a *Assignee) hasSkills(skills []ID) bool {
	for _, skill := range skills {
		if !slices.Contains(a.Skills, skill) {
			return false
		}
	}
	return true
}

// passBy returns nil unless that assignee has given the ticket back.
func (t *Ticket) passBy(id ID) *Pass {
	for i := range t.PassedBy {
		if t.PassedBy[i].AssigneeID == id {
			return &t.PassedBy[i]
		}
	}
	return nil
}

func (p Pass) coolOffEnd() time.Time { return p.At.Add(CoolOff) }
