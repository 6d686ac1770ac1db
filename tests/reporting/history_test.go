package reporting

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"allot/tests/internal/client"
)

var (
	queues = []string{"billing", "=1+1", "007"}
	people = []string{"ana", "@ben", "-cy", `d,"i"`}

	zones = []string{"UTC", "Asia/Kathmandu", "Pacific/Chatham", "Europe/Madrid", "Australia/Lord_Howe", "America/Havana", "Pacific/Apia", "America/New_York"}
	// anchors are where a history's times gather.
	anchors = []time.Time{
		at("2025-03-30T01:00:00Z"), at("2025-10-26T01:00:00Z"), // Madrid's days of 23 and 25 hours
		at("2025-04-05T15:00:00Z"), at("2025-10-04T15:30:00Z"), // Lord Howe moves by half an hour, and Chatham at a quarter to
		at("2025-03-09T05:00:00Z"), at("2025-11-02T05:00:00Z"), // Havana skips midnight, and has it twice
		at("2011-12-30T10:00:00Z"),                             // Apia skips a day
		at("1970-01-01T00:00:00Z"), at("1969-10-26T06:00:00Z"), // New York's clocks go back
	}
)

// history draws commands at random. In a round each ticket gets one, which suits its state as last seen.
type history struct {
	*witness
	*rand.Rand
	tickets []drawn
}

type drawn struct {
	client.Ticket
	clock time.Time
}

func newHistory(w *witness, seed uint64, tickets int) *history {
	w.t.Logf("seed %d", seed)
	w.staff(queues, people)
	w.must(
		post("/v1/queues", client.NewQueue{ID: "routed", OfferTimeoutSeconds: 1}),
		post("/v1/queues", client.NewQueue{ID: "spills", Mode: client.Pull, OverflowQueueID: "billing", OverflowAfterSeconds: new(1)}),
		client.NewCommand(http.MethodPatch, client.AssigneePath("ana"), client.AssigneePatch{Queues: client.Set([]string{"routed"})}),
	)
	return &history{w, rand.New(rand.NewPCG(seed, 0)), make([]drawn, tickets)} //nolint:gosec // It must repeat.
}

func pick[T any](h *history, from ...T) T { return from[h.IntN(len(from))] }

// span is from a millisecond to a day, and often just on or past a whole minute.
func (h *history) span() time.Duration {
	spread := time.Duration(math.Pow(86_400_000, h.Float64()) * float64(time.Millisecond)).Truncate(time.Microsecond)
	return pick(h, spread, spread, spread, spread, 0, time.Minute, time.Minute+time.Microsecond, 15*time.Minute)
}

// when is mostly after the ticket's last time, and sometimes before it or left to the service.
func (h *history) when(t *drawn) time.Time {
	switch h.IntN(12) {
	case 0:
		return time.Time{}
	case 1, 2:
		return t.clock.Add(-h.span())
	}
	t.clock = t.clock.Add(h.span())
	return t.clock
}

func (h *history) queue() string {
	return pick(h, append([]string{"", "routed", "spills"}, queues...)...)
}

func (h *history) state(t *drawn) client.TicketState {
	state := client.TicketState{Note: client.Note{OccurredAt: h.when(t)}, Status: pick(h, client.Open, client.Assigned, client.Assigned, client.Parked, client.Closed)}
	if state.Status == client.Assigned {
		state.AssigneeID = client.Set(pick(h, people...))
	} else if h.IntN(2) == 0 {
		state.LastAssigneeID = pick(h, client.Set(pick(h, people...)), client.Null[string]())
	}
	if queue := h.queue(); queue != "" {
		state.QueueID = client.Set(queue)
	}
	return state
}

func (h *history) create(id string, t *drawn) client.Command {
	t.clock = pick(h, anchors...).Add(pick[time.Duration](h, -1, 1) * pick(h, h.span(), time.Duration(h.IntN(180))*time.Minute))
	born := t.clock
	if h.IntN(3) == 0 {
		state, imported := h.state(t), h.IntN(3) > 0
		if state.CreatedAt = born; imported && state.Status == client.Assigned {
			state.Status = pick(h, client.Assigned, client.Offered)
		}
		return put(id, state, imported)
	}
	ticket := client.NewTicket{ID: id, CreatedAt: born, QueueID: h.queue(), DueAt: pick(h, time.Time{}, time.Time{}, born)}
	if h.IntN(4) == 0 {
		ticket.Holder, ticket.OccurredAt = client.IfRoom(pick(h, people...)), h.when(t)
	}
	return post("/v1/tickets", ticket)
}

var verbs = map[client.TicketStatus][]string{
	client.Open:     {"assign", "assign", "offer", "offer", "park", "close"},
	client.Offered:  {"accept", "accept", "decline", "transfer", "release", "park", "close"},
	client.Assigned: {"transfer", "transfer", "release", "park", "close", "close", "touch", "escalate"},
	client.Parked:   {"assign", "reopen", "close"},
	client.Closed:   {"reopen"},
}

func (h *history) draw(id string, t *drawn) client.Command {
	if t.ID == "" {
		return h.create(id, t)
	}
	switch h.IntN(10) {
	case 0:
		return put(id, h.state(t), h.IntN(3) == 0)
	case 1:
		return client.NewCommand(http.MethodPatch, client.TicketPath(id), client.TicketPatch{QueueID: client.Set(pick(h, queues...)), DueAt: client.Set(t.clock)})
	}
	switch verb := pick(h, verbs[t.Status]...); verb {
	case "assign", "offer", "transfer":
		return move(id, verb, pick(h, people...), h.when(t))
	case "accept", "decline":
		return move(id, verb, t.AssigneeID, h.when(t))
	case "escalate":
		return post(client.TicketPath(id)+"/escalate", client.Escalate{QueueID: "billing"})
	default:
		return move(id, verb, "", h.when(t))
	}
}

func (h *history) play(rounds int) {
	h.t.Helper()
	for range rounds {
		commands := make([]client.Command, len(h.tickets))
		for i := range h.tickets {
			commands[i] = h.draw(fmt.Sprint("T-", i), &h.tickets[i])
		}
		for i, result := range h.send(commands...) {
			if result.Ticket != nil {
				h.tickets[i].Ticket = *result.Ticket
			}
		}
	}
}

// reuseDropped has the next round make new tickets under the ids that a prune has freed.
func (h *history) reuseDropped() {
	for i, ticket := range h.tickets {
		if _, err := h.Ticket(h.t.Context(), ticket.ID, client.Strong); client.CodeOf(err) == client.NotFound {
			h.tickets[i] = drawn{}
		}
	}
}
