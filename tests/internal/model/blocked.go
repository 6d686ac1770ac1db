package model

import (
	"time"
)

// CoolOff is how long a ticket is not routed to whoever declined it, let its offer expire or released it,
// unless it is closed meanwhile.
const CoolOff = 30 * time.Second

// Blockers is a set of the reasons that keep a ticket from an assignee.
type Blockers uint16

const (
	notMember Blockers = 1 << iota
	away
	absent
	offShift
	missingSkills
	full
	channelFull
	tooHeavy
	wrappingUp
	paced
	notPreferred
	ownTicket
	coolingOff

	// Ineligible are those that if_eligible refuses for.
	Ineligible = notMember | away | absent | offShift | missingSkills
	// noRoom bind on every path.
	noRoom = full | channelFull
	// personal depend on which ticket it is, and not only on what it requires.
	personal = ownTicket | coolingOff
)

var blockerNames = []string{
	"not_member", "away", "absent", "off_shift", "missing_skills", "full", "channel_full", "too_heavy",
	"wrapping_up", "paced", "not_preferred", "own_ticket", "cooling_off",
}

// Names are as in blocked_by.
func (b Blockers) Names() (names []string) {
	for i, name := range blockerNames {
		if b&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (b Blockers) when(holds bool) Blockers {
	if holds {
		return b
	}
	return 0
}

// BlockedBy is every rule that keeps a ticket from an assignee at a time, but for room that is held for another.
func (d *Desk) BlockedBy(ticket, to *Entity, now time.Time) Blockers {
	step, held := d.StepAt(ticket, now), d.held[to.ID]
	inChannel, _ := held.channels.of(ticket.Channel)
	limit, limited := to.ChannelLimits.of(ticket.Channel)
	var blockers Blockers
	for skill := range ticket.Skills.ids() {
		blockers |= missingSkills.when(to.level(skill) == 0)
	}
	return blockers |
		notMember.when(ticket.QueueID != "" && !to.Queues.has(ticket.QueueID) && !to.Queues.meets(step.Queues)) |
		away.when(to.Status != Available) |
		absent.when(!to.Present) |
		offShift.when(!to.OnShift) |
		full.when(held.weight+ticket.Weight > to.Capacity) |
		channelFull.when(limited && inChannel >= limit) |
		tooHeavy.when(ticket.Weight > to.Capacity) |
		wrappingUp.when(now.Before(to.WrapUpUntil)) |
		paced.when(now.Before(after(d.given[membership{ticket.QueueID, to.ID}], d.Queues[ticket.QueueID].PaceSeconds))) |
		notPreferred.when(!step.prefers(to)) |
		ownTicket.when(d.reviewsOwnWork(ticket, to.ID)) |
		coolingOff.when(now.Before(d.passed[ticket.ID][to.ID].Add(CoolOff)))
}

// reviewsOwnWork is true of whoever holds or has parked what a ticket reviews, at any depth.
func (d *Desk) reviewsOwnWork(review *Entity, assignee string) bool {
	for id := review.ReviewOf; id != ""; id = d.Tickets[id].ReviewOf {
		if original := d.Tickets[id]; original.AssigneeID == assignee || original.Status == Parked && original.LastAssigneeID == assignee {
			return true
		}
	}
	return false
}
