package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestControlsFollowTheKey(t *testing.T) {
	t.Parallel()
	const adminKey = "ключ-that-is-not-ascii"
	desk, ctx := rig.New(t, func(c *app.Config) { c.AdminKey = adminKey }), t.Context()
	rig.Must(desk.CreateAssignee(ctx, client.NewAssignee{ID: "ana"}))
	newKey := func(role string) (id, secret string) {
		made := rig.Must(desk.CreateKey(ctx, client.Key{Name: "wall", Role: role}))
		return made.Key.ID, made.Secret
	}
	_, reader := newKey("reader")
	writerID, writer := newKey("writer")

	p := visit(t, desk.URL())
	p.write("#key", strings.Repeat("é", 9000)+"\n")
	p.see("form", "too long to be a key")
	p.write("#key", "a-wrong-key\n")
	p.see("form", "That key is not known")
	require.Equal(t, "key", eval[string](p, "document.activeElement.id"))
	eval[bool](p, `{
		window.alarms = 0;
		const count = ({addedNodes}) => alarms += [...addedNodes].filter(e => /can't be loaded|not known|Offline/.test(e.textContent)).length;
		new MutationObserver(changes => changes.forEach(count)).observe(document.body, {childList: true, subtree: true});
		true
	}`)
	p.write("#key", " Bearer "+reader+" \n")
	p.see("body", "wall · reader", "0 of 4")
	require.Zero(t, eval[int](p, "alarms"), "an error flashed")
	require.NotContains(t, rig.Must(p.text("main")), "Set away")
	require.Equal(t, "Board Inbox Reports Set up Operate API", rig.Must(p.text("nav")), "the race is for local mode only")
	p.press(".me", "Sign out")
	p.see("form", "API key")

	p.write("#key", writer+"\n")
	p.see(ana, "Set away")
	p.press("nav", "Operate")
	p.see("main", "running", "needs an admin key")
	require.Empty(t, rig.Must(p.text("main button")))
	urls := eval[string](p, `[location.href, ...performance.getEntries().map(e => e.name)].join()`)
	require.Contains(t, urls, "/v1/me")
	require.NotContains(t, urls, writer)

	rig.Must(desk.RevokeKey(ctx, writerID))
	p.see("form", "has been revoked")
	p.write("#key", adminKey+"\n")
	p.see("#replicator", "Pause")
}

func TestOperating(t *testing.T) {
	t.Parallel()
	var (
		accepting atomic.Bool
		answering sync.RWMutex
	)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		answering.RLock()
		defer answering.RUnlock()
		if !accepting.Load() {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	}))
	t.Cleanup(receiver.Close)
	desk, ctx := rig.New(t, func(c *app.Config) { c.WebhookAllow = "127.0.0.1" }), t.Context()
	rig.Must(desk.Subscribe(ctx, client.NewSubscription{ID: "crm", URL: receiver.URL, MaxAttempts: 1}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-1"}))
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-2"}))

	p := signedIn(t, desk.URL()+"/#operate")
	p.see("#dead-letters", "#1 ticket.created · T-1", "422", "crm", "#2")
	p.look("operate")
	answering.Lock()
	p.press("#dead-letters", "Replay")
	p.see("#dead-letters", "Replaying")
	answering.Unlock()
	p.see(toast, "Event #1 failed again")
	accepting.Store(true)
	p.press("#dead-letters", "Replay")
	p.see(toast, "Event #1 was replayed.")
	p.lose("#dead-letters", "#1")
	p.press("#dead-letters", "Skip")
	p.see(confirm, "Skip event #2?", "never be sent to crm")
	require.Len(t, rig.Must(desk.DeadLetters(ctx)).Items, 1)
	p.press(confirm, "Skip it")
	p.see("#dead-letters", "No dead letters")
	require.Empty(t, rig.Must(desk.DeadLetters(ctx)).Items)

	rig.Must(desk.UpdateSubscription(ctx, "crm", client.SubscriptionPatch{Paused: client.Set(true), After: client.Set[int64](0)}))
	p.see("#subscription-list", "crm", "paused", "2 events")

	p.press("#reconcile", "Reconcile")
	p.see(toast, "0 diverged")
	p.press("#verify", "Verify")
	p.see(toast, "Verified 2 events: 0 violations.")
	p.press("#replicator", "Pause")
	p.see(marks, "Paused")
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-3"}))
	p.press("#rebuild", "Rebuild")
	p.see("#rebuild", "Waits for the replicator")
	p.press("#replicator", "Resume")
	p.see("#rebuild", "done 3 read")
}

func TestAHoleIsMarked(t *testing.T) {
	t.Parallel()
	desk, ctx := anaAndBo(t), t.Context()
	require.NoError(t, desk.PauseReplicator(ctx))
	damaged := rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-3"})).Sequence
	rig.Must(desk.CreateTicket(ctx, client.NewTicket{ID: "T-4"}))
	// The node goes, and its memory of the event with it.
	desk.CloseIdle()
	require.NoError(t, desk.App.Stop())
	tx := rig.Must(desk.DB.BeginTx(ctx, nil))
	rig.Must(tx.ExecContext(ctx, `SET LOCAL session_replication_role = replica`))
	rig.Must(tx.ExecContext(ctx, `UPDATE allot_events SET body = '{"ticket": 1}' WHERE sequence = $1`, damaged))
	require.NoError(t, tx.Commit())
	node := desk.AddNode()
	require.NoError(t, node.ResumeReplicator(ctx))

	p := signedIn(t, node.URL())
	p.see(marks, "Incomplete after #5", "Answered by Postgres")
	p.see("#tickets", "T-2", "T-3", "T-4")
	p.press("nav", "Operate")
	p.press("#dead-letters", "Skip")
	p.press(confirm, "Skip it")
	p.lose(marks, "Incomplete")

	p.press("#verify", "Verify")
	p.see("#verify", "failed", "violations", "#6 OrderedLog: the event is unreadable")
	p.look("violations")
	p.do(chromedp.Reload())
	p.see("#verify", "failed", "It found violations")
}

func TestAnEmptiedPageGivesWayToTheOneBefore(t *testing.T) {
	t.Parallel()
	desk := rig.New(t)
	const pageAndOne = 11
	sendAll(t, desk, pageAndOne, func(i int) (string, string) { return fmt.Sprint("/v1/tickets/", i), "{}" })
	rig.Must(desk.DB.Exec(`
		INSERT INTO allot_dead_letters (workspace_id, id, subscription_id, sequence, event_id, event_type, reason, first_failed_at, last_failed_at, attempts, payload_hash, state)
		SELECT 0, sequence, 'crm', sequence, id, type, 'planted', now(), now(), 1, '', 'open' FROM allot_events`))
	p := signedIn(t, desk.URL()+"/#operate")
	p.press("#dead-letters", "Next")
	p.see("#dead-letters", "#11 ", "Page 2")
	p.press("#dead-letters", "Skip")
	p.press(confirm, "Skip it")
	p.see("#dead-letters", "#1 ", "#10 ")
}
