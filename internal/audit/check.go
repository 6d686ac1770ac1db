package audit

import (
	"fmt"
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
	}
	for id, difference := range owed {
		if difference != 0 {
			r.add(SingleHolder, at, "the load of assignee %q is off by %d from the weight that changed hands", id, -difference)
		}
	}
	if e.Actor == desk.RouterActor && raisesLoad(e) && e.Was.Ticket != nil {
		if faults := routingFaults(e.Was.Ticket, e.Was.Assignee); faults != nil {
			r.add(CheckThenAct, at, "the router gave %s to %s, who was not eligible: %s",
				e.Was.Ticket.Ref(), e.Was.Assignee.Ref(), strings.Join(faults, ", "))
		}
	}
}

// routingFaults checks only what every release must keep to when it routes. It must not
// call the rules in desk: they change, and would then condemn events that were right.
func routingFaults(ticket *desk.Ticket, to *desk.Assignee) (faults []string) {
	if ticket.Status != desk.TicketOpen || ticket.QueueID == "" {
		faults = append(faults, "the ticket was not waiting in a queue")
	}
	if to.Status != desk.AssigneeAvailable {
		faults = append(faults, "they were "+string(to.Status))
	}
	if to.Load+ticket.Weight > to.Capacity {
		faults = append(faults, "they had no room")
	}
	for _, skill := range ticket.Skills {
		if !slices.Contains(to.Skills, skill) {
			faults = append(faults, fmt.Sprintf("they lacked the skill %q", skill))
		}
	}
	return faults
}

func raisesLoad(e *desk.Event) bool {
	return e.Assignee != nil && e.Was.Assignee != nil && e.Assignee.Load > e.Was.Assignee.Load
}

// countsAsTurn reports whether the event set its assignee's last_given. It goes by what
// was stored at the time, not by today's rule: so far, every ticket given has counted.
func countsAsTurn(e *desk.Event) bool { return raisesLoad(e) }

func (r *Report) checkQueueExists(at int64, user desk.Ref, id desk.ID, states map[desk.Ref]state) {
	if queue, _ := states[desk.Ref{Kind: desk.KindQueue, ID: id}].entity.(*desk.Queue); queue == nil || queue.Deleted {
		r.add(CheckThenAct, at, "%s is in queue %q, which does not exist", user, id)
	}
}

// checkRow compares a table's row with what the log folds to.
func (r *Report) checkRow(row store.Row, folded state) {
	switch {
	case folded.entity == nil:
		r.add(OrderedLog, row.Sequence, "%s is in its table, but not in the log", row.Ref)
	case row.Unreadable != nil:
		r.add(OrderedLog, folded.sequence, "the row of %s is unreadable: %v", row.Ref, row.Unreadable)
	case desk.Differences(row.Entity, folded.entity) != nil:
		r.add(OrderedLog, folded.sequence, "the log folds %s to %s, but its table has %s",
			row.Ref, desk.Differences(folded.entity, row.Entity), desk.Differences(row.Entity, folded.entity))
	case !row.ColumnsAgree() || row.Sequence != folded.sequence || row.LastGiven != folded.lastGiven:
		r.add(OrderedLog, folded.sequence, "the columns of %s contradict the log", row.Ref)
	}
}
