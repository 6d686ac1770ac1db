package planner

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/go-json-experiment/json"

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
	now := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	return &world{entities: map[desk.Ref]desk.Entity{}, lastGiven: map[desk.ID]int64{}, now: now, board: NewBoard(now, false)}
}

func (w *world) Get(ref desk.Ref) (desk.Entity, bool) { return w.entities[ref], true }
func (w *world) Found(desk.Ref) []desk.Ref            { return w.found }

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
	if command.Needs().Holdings() {
		// The rules sift what a search finds.
		for _, ticket := range all[*desk.Ticket](w) {
			w.found = append(w.found, ticket.Ref())
		}
	}
	decision := desk.Decide(command, w, w.now, 0)
	if decision.Refusal != nil && decision.Refusal.Code == desk.CodeInternal {
		panic(decision.Refusal)
	}
	if decision.Heard != nil {
		w.entities[decision.Heard.Ref()] = decision.Heard
	}
	for _, event := range decision.Events {
		w.sequence++
		event.Sequence = w.sequence
		for _, change := range event.Changes() {
			w.entities[change.Is.Ref()] = change.Is
		}
		if event.TookTurn() {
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

func (w *world) plan(limit int) Plan {
	for _, ref := range w.board.Unheard(w.now) {
		w.board.Put(w.entities[ref], 0)
	}
	return w.board.Plan(w.now, limit)
}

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
	w.board = NewBoard(w.now, false)
	for ref, entity := range w.entities {
		w.board.Put(entity, w.lastGiven[ref.ID])
	}
}

func (w *world) order() desk.Order {
	settings, _ := w.entities[new(desk.Settings).Ref()].(*desk.Settings)
	return cmp.Or(settings, new(desk.Settings)).Order
}

// waits returns every waiting ticket, in order.
func (w *world) waits() (waits []desk.Wait) {
	for _, ticket := range all[*desk.Ticket](w) {
		if ticket.Waiting() {
			waits = append(waits, desk.WaitOf(ticket, w.queue(ticket.QueueID), w.ticket, w.now))
		}
	}
	sort.Slice(waits, func(i, j int) bool { return w.order().Before(waits[i].Ticket, waits[j].Ticket) })
	return waits
}

// eligible yields each waiting ticket in order, with those who may have it. It has no index: every ticket meets every assignee.
func (w *world) eligible(yield func(desk.Wait, []desk.Contender) bool) {
	assignees, keeping := all[*desk.Assignee](w), map[desk.ID]bool{}
	for _, wait := range w.waits() {
		var eligible []desk.Contender
		for _, a := range assignees {
			if wait.Admits(a) && !keeping[a.ID] {
				eligible = append(eligible, desk.Contender{Assignee: a, LastGiven: w.lastGiven[a.ID]})
			}
		}
		if !yield(wait, eligible) {
			return
		}
		if keeper := wait.RoomKeeper(slices.Values(assignees)); keeper != nil {
			keeping[keeper.ID] = true
		}
	}
}

// bruteForce returns the one placement that should come next, or none.
func (w *world) bruteForce() desk.Proposal {
	for wait, eligible := range w.eligible {
		if len(eligible) > 0 && wait.Queue.Mode != desk.Pull {
			best := slices.MinFunc(eligible, wait.Rank)
			return desk.Proposal{TicketID: wait.Ticket.ID, Version: wait.Ticket.Version, AssigneeID: best.ID, QueueID: wait.QueueID}
		}
	}
	return desk.Proposal{}
}

// command decodes a command, and points it at an entity if it takes one.
func command[C any, P interface {
	*C
	desk.Command
}](id desk.ID, body string, args ...any) desk.Command {
	made := P(new(C))
	if err := json.Unmarshal(fmt.Appendf(nil, body, args...), made, json.RejectUnknownMembers(true)); err != nil {
		panic(err)
	}
	if targeted, ok := any(made).(interface{ Target(desk.ID) }); ok {
		targeted.Target(id)
	}
	return made
}

func number(n int) *desk.Int { return new(desk.Int(n)) }

func on(ticket desk.ID) desk.OnTicket { return desk.OnTicket{TicketID: ticket} }

func handTo(assignee, ticket desk.ID) desk.Handover {
	return desk.Handover{To: desk.To{AssigneeID: assignee, IfRoom: true}, OnTicket: on(ticket)}
}
