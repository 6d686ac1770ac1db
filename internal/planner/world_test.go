package planner

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"allot/internal/desk"
)

const maxProposals = 256

// world is a desk in memory, run by the real rules, with a board that follows its events.
type world struct {
	entities  map[desk.Ref]desk.Entity
	lastGiven map[desk.ID]int64
	sequence  int64
	now       time.Time
	board     *Board
	found     []desk.Ref
}

func newWorld() *world {
	return &world{
		entities: map[desk.Ref]desk.Entity{}, lastGiven: map[desk.ID]int64{},
		now: time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC), board: NewBoard(),
	}
}

func (w *world) Get(ref desk.Ref) (desk.Entity, bool) { return w.entities[ref], true }
func (w *world) Found() []desk.Ref                    { return w.found }

func all[E desk.Entity](w *world) (found []E) {
	for _, entity := range w.entities {
		if e, ok := entity.(E); ok {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b E) int { return cmp.Compare(a.Ref().ID, b.Ref().ID) })
	return found
}

func (w *world) ticket(id desk.ID) *desk.Ticket {
	ticket, _ := w.entities[desk.Ref{Kind: desk.KindTicket, ID: id}].(*desk.Ticket)
	return ticket
}

func (w *world) queue(id desk.ID) *desk.Queue {
	return w.entities[desk.Ref{Kind: desk.KindQueue, ID: id}].(*desk.Queue)
}

// do returns the command's events, which are none if it is refused.
func (w *world) do(command desk.Command) []*desk.Event {
	if err := command.Check(); err != nil {
		panic(err)
	}
	w.found = nil
	if holder := command.Needs().HeldBy; holder != "" {
		for _, ticket := range all[*desk.Ticket](w) {
			if ticket.AssigneeID == holder {
				w.found = append(w.found, ticket.Ref())
			}
		}
	}
	decision := desk.Decide(command, w, w.now)
	if decision.Refusal != nil && decision.Refusal.Code == desk.CodeInternal {
		panic(decision.Refusal)
	}
	for _, event := range decision.Events {
		w.sequence++
		event.Sequence = w.sequence
		for _, change := range event.Changes() {
			w.entities[change.Is.Ref()] = change.Is
		}
		if event.GaveTicket() {
			w.lastGiven[event.Assignee.ID] = event.Sequence
		}
		w.board.Apply(event)
	}
	return decision.Events
}

// carryOut sends a plan as the router does, and counts the tickets placed.
func (w *world) carryOut(p Plan) (placed int) {
	for _, event := range w.do(&desk.Route{Proposals: p.Proposals}) {
		if event.GaveTicket() {
			placed++
		}
	}
	if placed < len(p.Proposals) {
		w.board.Unfinished(&p)
	}
	return placed
}

func (w *world) plan(limit int) Plan { return w.board.Plan(w.now, limit) }

func (w *world) route() { w.carryOut(w.plan(maxProposals)) }

// settle carries out plans and deadlines until there is nothing more to do now.
func (w *world) settle() {
	for p := w.plan(maxProposals); len(p.Proposals)+len(p.Due) > 0; p = w.plan(maxProposals) {
		if w.carryOut(p) == len(p.Proposals) {
			w.do(&desk.Wake{Refs: p.Due})
		}
	}
}

// takeOver replaces the board with one loaded from the entities.
func (w *world) takeOver() {
	w.board = NewBoard()
	for ref, entity := range w.entities {
		w.board.Put(entity, w.lastGiven[ref.ID])
	}
}

// bruteForce is the routing rules as documented: every waiting ticket, against every assignee.
func (w *world) bruteForce(limit int) (proposals []desk.Proposal) {
	urgency := map[desk.Priority]int{desk.PriorityUrgent: 3, desk.PriorityHigh: 2, desk.PriorityNormal: 1}
	tickets := slices.DeleteFunc(all[*desk.Ticket](w), func(t *desk.Ticket) bool { return !t.Waiting() })
	slices.SortStableFunc(tickets, func(a, b *desk.Ticket) int {
		return cmp.Or(urgency[b.Priority]-urgency[a.Priority], a.CreatedAt.Compare(b.CreatedAt))
	})
	var assignees []*desk.Assignee
	for _, assignee := range all[*desk.Assignee](w) {
		assignees = append(assignees, new(*assignee))
	}
	lastGiven := maps.Clone(w.lastGiven)
	for _, ticket := range tickets {
		eligible := slices.DeleteFunc(slices.Clone(assignees), func(a *desk.Assignee) bool {
			return !a.InQueue(ticket.QueueID) || desk.Blockers(ticket, a, w.now) != nil
		})
		if len(eligible) == 0 || len(proposals) == limit {
			continue
		}
		rank := func(a *desk.Assignee) []float64 {
			var passed, share float64
			if slices.ContainsFunc(ticket.PassedBy, func(p desk.Pass) bool { return p.AssigneeID == a.ID }) {
				passed = 1
			}
			if w.queue(ticket.QueueID).Strategy == desk.LeastLoaded {
				share = float64(a.Load) / float64(a.Capacity)
			}
			return []float64{passed, share, float64(lastGiven[a.ID])}
		}
		best := slices.MinFunc(eligible, func(a, b *desk.Assignee) int { return slices.Compare(rank(a), rank(b)) })
		proposals = append(proposals, desk.Proposal{TicketID: ticket.ID, Version: ticket.Version, AssigneeID: best.ID, QueueID: ticket.QueueID})
		best.Load += ticket.Weight
		lastGiven[best.ID] = w.sequence + int64(len(proposals))
	}
	return proposals
}

func number(n int) *desk.Int { return new(desk.Int(n)) }

func on(ticket desk.ID) desk.OnTicket { return desk.OnTicket{TicketID: ticket} }

func handTo(assignee, ticket desk.ID) desk.Handover {
	return desk.Handover{To: desk.To{AssigneeID: assignee, IfRoom: true}, OnTicket: on(ticket)}
}
