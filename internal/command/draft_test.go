package command

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/local"
	"allot/internal/metrics"
	"allot/internal/store"
)

// node is a Batcher that the test steps by hand, which is the only way to know what shares a batch.
type node struct {
	*Batcher
	t testing.TB
}

func newNode(t testing.TB, url string) node {
	db, err := store.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	log := slog.New(slog.DiscardHandler)
	require.NoError(t, db.Migrate(t.Context(), log))
	tail, err := eventlog.NewPoller(db).Open(t.Context(), store.Default)
	require.NoError(t, err)
	return node{NewBatcher(db.Workspace(store.Default), tail, metrics.New(), log), t}
}

func (n node) command(command desk.Command, body string) *pending {
	require.NoError(n.t, json.Unmarshal([]byte(body), command))
	require.NoError(n.t, command.Check())
	return newPending(Request{Command: command, Actor: "test", Idempotency: NewIdempotency("test", body, "", "", "", []byte(body))})
}

func (n node) do(command desk.Command, body string) {
	p := n.command(command, body)
	n.settle(n.t.Context(), []*pending{p}, nil, true)
	require.Nil(n.t, (<-p.done).Refusal)
}

// forAna is a batch that creates tickets for her, numbered on from first.
func (n node) forAna(first int, subject string) (batch []*pending) {
	for i := range minOverlap {
		batch = append(batch, n.command(new(desk.CreateTicket), fmt.Sprintf(`{"id":"T-%d","assignee_id":"ana","if_room":true,"subject":%q}`, first+i, subject)))
	}
	return batch
}

func startPostgres(t *testing.T) *local.Postgres {
	postgres, err := local.StartPostgres(t.Context(), t.TempDir(), local.PostgresOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(postgres.Crash(), postgres.Stop())) })
	return postgres
}

func tally(batch []*pending) map[string]int {
	counts := map[string]int{}
	for _, p := range batch {
		switch outcome := <-p.done; {
		case outcome.Replayed:
			counts["replayed"]++
		case outcome.Refusal != nil:
			counts[string(outcome.Refusal.Code)]++
		default:
			counts["ok"]++
		}
	}
	return counts
}

// Ana has room for 40, and two batches of 32 want her. The second is decided
// while the first is on its way, and something else may get there before it.
// If they are large it is sent then too, and either may reach Postgres first.
func TestABatchDecidedAhead(t *testing.T) {
	postgres := startPostgres(t)
	type counts = map[string]int
	for name, c := range map[string]struct {
		meanwhile     func(rival node, db *sql.DB)
		secondFrom    int
		first, second counts
		misses        float64
	}{
		"builds on the one before": {nil, 32, counts{"ok": 32}, counts{"ok": 8, "at_capacity": 24}, 0},
		"repeats its keys":         {nil, 28, counts{"ok": 32}, counts{"replayed": 4, "ok": 8, "at_capacity": 20}, 0},
		"follows one that another node passed": {
			func(rival node, _ *sql.DB) {
				rival.do(new(desk.CreateTicket), `{"id":"T-32"}`)
			},
			32,
			counts{"ok": 32},
			counts{"already_exists": 1, "ok": 8, "at_capacity": 23},
			0,
		},
		"follows one that lost a race": {
			func(rival node, _ *sql.DB) {
				rival.do(new(desk.CreateTicket), `{"assignee_id":"ana","if_room":true,"weight":5}`)
			},
			32,
			counts{"ok": 32},
			counts{"ok": 3, "at_capacity": 29},
			1,
		},
		"follows one that Postgres rejected": {
			func(rival node, db *sql.DB) {
				_, err := db.Exec(`ALTER TABLE allot_tickets ADD CHECK (id <> 'T-7')`)
				require.NoError(rival.t, err)
			},
			32,
			counts{"ok": 31, "internal": 1},
			counts{"ok": 9, "at_capacity": 23},
			0,
		},
	} {
		for way, subject := range map[string]string{"": "", ", sent early": strings.Repeat("x", desk.MaxTextLength)} {
			t.Run(name+way, func(t *testing.T) {
				url, err := postgres.CreateDatabase(t.Context())
				require.NoError(t, err)
				db, err := sql.Open("postgres", url)
				require.NoError(t, err)
				defer func() { require.NoError(t, db.Close()) }()
				n, rival := newNode(t, url), newNode(t, url)
				n.do(new(desk.CreateAssignee), `{"id":"ana","capacity":40}`)

				first, second := n.forAna(0, subject), n.forAna(c.secondFrom, subject)
				turn, err := n.store.Begin(t.Context(), false)
				require.NoError(t, err)
				decided, err := n.draft(t.Context(), turn, first)
				require.NoError(t, err)
				if c.meanwhile != nil {
					c.meanwhile(rival, db)
				}
				for _, p := range second {
					n.queue <- p
				}
				n.view.used = n.view.used.Add(maxViewAge) // However slow the machine, the view stays warm.
				n.settle(t.Context(), first, decided, true)
				require.Equal(t, c.first, tally(first))
				require.NotNil(t, n.ahead)
				// Its load may have seen the other node's commit, and then it can't rest on the first.
				require.Equal(t, subject != "" && n.ahead.batch.Basis.Batch == decided.batch.ID, n.ahead.landing != nil)
				require.True(t, c.meanwhile != nil || n.ahead.batch.Basis.Batch == decided.batch.ID)
				require.Equal(t, c.misses, testutil.ToFloat64(n.metrics.GuardMisses))

				require.True(t, n.step(t.Context()))
				require.Equal(t, c.second, tally(second))
				var load, held int
				require.NoError(t, db.QueryRow(`SELECT load, (SELECT sum(weight) FROM allot_tickets WHERE assignee_id = 'ana') FROM allot_assignees`).Scan(&load, &held))
				require.Equal(t, [2]int{40, 40}, [2]int{load, held})
			})
		}
	}
}

// The batch that had the first had no known outcome, and the next was sent early. To say that its commands were not tried would be untrue.
func TestACommandThatAppliedBehindAnUnknownOutcomeIsUnknownToo(t *testing.T) {
	together := new(series)
	first, second := &pending{series: together, done: make(chan Outcome, 1)}, &pending{series: together, done: make(chan Outcome, 1)}
	first.answer(unknown)
	second.answer(Outcome{Sequence: 2})
	require.Equal(t, map[string]int{"outcome_unknown": 2}, tally([]*pending{first, second}))
}

// Another node's commit takes the number that the first batch expected. The second then follows the first directly, and has missed that commit.
func TestABatchSentEarlyIsRefusedIfTheOneBeforeWasPassed(t *testing.T) {
	ctx := t.Context()
	url, err := startPostgres(t).CreateDatabase(ctx)
	require.NoError(t, err)
	n, rival := newNode(t, url), newNode(t, url)
	n.do(new(desk.CreateQueue), `{"id":"q"}`)
	turn, err := n.store.Begin(ctx, false)
	require.NoError(t, err)
	first, err := n.draft(ctx, turn, []*pending{n.command(new(desk.CreateTicket), `{"id":"first"}`)})
	require.NoError(t, err)
	n.view.advance(first.batch, first.plan.changed)
	second, err := n.draft(ctx, turn, []*pending{n.command(new(desk.CreateTicket), `{"id":"second","queue_id":"q"}`)})
	require.NoError(t, err)
	require.Equal(t, first.batch.ID, second.batch.Basis.Batch)

	deletion := new(desk.DeleteQueue)
	deletion.Target("q")
	rival.do(deletion, `{}`)
	_, err = turn.Commit(ctx, first.message)
	require.NoError(t, err)
	_, err = turn.Commit(ctx, second.message)
	require.ErrorIs(t, err, store.ErrMissed)
}
