package reporting

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

func TestMinSequenceWaitsAndThenAnswers202(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	w := watch(t, d.AddNode().Client)
	first := rig.Must(d.CreateTicket(ctx, client.NewTicket{})).Sequence
	w.awaitUnaided()
	require.NoError(t, d.PauseReplicator(ctx))
	q := client.ReportQuery{MinSequence: rig.Must(d.CreateTicket(ctx, client.NewTicket{})).Sequence, Wait: new(50 * time.Millisecond)}
	committed := time.Now()

	for _, kind := range kinds {
		atLeast := time.Since(committed).Seconds()
		behind := rig.Must(w.Report(ctx, kind, q))
		require.Equal(t, http.StatusAccepted, behind.HTTPStatus)
		require.Nil(t, behind.Items)
		require.Equal(t, first, behind.Projection.Sequence)
		require.True(t, behind.Projection.Stale)
		require.GreaterOrEqual(t, behind.Projection.LagSeconds, atLeast)
		require.Equal(t, http.StatusAccepted, rig.Must(w.ReportCSV(ctx, kind, q)).HTTPStatus)
	}
	require.EqualValues(t, 1, rig.Must(w.Report(ctx, client.ByQueue, client.ReportQuery{})).Items[0].Created)
	_, err := w.Report(ctx, client.ByQueue, client.ReportQuery{MinSequence: q.MinSequence + 1})
	require.Equal(t, client.UnknownSequence, client.CodeOf(err))

	var resuming errgroup.Group
	resuming.Go(func() error { return d.ResumeReplicator(ctx) })
	require.EqualValues(t, 2, w.report(client.ByQueue, client.ReportQuery{}).Items[0].Created)
	require.NoError(t, resuming.Wait())
}

// press has each node take steps of its own, by asking it for the head again and again. It returns some of the answers.
func press(t *testing.T, nodes ...*client.Client) (stop func() []client.Report) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	var pressing errgroup.Group
	answers := make([][]client.Report, len(nodes))
	for i, node := range nodes {
		pressing.Go(func() error {
			for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
				head, err := node.Head(t.Context())
				if err != nil {
					return err
				}
				q := allTime
				q.MinSequence = head
				report, err := node.Report(t.Context(), client.ByAssignee, q)
				if err != nil {
					return err
				}
				if n := len(answers[i]); report.HTTPStatus == http.StatusOK && (n == 0 || answers[i][n-1].Projection.Sequence != report.Projection.Sequence) {
					answers[i] = append(answers[i], report)
				}
			}
			return nil
		})
	}
	return func() (all []client.Report) {
		cancel()
		require.NoError(t, pressing.Wait())
		for _, some := range answers {
			all = append(all, some...)
		}
		return all
	}
}

func TestTwoNodesCountEachEventOnceThroughRebuilds(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	nodes := []*client.Client{d.Client, d.AddNode().Client}
	h := newHistory(watch(t, d.Client), 11, 40)
	stop := press(t, nodes...)
	for round := range 20 {
		h.Client = nodes[round%2]
		if h.play(1); round%7 == 6 {
			require.NoError(t, h.RebuildReports(t.Context()))
		}
		h.requireAgreement(allTime)
	}
	answers := stop()
	require.NotEmpty(t, answers)
	for _, answer := range answers {
		require.Empty(t, h.differences(client.ByAssignee, allTime, answer))
	}
	d.RequireSound()
}

// A lock on a table stops a step after it has moved the position. The node is killed there.
func TestEachEventCountsOnceThroughKills(t *testing.T) {
	rig.SkipOnCitus(t, "it reads one server's locks")
	t.Parallel()
	s, ctx := stack.ForTest(t, stack.Options{}), t.Context()
	node, db := s.Nodes[0], rig.Must(sql.Open("postgres", s.DatabaseURL))
	defer func() { _ = db.Close() }()
	h := newHistory(watch(t, node.Client), 13, 40)
	for _, table := range []string{"allot_report_days", "allot_report_tickets", ""} {
		lock := rig.Must(db.BeginTx(ctx, nil))
		if table != "" {
			rig.Must(lock.Exec(`LOCK ` + table + ` IN SHARE MODE`))
		}
		h.play(3)
		rig.Await(t, "a step to come to the lock", func() (waiting bool) {
			require.NoError(t, db.QueryRow(`SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation::regclass::text = $1)`, table).Scan(&waiting))
			return waiting || table == ""
		})
		require.NoError(t, node.Kill())
		require.NoError(t, lock.Rollback())
		rig.Must(db.Exec(`UPDATE allot_nodes SET expires_at = now()`)) // It saves waiting for the dead node's lease.
		require.NoError(t, node.Restart(ctx))
		h.awaitUnaided()
		h.requireAgreement(allTime, by(client.ByHour, ""))
	}
}

// A step doesn't wait for the disk, so a crash of Postgres can take it and leave its events.
func TestAStepThatPostgresLosesIsTakenAgainWithNoNewEvent(t *testing.T) {
	rig.SkipOnCitus(t, "it needs a trigger")
	t.Parallel()
	d := rig.New(t)
	w := watch(t, d.Client)
	rig.Must(d.DB.Exec(`
		CREATE SEQUENCE steps;
		CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('steps') = 1 THEN
				DELETE FROM allot_report_days;
				UPDATE allot_reports SET position = OLD.position, stamp = OLD.stamp;
			END IF;
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER lose AFTER UPDATE ON allot_reports INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION lose()`))
	w.must(post("/v1/tickets", client.NewTicket{}))
	w.awaitUnaided()
	require.Equal(t, 1, w.requireAgreement(allTime))
}

func TestARebuildMendsDamage(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	h := newHistory(watch(t, d.Client), 17, 40)
	h.play(6)
	h.requireAgreement(allTime)
	rig.Must(d.DB.Exec(`UPDATE allot_report_days SET cells = '\xff' WHERE day < 0`))
	_, err := d.Report(ctx, client.ByQueue, allTime)
	require.ErrorContains(t, err, "rebuild the reports")

	require.NoError(t, d.RebuildReports(ctx))
	h.awaitUnaided()
	h.play(2)
	h.requireAgreement(allTime, by(client.ByHour, ""))
	d.RequireSound()
}

func TestAnUnreadableEventIsOwnedUpTo(t *testing.T) {
	rig.SkipOnCitus(t, "it edits the log")
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	w := watch(t, d.Client)
	for range 3 {
		w.must(post("/v1/tickets", client.NewTicket{}))
	}
	rebuiltWith := func(body string) client.Report {
		rig.Must(d.DB.Exec(`BEGIN; SET LOCAL session_replication_role = replica; UPDATE allot_events SET body = ` + body + ` WHERE sequence = 2; COMMIT`))
		require.NoError(t, d.RebuildReports(ctx))
		q := allTime
		q.MinSequence, q.Wait = 3, new(rig.Patience)
		return rig.Must(d.Report(ctx, client.ByQueue, q))
	}
	report := rebuiltWith(`'!' || body`)
	require.Equal(t, new(int64(1)), report.Projection.IncompleteAfter)
	require.EqualValues(t, 2, report.Items[0].Created)
	rebuiltWith(`substr(body, 2)`)
	w.requireAgreement(allTime)
}

func TestReportsHoldPruningBackAndOutliveIt(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	h := newHistory(watch(t, d.Client), 19, 60)
	prune := func(through int64) []string {
		h.factsAt(h.head())
		return rig.Must(d.AwaitJob(ctx, rig.Must(d.Prune(ctx, through)).Job.ID)).HeldBackBy
	}
	h.play(5)
	d.Settle()
	head := h.head()
	require.NoError(t, d.PauseReplicator(ctx))
	require.NoError(t, d.RebuildReports(ctx))
	require.Contains(t, prune(head), "reports")
	require.Zero(t, rig.Must(d.Floor(ctx)))
	require.NoError(t, d.ResumeReplicator(ctx))

	for range 2 {
		before, through := rig.Must(d.Stats(ctx, client.Strong)).Tickets[client.Closed], h.head()
		require.Empty(t, prune(through))
		require.Equal(t, through, rig.Must(d.Floor(ctx)))
		require.Less(t, rig.Must(d.Stats(ctx, client.Strong)).Tickets[client.Closed], before)
		h.requireAgreement(allTime)
		h.reuseDropped()
		h.play(4)
		h.requireAgreement(allTime, by(client.ByDay, "Europe/Madrid"))
		d.RequireSound()
	}
	require.Equal(t, client.InvalidState, client.CodeOf(d.RebuildReports(ctx)))
	h.requireAgreement(allTime)

	t.Log("a request that read the reports' mark just before a prune passed it")
	require.NoError(t, d.PauseReplicator(ctx))
	rig.Must(d.DB.ExecContext(ctx, `UPDATE allot_reports SET position = 1, stamp = $1`, uuid.New()))
	raw := rig.Must(d.Do(ctx, "GET", "/v1/reports/queues", nil))
	require.Equal(t, 200, raw.HTTPStatus, string(raw.Body))
	require.Contains(t, string(raw.Body), `"stale":true`)
}

func TestReportsFollowAnAssigneesErasure(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"current", "behind", "pruned"} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			d, ctx := rig.New(t), t.Context()
			other := d.AddNode().Client
			h := newHistory(watch(t, other), 23, 60)
			const leaver = "@ben"
			h.play(5)
			h.requireAgreement(allTime)
			require.Contains(t, rig.DumpPostgres(t, d.DB)["allot_report_tickets"], leaver)
			if state == "behind" {
				require.NoError(t, d.PauseReplicator(ctx))
			}
			h.play(2)
			removed := rig.Must(d.RemoveAssignee(ctx, leaver, client.Note{})).Sequence
			h.factsAt(removed)
			if state == "pruned" {
				require.Empty(t, rig.Must(d.AwaitJob(ctx, rig.Must(d.Prune(ctx, removed)).Job.ID)).HeldBackBy)
			}
			stop := press(t, d.Client, other)
			job := rig.Must(d.EraseAssignee(ctx, leaver)).Job
			require.NoError(t, d.ResumeReplicator(ctx))
			rig.Must(d.AwaitJob(ctx, job.ID))
			stop()
			h.factsAt(h.head())
			for i, event := range h.log {
				if event.Ticket != nil {
					h.log[i].Entities = model.Entities{Ticket: new(event.Ticket.Renamed(leaver, job.Target))}
				}
			}

			// Closing a ticket counts the time that the leaver had it.
			for _, ticket := range h.tickets {
				if ticket.ID != "" && ticket.Status != client.Closed {
					h.send(move(ticket.ID, "close", "", time.Time{}))
				}
			}
			h.requireAgreement(allTime, by(client.ByHour, ""))
			require.Contains(t, fmt.Sprint(h.report(client.ByAssignee, allTime).Items), job.Target)
			require.NotContains(t, fmt.Sprint(rig.DumpPostgres(t, d.DB)), leaver)
			d.RequireSound()
		})
	}
}
