package simulate

import (
	"slices"

	"allot/internal/desk"
)

// person is a simulated assignee.
type person struct {
	*desk.Assignee
	// claims are the tickets that wait to be given to them by name, from the oldest.
	claims []claim
}

// claim holds while the ticket is open and has that many stretches left.
type claim struct {
	ticket    *ticket
	remaining int
}

func (w *world) assigneeChanged(event *desk.Event, is *desk.Assignee) {
	if is == nil {
		return
	}
	p := w.people[is.ID]
	if p == nil {
		p = &person{Assignee: is}
		w.people[is.ID], w.byTurn = p, append(w.byTurn, p)
		w.recorder.capacities[is.ID] = is.Capacity
	}
	if event.Command == verbWake && p.Status == desk.AssigneeAvailable && is.Status == desk.AssigneeAway {
		back := &desk.UpdateAssignee{AssigneeFields: desk.AssigneeFields{Status: desk.Set(desk.AssigneeAvailable)}, OnAssignee: desk.OnAssignee{AssigneeID: is.ID}}
		w.agenda.add(w.now.Add(duration(w.habits.BackSeconds.or(defaultBackSeconds))), func() { w.do(back) })
	}
	if p.Assignee = is; len(p.claims) > 0 && is.HasRoom(1) {
		w.freed = append(w.freed, p)
	}
}

func (w *world) answerOffer(t *ticket) {
	luck, after := w.answers.Float64(), duration(w.answers.ExpFloat64()*w.habits.AnswerSeconds.or(0))
	ignore := w.habits.Ignore.or(0)
	if luck < ignore || desk.Due(*t.OfferExpiresAt, w.now.Add(after)) {
		return
	}
	reply := desk.Reply{AssigneeID: t.AssigneeID, OnTicket: t.on()}
	w.during(t, after, func() {
		if luck < ignore+w.habits.Decline.or(0) {
			w.do(&desk.Decline{Reply: reply})
		} else {
			w.do(&desk.Accept{Reply: reply})
		}
	})
}

// keepTouching stands for the commands that someone sends as they work, so that their ticket is never idle.
func (w *world) keepTouching(t *ticket) {
	if queue := w.queue(t.QueueID); queue != nil && queue.IdleReleaseSeconds > 0 {
		w.during(t, queue.IdleReleaseSeconds.Seconds(), func() {
			w.do(&desk.Touch{OnTicket: t.on()})
			w.keepTouching(t)
		})
	}
}

// await has a ticket given to someone by name, now or once they have room.
func (w *world) await(p *person, c claim) {
	p.claims = append(p.claims, c)
	w.honour(p)
}

func (w *world) honour(p *person) {
	for ; len(p.claims) > 0; p.claims = p.claims[1:] {
		t := p.claims[0].ticket
		if len(t.stretches) != p.claims[0].remaining || t.Status != desk.TicketOpen || t.Weight > p.Capacity && p.Capacity > 0 {
			continue
		}
		if w.try(&desk.Assign{Handover: desk.Handover{To: desk.To{AssigneeID: p.ID, IfRoom: true}, OnTicket: t.on()}}) != nil {
			return
		}
	}
}

func (w *world) handOver() {
	for i := 0; i < len(w.freed); i++ {
		w.honour(w.freed[i])
	}
	w.freed = w.freed[:0]
}

// pull has one person take their next ticket, and reports whether anyone could.
func (w *world) pull() bool {
	worthAsking := false
	for id := range w.waiting {
		worthAsking = worthAsking || w.queue(id).Mode == desk.Pull && !w.handedOut[id]
	}
	if !worthAsking {
		return false
	}
	notToPull := func(id desk.ID) bool {
		t := w.tickets[id]
		return w.handedOut[t.QueueID] || w.people[t.stretches[0].holder] != nil
	}
	for i, p := range w.byTurn {
		if !p.Free() {
			continue
		}
		if pick := w.board.Next(p.ID, "", notToPull, w.now); pick.TicketID != "" {
			w.do(&desk.Next{OnAssignee: desk.OnAssignee{AssigneeID: p.ID}, Pick: pick})
			w.byTurn = append(slices.Delete(w.byTurn, i, i+1), p)
			return true
		}
	}
	return false
}
