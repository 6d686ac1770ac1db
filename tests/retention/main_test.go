// Package retention tests pruning: the floor, the tickets that go, and what must stay whole. See docs/retention.md.
package retention

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type desk struct {
	*rig.Desk
	t *testing.T
}

// newDesk has an assignee, and a queue that nobody serves.
func newDesk(t *testing.T, configure ...func(*app.Config)) desk {
	t.Helper()
	t.Parallel()
	d := desk{rig.New(t, append(configure, func(c *app.Config) { c.WebhookAllow = "127.0.0.1" })...), t}
	rig.Must(d.CreateQueue(t.Context(), client.NewQueue{ID: "billing"}))
	rig.Must(d.CreateAssignee(t.Context(), client.NewAssignee{ID: "ana", Capacity: new(100)}))
	d.AwaitRebuild()
	return d
}

func (d desk) create(ticket client.NewTicket, headers ...client.Header) client.Result {
	return rig.Must(d.CreateTicket(d.t.Context(), ticket, headers...))
}

func (d desk) close(id string) int64 {
	return rig.Must(d.Close(d.t.Context(), id, client.Change{})).Sequence
}

// closed makes tickets of two events each, and returns the last sequence.
func (d desk) closed(ids ...string) (sequence int64) {
	for _, id := range ids {
		d.create(client.NewTicket{ID: id, QueueID: "billing"})
		sequence = d.close(id)
	}
	return sequence
}

// many makes n closed tickets, in batches.
func (d desk) many(prefix string, n int) int64 {
	for first := 0; first < n; first += 250 {
		var batch client.Batch
		for i := first; i < min(n, first+250); i++ {
			id := fmt.Sprint(prefix, i)
			batch.Commands = append(batch.Commands,
				client.NewCommand(http.MethodPost, "/v1/tickets", client.NewTicket{ID: id}),
				client.NewCommand(http.MethodPost, client.TicketPath(id)+"/close", client.Change{}))
		}
		require.False(d.t, rig.Must(d.SendBatch(d.t.Context(), batch)).Unfinished())
	}
	return d.head()
}

func (d desk) head() int64  { return rig.Must(d.Head(d.t.Context())) }
func (d desk) floor() int64 { return rig.Must(d.Floor(d.t.Context())) }

func (d desk) await(id string) (job client.AdminJob) {
	d.t.Helper()
	rig.Await(d.t, "the job", func() bool {
		job = rig.Must(d.AdminJob(d.t.Context(), id)).Job
		require.Empty(d.t, job.Error)
		return job.State == string(client.JobDone)
	})
	return job
}

// prune also requires the job to do what a dry run has just said.
func (d desk) prune(through int64) client.AdminJob {
	d.t.Helper()
	floor, tickets := d.floor(), d.count("allot_tickets")
	dry := rig.Must(d.DryPrune(d.t.Context(), through)).WouldPrune
	require.Equal(d.t, floor, d.floor())
	job := d.await(rig.Must(d.Prune(d.t.Context(), through)).Job.ID)
	require.Equal(d.t, client.Prunable{Through: d.floor(), Events: job.Done, Tickets: tickets - d.count("allot_tickets"), HeldBackBy: job.HeldBackBy}, dry)
	require.Equal(d.t, d.floor()-floor, job.Done)
	return job
}

func (d desk) count(from string) (n int64) {
	d.t.Helper()
	require.NoError(d.t, d.DB.QueryRowContext(d.t.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

// tickets lists their ids, and requires Redis to answer as Postgres does.
func (d desk) tickets() (ids []string) {
	d.t.Helper()
	d.Settle()
	ctx := d.t.Context()
	for _, filter := range []client.TicketFilter{{Status: client.Closed}, {QueueID: "billing"}, {}} {
		fast := rig.Must(d.Tickets(ctx, filter, client.Paging{Limit: client.MaxLimit}, client.Freshness{}))
		require.NotEqual(d.t, client.FromOwner, fast.Projection.Source)
		require.Equal(d.t, rig.Must(d.Tickets(ctx, filter, client.Paging{Limit: client.MaxLimit}, client.Strong)).Items, fast.Items)
		ids = nil
		for _, ticket := range fast.Items {
			ids = append(ids, ticket.ID)
		}
	}
	fast, strong := rig.Must(d.Stats(ctx, client.Freshness{})), rig.Must(d.Stats(ctx, client.Strong))
	require.Equal(d.t, strong.Tickets, fast.Tickets)
	require.Equal(d.t, strong.Events, fast.Events)
	require.Equal(d.t, d.count("allot_tickets"), int64(len(d.keys("*:ticket:*"))))
	return ids
}

func (d desk) keys(pattern string) []string {
	return rig.Must(d.Redis.Keys(d.t.Context(), d.KeyRoot()+pattern).Result())
}

// tamper runs a statement past the log's protection.
func (d desk) tamper(statement string) {
	d.t.Helper()
	require.NotZero(d.t, rig.Must(rig.Must(d.DB.ExecContext(d.t.Context(), `SET LOCAL allot.forgetting = on; `+statement)).RowsAffected()))
}

func large(mark string) json.RawMessage {
	return json.RawMessage(`{"note":"` + strings.Repeat(mark, 600) + `"}`)
}

func requirePruned(t *testing.T, err error) {
	t.Helper()
	require.Equal(t, client.CodePruned, client.CodeOf(err), "%v", err)
	require.Equal(t, http.StatusGone, client.ProblemOf(err).HTTPStatus)
}
