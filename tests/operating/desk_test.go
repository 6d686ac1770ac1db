// Package operating tests what an operator relies on: self-healing, rebuild,
// reconciliation, dead letters, verify, metrics, alerts and the subcommands.
package operating

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// oddID has the separator of Redis keys in it.
const oddID = "OPS/12: Иван"

// desk is a deployment with one of everything.
type desk struct {
	*rig.Desk
	t *testing.T
}

// newDesk's queue has no members, so the router leaves its tickets waiting.
func newDesk(t *testing.T, configure ...func(*app.Config)) desk {
	t.Helper()
	d, ctx := desk{rig.New(t, configure...), t}, t.Context()
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "billing"}))
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Name: "Ana"}))
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "ben", Status: client.Away}))
	for _, ticket := range []client.NewTicket{
		{ID: "T-1", Subject: "Cannot sign in", Holder: client.IfRoom("ana")},
		{ID: "T-2"},
		{ID: "T-3"},
		{ID: oddID, Holder: client.IfRoom("ana")},
		{ID: "W-1", QueueID: "billing", CreatedAt: time.Now().Add(-time.Hour)},
		{ID: "W-2", QueueID: "billing"},
	} {
		rig.Must(d.CreateTicket(ctx, ticket))
	}
	rig.Must(d.Close(ctx, "T-3", client.Change{}))
	d.Settle()
	d.AwaitRebuild()
	return d
}

// in is the same deployment, failing a subtest.
func (d desk) in(t *testing.T) desk { return desk{d.Desk, t} }

var queries = []string{
	"/v1/assignees/ana?", "/v1/assignees?", "/v1/assignees?status=away&",
	"/v1/tickets/T-1?", "/v1/tickets/T-2?", client.TicketPath(oddID) + "?", "/v1/tickets?",
	"/v1/tickets?status=open&", "/v1/tickets?status=closed&", "/v1/tickets?assignee_id=ana&", "/v1/tickets?queue_id=billing&",
	"/v1/queues/billing?", "/v1/queues?", "/v1/stats?",
}

var waitingAge = regexp.MustCompile(`"oldest_waiting_seconds":[^,}]*`)

// read returns an answer without the parts that depend on when and whom it was asked.
func (d desk) read(query string) (string, client.Projection) {
	d.t.Helper()
	raw := rig.Must(d.Do(d.t.Context(), http.MethodGet, strings.TrimRight(query, "?&"), nil))
	require.Equal(d.t, http.StatusOK, raw.HTTPStatus, "%s: %s", query, raw.Body)
	var (
		fields     map[string]json.RawMessage
		projection client.Projection
	)
	require.NoError(d.t, json.Unmarshal(raw.Body, &fields))
	require.NoError(d.t, json.Unmarshal(fields["projection"], &projection))
	delete(fields, "projection")
	return waitingAge.ReplaceAllString(string(rig.Must(json.Marshal(fields))), `"oldest_waiting_seconds":0`), projection
}

// requireTrueAnswers compares every query with the owner, and counts those that fell back to it.
func (d desk) requireTrueAnswers() (fallbacks int) {
	d.t.Helper()
	return d.requireTrue(queries...)
}

func (d desk) requireTrue(queries ...string) (fallbacks int) {
	d.t.Helper()
	for _, query := range queries {
		got, projection := d.read(query)
		want, _ := d.read(query + "consistency=strong")
		require.JSONEq(d.t, want, got, "%s, from %s", query, projection.Source)
		if projection.Source == client.FromOwner {
			fallbacks++
		}
	}
	return fallbacks
}

// awaitHealed looks only at Redis until it is as it was, so that no request can be what set off the repair.
func (d desk) awaitHealed(want contents) {
	d.t.Helper()
	rig.Await(d.t, "Redis to hold what it held", func() bool { return d.contents().equal(want) })
	rig.Await(d.t, "the read model to answer every query", func() bool { return d.requireTrueAnswers() == 0 })
}

func (d desk) pause()  { require.NoError(d.t, d.PauseReplicator(d.t.Context())) }
func (d desk) resume() { require.NoError(d.t, d.ResumeReplicator(d.t.Context())) }

func (d desk) state() client.ReadSide { return rig.Must(d.ReadSide(d.t.Context())) }

// restart replaces the node with one that has no events in memory.
func (d desk) restart() {
	d.CloseIdle()
	require.NoError(d.t, d.App.Stop())
	d.Node = d.AddNode()
}

// tamper runs SQL with the log's protection off, as only a superuser can.
func (d desk) tamper(statement string, args ...any) {
	d.t.Helper()
	tx := rig.Must(d.DB.BeginTx(d.t.Context(), nil))
	defer func() { _ = tx.Rollback() }()
	rig.Must(tx.Exec(`SET LOCAL session_replication_role = replica`))
	result, err := tx.Exec(statement, args...)
	require.NoError(d.t, err)
	require.NotZero(d.t, rig.Must(result.RowsAffected()), "%s changed nothing", statement)
	require.NoError(d.t, tx.Commit())
}
