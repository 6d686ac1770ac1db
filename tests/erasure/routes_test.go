package erasure

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// lasting is a dump of the tables that nothing changes while a desk is idle.
func (w *world) lasting() map[string]string {
	dump := rig.DumpPostgres(w.t, w.db, w.strangers...)
	for _, table := range []string{"allot_nodes", "allot_leases", "allot_logs", "allot_runs", "allot_commits", "allot_subscriptions", "allot_deployment"} {
		delete(dump, table)
	}
	return dump
}

func TestARefusedErasureChangesNothing(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.plant(plainly)
	ctx, writer := t.Context(), w.WithKey(rig.Must(w.CreateKey(t.Context(), client.Key{Name: "writer"})).Secret)
	before, ticket, assignee := w.lasting(), client.TicketPath(w.doomed[0])+"/erase", client.AssigneePath(person)+"/erase"
	for _, c := range []struct {
		by   *client.Client
		path string
		want client.Code
	}{
		{w.Client, "/v1/tickets/waiting/erase", client.InvalidState},
		{w.Client, "/v1/assignees/colleague/erase", client.InvalidState},
		{w.Client, "/v1/tickets/colleague/erase", client.NotFound},
		{w.Client, "/v1/assignees/waiting/erase", client.NotFound},
		{writer, ticket, client.Forbidden},
		{writer, assignee, client.Forbidden},
	} {
		for _, query := range []string{"", "?dry_run=true"} {
			require.Equal(t, c.want, fromJSON[client.Problem](rig.Must(c.by.Do(ctx, "POST", c.path+query, nil)).Body).Code, c.path+query)
		}
	}
	for _, path := range []string{ticket, assignee} {
		// Whoever asked for a dry run in a wrong way must not get a real one.
		for query, body := range map[string]string{"?dry_run=maybe": "", "?dryrun=true": "", "": `{"dry_run":true}`} {
			raw := rig.Must(w.Do(ctx, "POST", path+query, []byte(body)))
			require.Equal(t, 400, raw.HTTPStatus, "%s %s answered %s", path+query, body, raw.Body)
		}
		for _, atomic := range []bool{false, true} {
			result, err := w.SendBatch(ctx, client.Batch{Atomic: atomic, Commands: []client.Command{{Method: "POST", Path: path}}})
			if err == nil {
				_, err = result.Results[0].Result()
			}
			require.NotNil(t, client.ProblemOf(err))
		}
	}
	require.Equal(t, before, w.lasting())
}

// changedRows counts the rows of one dump that a later one lacks.
func changedRows(before, after map[string]string, table string) (count int64) {
	for row := range strings.SplitSeq(before[table], "\n") {
		if !strings.Contains(after[table], row) {
			count++
		}
	}
	return count
}

func TestADryRunCountsWhatThenGoes(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.plant(plainly, atomically)
	ctx, before := t.Context(), w.lasting()
	ticket, assignee := rig.Must(w.DryEraseTicket(ctx, w.doomed[1])), rig.Must(w.DryEraseAssignee(ctx, person))
	require.Equal(t, []int{200, 200}, []int{ticket.HTTPStatus, assignee.HTTPStatus})
	require.Equal(t, before, w.lasting())

	erase := func(start func() (client.AdminJobView, error)) client.Erasable {
		before := w.lasting()
		w.await(w.started(start()))
		after := w.lasting()
		return client.Erasable{
			Tickets: changedRows(before, after, "allot_tickets"), Events: changedRows(before, after, "allot_events"),
			Outcomes: changedRows(before, after, "allot_outcomes"), Keys: changedRows(before, after, "allot_keys"),
		}
	}
	require.Equal(t, ticket.WouldErase, erase(func() (client.AdminJobView, error) { return w.EraseTicket(ctx, w.doomed[1]) }))
	require.Equal(t, ticket.WouldErase.Events, w.redacted())
	assignee = rig.Must(w.DryEraseAssignee(ctx, person))
	require.Equal(t, assignee.WouldErase, erase(func() (client.AdminJobView, error) { return w.EraseAssignee(ctx, person) }))
}

// The two share a digest, under which large attributes are stored.
func TestTheSameAttributesSentAgainOutliveTheJob(t *testing.T) {
	t.Parallel()
	w, d := newWorld(t)
	ctx, attributes := t.Context(), json.RawMessage(teller{world: w, text: ofBystander}.fill(`{"note":$large}`))
	state := client.TicketState{Status: client.Closed, Attributes: client.Set(attributes)}
	rig.Must(w.PutTicket(ctx, "T", state))
	free := holdJobs(w, d)
	job := w.started(w.EraseTicket(ctx, "T"))
	rig.Must(w.PutTicket(ctx, "T", state))
	free()
	w.await(job)
	require.JSONEq(t, string(attributes), string(rig.Must(w.Ticket(ctx, "T", client.Strong)).Ticket.Attributes))
	w.requireSound()
}

func TestWhoeverTakesTheIDInheritsNothing(t *testing.T) {
	t.Parallel()
	w, d := newWorld(t)
	ctx := t.Context()
	join := func(name string) (agent *client.Client) {
		joined := rig.Must(w.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Name: name, Queues: []string{"support"}}))
		require.Zero(t, joined.Assignee.UpdateID)
		agent = w.WithKey(rig.Must(w.CreateKey(ctx, client.Key{Role: "agent", AssigneeID: "ana"})).Secret)
		rig.Must(agent.Heartbeat(ctx, "ana"))
		return agent
	}
	route := func(id string) {
		rig.Must(w.CreateTicket(ctx, client.NewTicket{ID: id, QueueID: "support"}))
		rig.Await(t, "the router", func() bool { return rig.Must(w.Ticket(ctx, id, client.Strong)).Ticket.AssigneeID == "ana" })
		rig.Must(w.Close(ctx, id, client.Change{}))
	}
	rig.Must(w.CreateQueue(ctx, client.NewQueue{ID: "support"}))
	first := join("The first")
	route("old")
	rig.Must(w.RemoveAssignee(ctx, "ana", client.Note{}))

	free := holdJobs(w, d)
	job := w.started(w.EraseAssignee(ctx, "ana"))
	for _, node := range w.nodes {
		require.Equal(t, job.ID, w.started(node.EraseAssignee(ctx, "ana")).ID)
		_, err := node.CreateAssignee(ctx, client.NewAssignee{ID: "ana"})
		require.Equal(t, client.InvalidState, client.CodeOf(err))
		require.Equal(t, 409, rig.Must(node.Do(ctx, "PUT", "/v1/assignees/ana", []byte(`{}`))).HTTPStatus)
	}
	free()
	w.await(job)

	second := join("The second")
	route("new")
	_, err := first.Heartbeat(ctx, "ana")
	require.Equal(t, client.Unauthenticated, client.CodeOf(err))
	require.NotRegexp(t, `"old"|The first|erased`, string(w.get(second, "/v1/events?involving=ana")))
	require.Empty(t, rig.Must(w.Reopen(ctx, "old", client.Reopen{})).Assignee, "it went back to its last assignee's namesake")
	w.requireSound()

	t.Log("and can be erased in turn, under another id")
	rig.Must(w.RemoveAssignee(ctx, "ana", client.Note{}))
	again := w.started(w.EraseAssignee(ctx, "ana"))
	require.NotEqual(t, job.Target, again.Target)
	w.await(again)
	require.NotRegexp(t, `\bana\b|The (first|second)`, fmt.Sprint(rig.DumpPostgres(t, w.db), rig.DumpRedis(t, w.redis)))
	w.requireSound()
}
