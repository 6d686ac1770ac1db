package desk

import (
	"slices"
	"time"
)

// CoolOff is how long the router keeps a ticket from whoever gave it back.
const CoolOff = 30 * time.Second

// Requirement is what a ticket asks, for the time being, of whoever gets it. Someone who
// doesn't meet it can have no ticket with that requirement, so one check settles them all.
type Requirement struct {
	QueueID ID    `json:"queue_id"`
	Skills  []ID  `json:"skills"`
	Weight  int64 `json:"weight"`
	Channel ID    `json:"channel"`
	Step    *Step `json:"step"`
	Pace    Int   `json:"pace"`
	// HoldsRoom means that the ticket has waited long enough for room to be kept for it.
	HoldsRoom bool `json:"holds_room"`
}

// Requirement returns what the ticket asks at a time. The queue may be nil.
func (t *Ticket) Requirement(queue *Queue, now time.Time) Requirement {
	r := Requirement{QueueID: t.QueueID, Skills: t.Skills, Weight: t.Weight, Channel: t.Channel, HoldsRoom: Due(t.holdsRoomAt(queue), now)}
	if r.Step, _, _ = t.stepAt(queue, now); queue != nil {
		r.Pace = queue.PaceSeconds
	}
	return r
}

// NextEligibilityChange returns the first time after that one at which the ticket
// may be open to someone else with no event to say so. The zero time is never.
func (t *Ticket) NextEligibilityChange(queue *Queue, after time.Time) time.Time {
	_, _, next := t.stepAt(queue, after)
	next = Earliest(next, onlyAfter(t.holdsRoomAt(queue), after))
	for _, pass := range t.PassedBy {
		next = Earliest(next, onlyAfter(pass.coolOffEnd(), after))
	}
	return next
}

// NextEligibilityChange is the same for an assignee: the end of their wrap-up, or of a queue's pace. queue may return nil.
func (a *Assignee) NextEligibilityChange(queue func(ID) *Queue, after time.Time) time.Time {
	next := onlyAfter(timeOf(a.WrapUpUntil), after)
	for _, turn := range a.Turns {
		if q := queue(turn.QueueID); q != nil && q.PaceSeconds > 0 {
			next = Earliest(next, onlyAfter(turn.GivenAt.Add(q.PaceSeconds.Seconds()), after))
		}
	}
	return next
}

func onlyAfter(t, after time.Time) time.Time { return either(t.After(after), t, time.Time{}) }

// Queues lists those whose members may have the ticket.
func (r Requirement) Queues() []ID {
	queues := []ID{r.QueueID}
	if r.Step != nil {
		queues = append(queues, slices.DeleteFunc(slices.Clone(r.Step.Queues), func(id ID) bool { return id == r.QueueID })...)
	}
	return queues
}

// MetBy reports whether the assignee meets the requirement. A rule about one ticket may still block them.
func (r Requirement) MetBy(a *Assignee, now time.Time) bool { return r.obstacles(a, now) == 0 }

func (r Requirement) hasMember(a *Assignee) bool {
	return r.QueueID == "" || a.Status != AssigneeRemoved && (a.InQueue(r.QueueID) || r.Step != nil && slices.ContainsFunc(r.Step.Queues, a.InQueue))
}

func (r Requirement) obstacles(a *Assignee, now time.Time) obstacles {
	return a.dutyObstacles() |
		obstacleNotMember.when(!r.hasMember(a)) |
		obstacleSkills.when(slices.ContainsFunc(r.Skills, func(skill ID) bool { return a.level(skill) == 0 })) |
		obstacleTooHeavy.when(r.Weight > a.Capacity) |
		obstacleNotPreferred.when(r.Step != nil && !r.Step.prefers(a)) |
		obstacleFull.when(!a.HasRoom(r.Weight)) |
		obstacleChannelFull.when(!a.hasChannelRoom(r.Channel)) |
		obstacleWrappingUp.when(a.WrapUpUntil != nil && now.Before(*a.WrapUpUntil)) |
		obstaclePaced.when(r.Pace > 0 && now.Before(a.turnIn(r.QueueID).GivenAt.Add(r.Pace.Seconds())))
}

func (a *Assignee) dutyObstacles() obstacles {
	return obstacleAway.when(a.Status != AssigneeAvailable) | obstacleAbsent.when(!a.Present.Up()) | obstacleOffShift.when(!a.OnShift.Up())
}

// Free reports whether the assignee could meet any requirement at all, now or once they have rested.
func (a *Assignee) Free() bool { return len(a.Queues) > 0 && a.OnDuty() && a.HasRoom(1) }

// MayTakeMore reports whether a change may have let an assignee meet a requirement that they didn't.
// Was is nil for a new one. An event that raises a load changes nothing else in their favour.
func MayTakeMore(was, is *Assignee) bool {
	return is.Free() && (was == nil || !was.Free() || is.Load <= was.Load)
}

// Wait is a waiting ticket at one time, with all else that says who may have it.
type Wait struct {
	Ticket *Ticket
	Queue  *Queue
	Requirement
	now time.Time
	// owners have the tickets that this one reviews, at any remove.
	owners []ID
}

// WaitOf looks up tickets with find, which may return nil for one that has no active escalation.
func WaitOf(ticket *Ticket, queue *Queue, find func(ID) *Ticket, now time.Time) Wait {
	w := Wait{Ticket: ticket, Queue: queue, Requirement: ticket.Requirement(queue, now), now: now}
	for review := ticket; review.ReviewOf != ""; {
		original := find(review.ReviewOf)
		if original == nil || !original.Escalation.Active() || original.Escalation.ReviewTicketID != review.ID {
			break
		}
		// A parked ticket will return to its last assignee, so it is still theirs.
		w.owners, review = append(w.owners, either(original.Status == TicketParked, original.LastAssigneeID, original.AssigneeID)), original
	}
	return w
}

// Plain reports whether all who meet its requirement are alike to the ticket.
func (w *Wait) Plain() bool { return len(w.owners)+len(w.Ticket.PassedBy) == 0 }

func (w *Wait) obstacles(a *Assignee) obstacles {
	pass := w.Ticket.passBy(a.ID)
	return w.Requirement.obstacles(a, w.now) |
		obstacleOwnTicket.when(slices.Contains(w.owners, a.ID)) |
		obstacleCoolOff.when(pass != nil && w.now.Before(pass.coolOffEnd()))
}

// Admits reports whether the ticket may be routed to the assignee, unless Holds keeps their room for another.
func (w *Wait) Admits(a *Assignee) bool { return w.obstacles(a) == 0 }

// step is the number of the step that applies, or nil.
func (w *Wait) step() *int64 {
	step, number, _ := w.Ticket.stepAt(w.Queue, w.now)
	return either(step != nil, &number, nil)
}

// PassedOn reports whether that assignee has given the ticket back.
func (t *Ticket) PassedOn(id ID) bool { return t.passBy(id) != nil }

func (t *Ticket) passBy(id ID) *Pass {
	for i := range t.PassedBy {
		if t.PassedBy[i].AssigneeID == id {
			return &t.PassedBy[i]
		}
	}
	return nil
}

func (p Pass) coolOffEnd() time.Time { return p.At.Add(CoolOff) }
