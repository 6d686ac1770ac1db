package routing

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// long is a number of seconds that no test outlasts. A story shortens it when it is ready for the deadline.
const long = 3600

// in is a time that survives the trip through JSON and Postgres.
func in(d time.Duration) time.Time { return time.Now().Add(d).Truncate(time.Millisecond).UTC() }

func (s *scene) assignee(name string) client.Assignee {
	return rig.Must(s.api.Assignee(s.Context(), s.id(name), client.Strong)).Assignee
}

func (s *scene) head() int64 { return rig.Must(s.api.Head(s.Context())) }

func (s *scene) changeQueue(name string, patch client.QueuePatch) {
	s.Helper()
	s.ok(s.api.UpdateQueue(s.Context(), s.id(name), patch))
}

func (s *scene) changeTicket(name string, patch client.TicketPatch) client.Ticket {
	s.Helper()
	return *s.ok(s.api.UpdateTicket(s.Context(), s.id(name), patch)).Ticket
}

// hand creates tickets of the queue q that someone holds.
func (s *scene) hand(to string, names ...string) {
	s.Helper()
	for _, name := range names {
		s.submit(name, client.NewTicket{Holder: client.IfRoom(to)})
	}
}

func (s *scene) offer(name, to string, seconds int) client.Ticket {
	s.Helper()
	return *s.ok(s.api.Offer(s.Context(), s.id(name), client.Offer{Holder: client.IfRoom(s.id(to)), TimeoutSeconds: seconds})).Ticket
}

// next returns the name of the ticket that /next gave, or "".
func (s *scene) next(name, queue string) string {
	s.Helper()
	if ticket := s.ok(s.api.Next(s.Context(), s.id(name), client.OfQueue{QueueID: s.id(queue)})).Ticket; ticket != nil {
		return s.name(ticket.ID)
	}
	return ""
}

// events lists those of an assignee after a sequence.
func (s *scene) events(name string, after int64, types ...client.EventType) []client.Event {
	filter := client.EventFilter{AssigneeID: s.id(name), Types: types}
	return rig.Must(s.api.Events(s.Context(), client.EventQuery{EventFilter: filter, After: after})).Items
}

// await waits for an assignee's first event of a type after a sequence.
func (s *scene) await(name string, after int64, what client.EventType) client.Event {
	s.Helper()
	filter := client.EventFilter{AssigneeID: s.id(name), Types: []client.EventType{what}}
	page := rig.Must(s.api.Events(s.Context(), client.EventQuery{EventFilter: filter, After: after, Wait: rig.Patience}))
	require.NotEmpty(s, page.Items, "no %s of %s", what, name)
	return page.Items[0]
}

func typesOf(events []client.Event) (types []client.EventType) {
	for _, event := range events {
		types = append(types, event.Type)
	}
	return types
}

func (s *scene) notBefore(deadline time.Time, event client.Event) {
	s.Helper()
	require.False(s, event.RecordedAt.Before(deadline), "OnTime: %s came %v early", event.Type, deadline.Sub(event.RecordedAt))
}

// reach returns once every deadline up to a time has been acted on, as they are taken in order.
func (s *scene) reach(at time.Time) {
	s.Helper()
	if now := time.Now(); at.Before(now) {
		at = now
	}
	marker := s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{DueAt: at.Add(time.Millisecond)})).Ticket.ID
	(&scene{s.T, s.api, ""}).first(marker, client.EventTicketOverdue)
	s.ok(s.api.Close(s.Context(), marker, client.Change{}))
}

func (s *scene) routing(name string) client.Routing {
	return rig.Must(s.api.Routing(s.Context(), s.id(name)))
}

// blocked requires all that keeps a ticket from someone.
func (s *scene) blocked(ticket, from string, by ...string) {
	s.Helper()
	candidates := rig.Must(s.api.RoutingFor(s.Context(), s.id(ticket), s.id(from))).Candidates
	require.Len(s, candidates, 1)
	require.Equal(s, s.id(from), candidates[0].AssigneeID)
	require.ElementsMatch(s, by, candidates[0].BlockedBy)
}

// waits requires that the router leaves a ticket, and its reason.
func (s *scene) waits(name string, reason client.WaitReason) {
	s.Helper()
	s.expect(held{name: ""})
	require.Equal(s, reason, s.reason(name))
}

// send takes a request such as "POST /v1/tickets", and returns the members of the answer as they were sent.
func (s *scene) send(status int, request, body string) map[string]string {
	s.Helper()
	method, path, _ := strings.Cut(request, " ")
	raw := rig.Must(s.api.Do(s.Context(), method, path, []byte(body)))
	require.Equal(s, status, raw.HTTPStatus, "%s %.200s answered %.500s", request, body, raw.Body)
	var members map[string]json.RawMessage
	require.NoError(s, json.Unmarshal(raw.Body, &members))
	texts := map[string]string{}
	for name, value := range members {
		texts[name] = string(value)
	}
	return texts
}
