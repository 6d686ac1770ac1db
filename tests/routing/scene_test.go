// Package routing tests queues, offers, overflow and escalation over HTTP.
package routing

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// scene is one story on a desk that it shares. Its methods take short names, and keep
// stories apart with a prefix. The queue "q" is meant wherever none is named.
type scene struct {
	*testing.T
	api    *client.Client
	prefix string
}

func newScene(t *testing.T, node *rig.Node) *scene {
	name := t.Name()[strings.LastIndex(t.Name(), "/")+1:]
	return &scene{t, node.Client, name + "."}
}

// play runs stories at once on one desk, and then audits it.
func play(t *testing.T, stories map[string]func(*scene)) {
	t.Parallel()
	d := rig.New(t)
	tests := map[string]func(*testing.T){}
	for name, story := range stories {
		tests[name] = func(t *testing.T) { story(newScene(t, d.Node)) }
	}
	rig.Together(t, tests)
	d.RequireSound()
}

// on is the same scene through another node.
func (s *scene) on(node *rig.Node) *scene { return &scene{s.T, node.Client, s.prefix} }

func (s *scene) id(name string) string {
	if name == "" {
		return ""
	}
	return s.prefix + name
}

func (s *scene) name(id string) string { return strings.TrimPrefix(id, s.prefix) }

func (s *scene) ids(names ...string) []string {
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = s.id(name)
	}
	return ids
}

func (s *scene) ok(result client.Result, err error) client.Result {
	s.Helper()
	require.NoError(s, err)
	return result
}

func (s *scene) refused(code client.Code) func(client.Result, error) client.Problem {
	return func(_ client.Result, err error) client.Problem {
		s.Helper()
		require.Equal(s, code, client.CodeOf(err), "got %v", err)
		return *client.ProblemOf(err)
	}
}

func (s *scene) queue(name string, settings client.NewQueue) {
	s.Helper()
	settings.ID, settings.OverflowQueueID = s.id(name), s.id(settings.OverflowQueueID)
	s.ok(s.api.CreateQueue(s.Context(), settings))
}

func (s *scene) member(name string, capacity int, who client.NewAssignee) {
	s.Helper()
	if who.Queues == nil {
		who.Queues = []string{"q"}
	}
	who.ID, who.Capacity, who.Queues = s.id(name), &capacity, s.ids(who.Queues...)
	s.ok(s.api.CreateAssignee(s.Context(), who))
}

var (
	available = client.NewAssignee{}
	away      = client.NewAssignee{Status: client.Away}
)

func (s *scene) submit(name string, ticket client.NewTicket) client.Ticket {
	s.Helper()
	if ticket.QueueID == "" {
		ticket.QueueID = "q"
	}
	ticket.ID, ticket.QueueID, ticket.AssigneeID = s.id(name), s.id(ticket.QueueID), s.id(ticket.AssigneeID)
	return *s.ok(s.api.CreateTicket(s.Context(), ticket)).Ticket
}

func (s *scene) submitAll(names ...string) {
	s.Helper()
	for _, name := range names {
		s.submit(name, client.NewTicket{})
	}
}

func (s *scene) change(name string, patch client.AssigneePatch) {
	s.Helper()
	s.ok(s.api.UpdateAssignee(s.Context(), s.id(name), patch))
}

func (s *scene) status(name string, status client.AssigneeStatus) {
	s.Helper()
	s.change(name, client.AssigneePatch{Status: client.Set(status)})
}

func (s *scene) close(name string) {
	s.Helper()
	s.ok(s.api.Close(s.Context(), s.id(name), client.Change{}))
}

func (s *scene) ticket(name string) client.Ticket {
	return rig.Must(s.api.Ticket(s.Context(), s.id(name), client.Strong)).Ticket
}

func (s *scene) load(name string) int {
	return rig.Must(s.api.Assignee(s.Context(), s.id(name), client.Strong)).Assignee.Load
}

func (s *scene) history(id string, types ...client.EventType) []client.Event {
	filter := client.EventFilter{TicketID: id, Types: types}
	return rig.Must(s.api.Events(s.Context(), client.EventQuery{EventFilter: filter})).Items
}

// first waits for a ticket's first event of a type.
func (s *scene) first(name string, what client.EventType) client.Event {
	s.Helper()
	filter := client.EventFilter{TicketID: s.id(name), Types: []client.EventType{what}}
	page := rig.Must(s.api.Events(s.Context(), client.EventQuery{EventFilter: filter, Wait: rig.Patience}))
	require.NotEmpty(s, page.Items, "no %s of %s", what, name)
	return page.Items[0]
}

// quiet returns once the router has placed all that it could when it was called. The marker
// is last in the order of service, so whatever could be placed was placed no later.
func (s *scene) quiet() {
	s.Helper()
	queue := s.ok(s.api.CreateQueue(s.Context(), client.NewQueue{})).Queue.ID
	s.ok(s.api.CreateAssignee(s.Context(), client.NewAssignee{Queues: []string{queue}}))
	marker := s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{
		QueueID: queue, Priority: client.Low, CreatedAt: time.Now().AddDate(1, 0, 0),
	}))
	(&scene{s.T, s.api, ""}).first(marker.Ticket.ID, client.EventTicketAssigned)
}

// held maps tickets to their holders, with "" for none.
type held map[string]string

func (s *scene) expect(want held) {
	s.Helper()
	s.quiet()
	got := held{}
	for name := range want {
		got[name] = s.name(s.ticket(name).AssigneeID)
	}
	require.Equal(s, want, got)
}

func (s *scene) reason(name string) client.WaitReason {
	return rig.Must(s.api.Routing(s.Context(), s.id(name))).Reason
}
