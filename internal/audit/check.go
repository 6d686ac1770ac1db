package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"allot/internal/desk"
	"allot/internal/store"
)

// checkStep checks that a change starts from the state that the log had reached.
func (r *Report) checkStep(at int64, reached desk.Entity, change desk.Change) {
	ref, want := change.Is.Ref(), int64(1)
	if reached != nil {
		want = reached.Revision() + 1
	} else if ref.Kind == desk.KindAssignee {
		want = 0
	}
	switch {
	case change.Is.Revision() != want:
		r.add(CheckThenAct, at, "%s went to revision %d, where %d was next", ref, change.Is.Revision(), want)
	case (reached == nil) != (change.Was == nil):
		r.add(CheckThenAct, at, "the event is wrong about whether %s existed", ref)
	case reached != nil:
		if fields := desk.Differences(change.Was, reached); fields != nil {
			r.add(CheckThenAct, at, "the event acted on %s with %s, which is not the state before it", ref, fields)
		}
	}
}

// checkEvent checks what one event must keep true by itself.
func (r *Report) checkEvent(record *desk.Record, e *desk.Event, states map[desk.Ref]state) {
	at := record.Sequence
	if e.Sequence != at || e.ID != record.EventID || e.Type != record.Type {
		r.add(OrderedLog, at, "the event says that it is %s %d with id %s", e.Type, e.Sequence, e.ID)
	}
	// owed is how much each load must change by.
	owed := map[desk.ID]int64{}
	if was := e.Was.Ticket; was != nil && was.AssigneeID != "" {
		owed[was.AssigneeID] -= was.Weight
	}
	if t := e.Ticket; t != nil {
		if t.AssigneeID != "" {
			owed[t.AssigneeID] += t.Weight
		}
		if held := t.Status == desk.TicketAssigned || t.Status == desk.TicketOffered; held != (t.AssigneeID != "") {
			r.add(SingleHolder, at, "%s is %s with assignee_id %q", t.Ref(), t.Status, t.AssigneeID)
		}
		if t.ID != record.TicketID {
			r.add(OrderedLog, at, "the event of %s is filed under ticket %q", t.Ref(), record.TicketID)
		}
		if t.QueueID != "" && t.Status != desk.TicketClosed {
			r.checkQueueExists(at, t.Ref(), t.QueueID, states)
		}
	}
	for _, change := range e.Changes() {
		is, ok := change.Is.(*desk.Assignee)
		if !ok {
			continue
		}
		var before int64
		if change.Was != nil {
			before = change.Was.(*desk.Assignee).Load
		}
		if is.Load > before && is.Load > is.Capacity {
			r.add(Capacity, at, "%s went to a load of %d with a capacity of %d", is.Ref(), is.Load, is.Capacity)
		}
		if is.Status == desk.AssigneeRemoved && is.Load != 0 {
			r.add(SingleHolder, at, "%s is removed with a load of %d", is.Ref(), is.Load)
		}
		owed[is.ID] -= is.Load - before
		r.checkChannels(at, e, change)
		if is.Status != desk.AssigneeRemoved {
			r.checkScheduleExists(at, is.Ref(), is.ScheduleID, states)
		}
	}
	for id, difference := range owed {
		if difference != 0 {
			r.add(SingleHolder, at, "the load of assignee %q is off by %d from the weight that changed hands", id, -difference)
		}
	}
	if e.Queue != nil && !e.Queue.Deleted {
		r.checkScheduleExists(at, e.Queue.Ref(), e.Queue.ScheduleID, states)
	}
	r.checkOnTime(at, e, states)
	if (e.Actor == desk.RouterActor || e.Command == "next") && raisesLoad(e) && e.Was.Ticket != nil {
		if faults := routingFaults(e.Command, e.Was.Ticket, e.Was.Assignee); faults != nil {
			r.add(CheckThenAct, at, "the router gave %s to %s, who was not eligible: %s",
				e.Was.Ticket.Ref(), e.Was.Assignee.Ref(), strings.Join(faults, ", "))
		}
	}
}

// routingFaults checks only what every release must keep to when it routes. It must not
// call the rules in desk: they change, and would then condemn events that were right.
func routingFaults(command string, ticket *desk.Ticket, to *desk.Assignee) (faults []string) {
	if ticket.Status != desk.TicketOpen || ticket.QueueID == "" && command != "deadline" {
		faults = append(faults, "the ticket was not waiting in a queue")
	}
	if to.Status != desk.AssigneeAvailable {
		faults = append(faults, "they were "+string(to.Status))
	}
	if !to.Present.Up() || !to.OnShift.Up() {
		faults = append(faults, "they were absent or off shift")
	}
	if limit, limited := to.ChannelLimits[ticket.Channel]; limited && to.ChannelLoads[ticket.Channel] >= limit {
		faults = append(faults, "they had no room in its channel")
	}
	if to.Load+ticket.Weight > to.Capacity {
		faults = append(faults, "they had no room")
	}
	for _, skill := range ticket.Skills {
		if !slices.Contains(to.Skills, skill) && to.SkillLevels[skill] == 0 {
			faults = append(faults, fmt.Sprintf("they lacked the skill %q", skill))
		}
	}
	return faults
}

func raisesLoad(e *desk.Event) bool {
	return e.Assignee != nil && e.Was.Assignee != nil && e.Assignee.Load > e.Was.Assignee.Load
}

// turnsAfter takes an event that gave a ticket. A return to the last assignee is no turn, but format 1 stored a reopen's as one.
func turnsAfter(turns []int64, e *desk.Event) []int64 {
	if len(turns) == 0 {
		turns = []int64{0}
	}
	switch e.Command {
	case "deadline":
		return turns
	case "reopen":
		return append(turns, e.Sequence)
	}
	return append(turns[:0], e.Sequence)
}

func (r *Report) checkQueueExists(at int64, user desk.Ref, id desk.ID, states map[desk.Ref]state) {
	if queue, _ := states[desk.Ref{Kind: desk.KindQueue, ID: id}].entity.(*desk.Queue); queue == nil || queue.Deleted {
		r.add(CheckThenAct, at, "%s is in queue %q, which does not exist", user, id)
	}
}

func (r *Report) checkScheduleExists(at int64, user desk.Ref, id desk.ID, states map[desk.Ref]state) {
	if schedule, _ := states[desk.Ref{Kind: desk.KindSchedule, ID: id}].entity.(*desk.Schedule); id != "" && (schedule == nil || schedule.Deleted) {
		r.add(CheckThenAct, at, "%s has the schedule %q, which does not exist", user, id)
	}
}

// checkChannels checks that an assignee's channel_loads changed by just the ticket that changed hands, and kept to their limits.
func (r *Report) checkChannels(at int64, e *desk.Event, change desk.Change) {
	is, want := change.Is.(*desk.Assignee), desk.Numbers{}
	if was, existed := change.Was.(*desk.Assignee); existed {
		maps.Copy(want, was.ChannelLoads)
	}
	if t := e.Was.Ticket; t != nil && t.AssigneeID == is.ID {
		want[t.Channel]--
	}
	if t := e.Ticket; t != nil && t.AssigneeID == is.ID {
		want[t.Channel]++
		limit, limited := is.ChannelLimits[t.Channel]
		if given := e.Was.Ticket == nil || e.Was.Ticket.AssigneeID != is.ID; given && limited && want[t.Channel] > limit {
			r.add(Capacity, at, "%s went to %d tickets of the channel %q with a limit of %d", is.Ref(), want[t.Channel], t.Channel, limit)
		}
	}
	if maps.DeleteFunc(want, func(channel desk.ID, n desk.Int) bool { return channel == "" || n == 0 }); !maps.Equal(want, is.ChannelLoads) {
		r.add(SingleHolder, at, "%s has the channel_loads %v, where the tickets that changed hands make %v", is.Ref(), is.ChannelLoads, want)
	}
}

// checkRow compares a table's row with what the log folds to.
func (r *Report) checkRow(row store.Row, folded state) {
	if row.LastGiven <= r.floor {
		row.LastGiven = 0 // The checkpoint has no turns.
	}
	switch {
	case folded.entity == nil:
		r.add(OrderedLog, row.Sequence, "%s is in its table, but not in the log", row.Ref)
	case row.Unreadable != nil:
		r.add(OrderedLog, folded.sequence, "the row of %s is unreadable: %v", row.Ref, row.Unreadable)
	case desk.Differences(row.Entity, folded.entity) != nil:
		r.add(OrderedLog, folded.sequence, "the log folds %s to %s, but its table has %s",
			row.Ref, desk.Differences(folded.entity, row.Entity), desk.Differences(row.Entity, folded.entity))
	case !row.ColumnsAgree() || row.Sequence != folded.sequence || !slices.Contains(folded.turns, row.LastGiven) && row.LastGiven+int64(len(folded.turns)) > 0:
		r.add(OrderedLog, folded.sequence, "the columns of %s contradict the log", row.Ref)
	}
}
