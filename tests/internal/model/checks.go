package model

import (
	"slices"

	"allot/tests/internal/client"
)

// Event judges the event that a desk has just folded.
func (v *Verdict) Event(d *Desk, event *Folded) {
	v.Check(Capacity, func(f *Finding) { checkCapacity(d, event, f) })
	v.Check(SingleHolder, func(f *Finding) { checkSingleHolder(d, event, f) })
	v.Check(OrderedLog, func(f *Finding) { checkRevisions(event, f) })
}

// NoGap is for a desk that folds the whole log, and not a part of it.
func (f *Finding) NoGap(event *Folded) {
	if f.Fails(event.Sequence == event.follows+1) {
		f.Say("sequence %d follows %d", event.Sequence, event.follows)
	}
}

// checkCapacity looks only at gains, since a capacity or a limit may be lowered below the load.
func checkCapacity(d *Desk, event *Folded, f *Finding) {
	gainer := event.ticket.is.AssigneeID
	if !d.Covers(gainer) || gainer == event.ticket.was.AssigneeID {
		return
	}
	if channel := event.ticket.is.Channel; channel != "" {
		count, _ := d.held[gainer].channels.of(channel)
		if limit, limited := d.Assignees[gainer].ChannelLimits.of(channel); limited && f.Fails(count <= limit) {
			f.Say("event %d took %s to %d tickets of the channel %s, with a limit of %d", event.Sequence, gainer, count, channel, limit)
		}
	}
	if load, capacity := d.held[gainer].weight, d.Assignees[gainer].Capacity; f.Fails(load <= capacity) {
		f.Say("event %d took %s to a load of %d, with a capacity of %d", event.Sequence, gainer, load, capacity)
	}
}

func checkSingleHolder(d *Desk, event *Folded, f *Finding) {
	holder, ticket := event.ticket.was.AssigneeID, &event.ticket.is
	if ticket.Exists() {
		if f.Fails((ticket.Status == Assigned || ticket.Status == Offered) == (ticket.AssigneeID != "")) {
			f.Say("event %d left %s %s with the holder %q", event.Sequence, ticket.ID, ticket.Status, ticket.AssigneeID)
		}
		given := event.Type == client.EventTicketAssigned || ticket.AssigneeID != "" && ticket.AssigneeID != holder
		if f.Fails(holder == "" || !given || event.Type == client.EventTicketTransferred) {
			f.Say("event %d gave %s to %s while %s held it", event.Sequence, ticket.ID, ticket.AssigneeID, holder)
		}
	}
	touched := []string{holder, ticket.AssigneeID, event.assignee.is.ID, event.previous.is.ID}
	slices.Sort(touched)
	for _, id := range slices.Compact(touched) {
		if assignee, held := d.Assignees[id], d.held[id]; d.Covers(id) && f.Fails(holding{assignee.Load, assignee.ChannelLoads} == held) {
			f.Say("after event %d, %s has a load of %d and the channel loads %q, but holds tickets that make %d and %q",
				event.Sequence, id, assignee.Load, assignee.ChannelLoads, held.weight, held.channels)
		}
	}
}

// checkRevisions has a version start at 1 and an update_id at 0, and each rise by one.
func checkRevisions(event *Folded, f *Finding) {
	for _, c := range []*change{&event.ticket, &event.queue, &event.schedule} {
		if c.is.Exists() && f.Fails(c.is.Version == c.was.Version+1) {
			f.Say("event %d took %s from version %d to %d", event.Sequence, c.is.ID, c.was.Version, c.is.Version)
		}
	}
	for _, c := range []*change{&event.assignee, &event.previous} {
		if want := c.was.Revision() + 1; c.is.Exists() && f.Fails(c.is.UpdateID == want) {
			f.Say("event %d gave %s the update_id %d instead of %d", event.Sequence, c.is.ID, c.is.UpdateID, want)
		}
	}
}
