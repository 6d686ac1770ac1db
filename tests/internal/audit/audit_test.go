package audit

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

func ana(load int, updateID int64) *client.Assignee {
	return &client.Assignee{ID: "run-ana", Status: client.Available, Capacity: 1, Load: load, UpdateID: updateID}
}

func ticket(id string, version int64, status client.TicketStatus, holder string) *client.Ticket {
	return &client.Ticket{ID: id, Version: version, Status: status, AssigneeID: holder, Weight: 1, Attributes: json.RawMessage(`{"a":1,"b":2}`)}
}

// history follows sequence 10, and has one event of another caller.
func history() []client.Event {
	return []client.Event{
		{Sequence: 11, Type: client.EventAssigneeCreated, Assignee: ana(0, 0)},
		{Sequence: 12, Type: client.EventTicketCreated, Ticket: ticket("run-1", 1, client.Open, "")},
		{Sequence: 13, Type: client.EventTicketCreated, Ticket: ticket("run-2", 1, client.Open, "")},
		{Sequence: 14, Type: client.EventTicketAssigned, Ticket: ticket("run-1", 2, client.Assigned, "run-ana"), Assignee: ana(1, 1)},
		{Sequence: 15, Type: client.EventTicketClosed, Ticket: ticket("other", 7, client.Closed, "")},
	}
}

func fold(a *Audit, events []client.Event) {
	for _, event := range events {
		a.Fold(event)
	}
	a.EndOfLog()
}

func TestEachDoctoredLogIsCaught(t *testing.T) {
	next := func(event client.Event) func(*Audit, []client.Event) []client.Event {
		event.Sequence = 16
		return func(_ *Audit, log []client.Event) []client.Event { return append(log, event) }
	}
	acknowledge := func(result client.Result, updateID int64) func(*Audit, []client.Event) []client.Event {
		return func(a *Audit, log []client.Event) []client.Event {
			a.Acknowledge(result, &updateID)
			return log
		}
	}
	held, second := ticket("run-1", 2, client.Assigned, "run-ana"), ticket("run-2", 2, client.Assigned, "run-ana")
	lowered := ana(1, 2)
	lowered.Capacity = 0

	for name, c := range map[string]struct {
		doctor func(*Audit, []client.Event) []client.Event
		want   []model.Guarantee
	}{
		"honest":            {acknowledge(client.Result{Sequence: 14, Ticket: held, Assignee: ana(1, 1)}, 0), nil},
		"capacity lowered":  {next(client.Event{Assignee: lowered}), nil},
		"over capacity":     {next(client.Event{Ticket: second, Assignee: ana(2, 2)}), []model.Guarantee{model.Capacity}},
		"over, and hidden":  {next(client.Event{Ticket: second, Assignee: ana(1, 2)}), []model.Guarantee{model.Capacity, model.SingleHolder}},
		"slot not freed":    {next(client.Event{Ticket: ticket("run-1", 3, client.Closed, "")}), []model.Guarantee{model.SingleHolder}},
		"closed but held":   {next(client.Event{Ticket: ticket("run-1", 3, client.Closed, "run-ana")}), []model.Guarantee{model.SingleHolder}},
		"assigned twice":    {next(client.Event{Type: client.EventTicketAssigned, Ticket: ticket("run-1", 3, client.Assigned, "run-ana")}), []model.Guarantee{model.SingleHolder}},
		"version skipped":   {next(client.Event{Ticket: ticket("run-2", 3, client.Closed, "")}), []model.Guarantee{model.OrderedLog}},
		"update_id reused":  {next(client.Event{Assignee: ana(1, 1)}), []model.Guarantee{model.OrderedLog}},
		"gap":               {func(_ *Audit, log []client.Event) []client.Event { return slices.Delete(log, 2, 3) }, []model.Guarantee{model.OrderedLog}},
		"lost command":      {acknowledge(client.Result{Sequence: 16, Ticket: second, Assignee: ana(2, 2)}, 1), []model.Guarantee{model.Durable}},
		"replaced command":  {acknowledge(client.Result{Sequence: 14, Ticket: second, Assignee: ana(1, 1)}, 0), []model.Guarantee{model.Durable}},
		"stale one applied": {acknowledge(client.Result{Sequence: 14, Ticket: held, Assignee: ana(1, 1)}, 5), []model.Guarantee{model.CheckThenAct}},
	} {
		t.Run(name, func(t *testing.T) {
			a := New("run-", 10)
			fold(a, c.doctor(a, history()))
			require.Equal(t, c.want, a.Broken(), a.Violations())
		})
	}
}

// serve answers the lists for history, with the tickets passed through doctor.
func serve(t *testing.T, doctored client.Source, doctor func(*client.Page[client.Ticket])) *client.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		at := client.Projection{Source: client.FromReadModel, Sequence: 15}
		if query.Get("consistency") == "strong" {
			at.Source = client.FromOwner
		}
		matches := func(name, value string) bool { return !query.Has(name) || query.Get(name) == value }
		switch r.URL.Path {
		case "/v1/stats":
			_ = json.NewEncoder(w).Encode(client.Stats{Projection: at})
		case "/v1/queues":
			_ = json.NewEncoder(w).Encode(client.Page[client.Queue]{Projection: at})
		case "/v1/assignees":
			page := client.Page[client.Assignee]{Projection: at}
			if matches("status", "available") {
				page.Items = []client.Assignee{*ana(1, 1)}
			}
			_ = json.NewEncoder(w).Encode(page)
		default:
			page := client.Page[client.Ticket]{Projection: at}
			for _, i := range []int{4, 3, 2} {
				if item := *history()[i].Ticket; matches("status", string(item.Status)) && matches("assignee_id", item.AssigneeID) {
					page.Items = append(page.Items, item)
				}
			}
			if at.Source == doctored && query.Has("assignee_id") {
				doctor(&page)
			}
			_ = json.NewEncoder(w).Encode(page)
		}
	}))
	t.Cleanup(server.Close)
	api, err := client.New(server.URL, "")
	require.NoError(t, err)
	return api
}

func TestEachDoctoredStoreIsCaught(t *testing.T) {
	type page = client.Page[client.Ticket]
	diverged := []model.Guarantee{model.Convergence}
	for name, c := range map[string]struct {
		source client.Source
		doctor func(*page)
		want   []model.Guarantee
	}{
		"keys in another order":     {client.FromOwner, func(p *page) { p.Items[0].Attributes = json.RawMessage(`{"b": 2, "a": 1}`) }, nil},
		"missing from an index":     {client.FromReadModel, func(p *page) { p.Items = nil }, diverged},
		"left in an index":          {client.FromReadModel, func(p *page) { p.Items = append(p.Items, *history()[2].Ticket) }, diverged},
		"listed twice":              {client.FromReadModel, func(p *page) { p.Items = append(p.Items, p.Items[0]) }, diverged},
		"an old version":            {client.FromReadModel, func(p *page) { p.Items[0].Version-- }, diverged},
		"an empty subject for none": {client.FromReadModel, func(p *page) { p.Items[0].Subject = new("") }, diverged},
		"other attributes":          {client.FromReadModel, func(p *page) { p.Items[0].Attributes = json.RawMessage(`{"a":1.0,"b":2}`) }, diverged},
		"behind":                    {client.FromReadModel, func(p *page) { p.Projection.Sequence-- }, diverged},
		"the owner standing in":     {client.FromReadModel, func(p *page) { p.Projection.Source = client.FromOwner }, diverged},
		"a change with no event": {
			client.FromOwner, func(p *page) { p.Items[0].Priority = client.Urgent }, []model.Guarantee{model.OrderedLog, model.Convergence},
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := New("run-", 10)
			fold(a, history())
			require.NoError(t, a.Compare(t.Context(), serve(t, c.source, c.doctor), func() {}))
			require.Equal(t, c.want, a.Broken(), a.Violations())
		})
	}
}
