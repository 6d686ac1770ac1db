package erasure

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// repeat calls each function over and over, from now until stop is called. Each has run once when it returns.
func repeat(t *testing.T, works ...func(round int) error) (stop func()) {
	var first, all sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	first.Add(len(works))
	for _, work := range works {
		all.Go(func() {
			ok := assert.NoError(t, work(0))
			first.Done()
			for round := 1; ok && ctx.Err() == nil; round++ {
				ok = assert.NoError(t, work(round))
			}
		})
	}
	first.Wait()
	stop = func() {
		cancel()
		all.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// crowd adds closed tickets that name the person, so that a job or a rebuild takes several steps.
func (w *world) crowd(batches int) {
	const size = 300
	for n := range batches {
		var batch client.Batch
		for i := range size {
			batch.Commands = append(batch.Commands, client.NewCommand("PUT", fmt.Sprintf("/v1/tickets/%s%d-%d", crowdPrefix, n, i),
				client.TicketState{Status: client.Closed, LastAssigneeID: client.Set(person)}))
		}
		require.Equal(w.t, 201, rig.Must(w.SendBatch(w.t.Context(), batch)).Results[size-1].Status)
	}
	w.settle()
}

func TestErasingDuringRebuilds(t *testing.T) {
	t.Parallel()
	w, d := newWorld(t)
	w.plant(plainly)
	w.crowd(1)
	stop := repeat(t, func(int) error {
		time.Sleep(10 * time.Millisecond)
		return w.Rebuild(t.Context())
	})
	w.erase()
	w.requireGone(w.searchRedis(sightings{}), ofTicket, ofPerson)
	stop()
	d.AwaitRebuild()
	w.requireForgotten()
	w.requireSound()
}

func TestErasingBesideAHalfBuiltGeneration(t *testing.T) {
	t.Parallel()
	w, d := newWorld(t)
	w.plant(plainly)
	w.crowd(4)
	ctx := t.Context()
	copies := func() int {
		return len(rig.Must(w.redis.Keys(ctx, d.KeyRoot()+"*:assignee:mark_person_0*").Result()))
	}
	rig.Await(t, "a pause in mid-rebuild", func() bool {
		require.NoError(t, w.ResumeReplicator(ctx))
		require.NoError(t, w.Rebuild(ctx))
		for deadline := time.Now().Add(time.Second); copies() < 2 && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		require.NoError(t, w.PauseReplicator(ctx))
		return copies() == 2 && w.redis.Exists(ctx, d.KeyRoot()+"next").Val() == 1
	})
	w.erase()
	w.requireForgotten()
	require.NoError(t, w.ResumeReplicator(ctx))
	d.AwaitRebuild()
	w.requireSound()
	w.requireGone(w.searchRedis(sightings{}), ofTicket, ofPerson)
}

func TestErasingWhileTheReplicatorIsPaused(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.plant(plainly)
	// The read model stops while the person holds a ticket that is later erased.
	s := teller{world: w, way: encodedActor, text: ofTicket}
	s.join()
	held := s.ticket("held")
	s.do("PUT /v1/tickets/{id}", held, `{"subject":$text,"attributes":{"note":$large},"assignee_id":$person}`)
	w.settle()
	require.NoError(t, w.PauseReplicator(t.Context()))
	rig.Await(t, "the read model to stand still", func() bool {
		return rig.Must(w.Stats(t.Context(), client.Freshness{OnLag: client.ServeStale})).Projection.LagSeconds > 0.5
	})
	s.do("PUT /v1/tickets/{id}", held, `{"subject":$text,"status":"closed"}`)
	s.work(s.ticket("unseen"))
	s.leave()

	w.erase()
	w.requireForgotten()
	require.NoError(t, w.ResumeReplicator(t.Context()))
	w.requireSound()
	w.requireForgotten()
}

func TestARedisFromBeforeAnErasureIsNeverServed(t *testing.T) {
	t.Parallel()
	// While the replicator is paused, the old watermark has the same sequence as the mended one.
	for name, paused := range map[string]bool{"running": false, "paused": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, d := newWorld(t)
			w.plant(plainly)
			ctx := t.Context()
			if paused {
				require.NoError(t, w.PauseReplicator(ctx))
			}
			require.NoError(t, w.redis.Save(ctx).Err())
			w.erase()
			require.NoError(t, d.RedisServer.Crash())
			require.NoError(t, d.RedisServer.Restart(ctx))
			if paused {
				require.NotEmpty(t, w.searchRedis(sightings{}).leaks(ofPerson), "the snapshot was not loaded")
			}
			for _, node := range w.nodes {
				found := sightings{}
				found.scan("the first answer", string(w.get(node, client.TicketPath(w.doomed[0])+"?on_lag=stale")))
				w.requireGone(found, ofTicket, ofPerson)
			}
			w.requireGone(w.searchAnswers(), ofTicket, ofPerson)

			require.NoError(t, w.ResumeReplicator(ctx))
			rig.Await(t, "Redis to be rid of the snapshot", func() bool { return w.searchRedis(sightings{}).leaks(ofTicket, ofPerson) == "" })
			w.requireSound()
		})
	}
}

func TestAnErasureWaitsForRedis(t *testing.T) {
	t.Parallel()
	w, d := newWorld(t)
	w.plant(plainly)
	ctx := t.Context()
	require.NoError(t, w.redis.Save(ctx).Err())
	require.NoError(t, d.RedisServer.Crash())
	jobs := w.startErasing()
	rig.Await(t, "a try to fail", func() bool { return rig.Must(w.AdminJob(ctx, jobs[0].ID)).Job.Error != "" })
	for _, job := range jobs {
		require.Equal(t, "running", rig.Must(w.AdminJob(ctx, job.ID)).Job.State)
	}
	rig.Must(w.CreateTicket(ctx, client.NewTicket{}))
	require.NoError(t, d.RedisServer.Restart(ctx))
	w.await(jobs...)
	w.requireForgotten()
	w.requireSound()
}

func TestAWebhookInRetryIsSentAsItWasRewritten(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.plant(plainly)
	var (
		up   atomic.Bool
		mu   sync.Mutex
		seen = map[bool]sightings{false: {}, true: {}}
	)
	receiver := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		taken := up.Load()
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if seen[taken].scan(r.URL.Path, string(body)); !taken {
			out.Header().Set("Retry-After", "1")
			out.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer receiver.Close()
	places := func(taken bool, of owner) []string {
		mu.Lock()
		defer mu.Unlock()
		return seen[taken].places(of)
	}
	ctx := t.Context()
	for id, size := range map[string]int{"single": 1, "batched": 50} {
		rig.Must(w.Subscribe(ctx, client.NewSubscription{ID: id, URL: receiver.URL + "/" + id, After: new(int64), BatchSize: size}))
	}
	rig.Await(t, "both to fail", func() bool { return len(places(false, ofPerson)) == 2 })
	rig.Must(w.UpdateSubscription(ctx, "echo", client.SubscriptionPatch{URL: client.Set(receiver.URL + "/letters")}))

	w.erase()
	up.Store(true)
	for _, letter := range rig.Must(w.DeadLetters(ctx)).Items {
		require.NoError(t, w.ReplayDeadLetter(ctx, letter.ID))
	}
	w.awaitDeliveries("single")
	w.awaitDeliveries("batched")
	require.Equal(t, []string{"/batched", "/letters", "/single"}, places(true, ofBystander))
	require.Empty(t, append(places(true, ofTicket), places(true, ofPerson)...))
}

func TestErasingWakesItsWorkspaceAndTouchesNoOther(t *testing.T) {
	t.Parallel()
	root, d := newWorld(t, func(config *app.Config) { config.IdleAfter = 300 * time.Millisecond })
	var worlds []*world
	for _, id := range []string{"acme", "other"} {
		rig.Must(root.CreateWorkspace(t.Context(), client.Workspace{ID: id}))
		w := worldOn(t, d.DB, d.Redis, root.nodes[0].In(id), root.nodes[1].In(id))
		w.plant(plainly)
		worlds = append(worlds, w)
	}
	acme, other := worlds[0], worlds[1]
	acme.strangers = []int{scalar[int](root, `SELECT id FROM allot_workspaces WHERE slug = 'other'`)}
	other.strangers = []int{scalar[int](root, `SELECT id FROM allot_workspaces WHERE slug = 'acme'`)}
	asleep := func() bool {
		return scalar[bool](root, `SELECT asleep FROM allot_logs WHERE workspace_id = $1`, other.strangers[0])
	}
	rows, log := other.lasting(), other.log(other.Client)
	inRedis := func() []string {
		found := other.searchRedis(sightings{})
		return append(found.of(ofTicket), found.of(ofPerson)...)
	}
	marks := inRedis()
	require.NotEmpty(t, marks)

	// Only Postgres is watched, so nothing but the request itself can have woken the workspace.
	for _, start := range []func() (client.AdminJobView, error){
		func() (client.AdminJobView, error) { return acme.EraseAssignee(t.Context(), person) },
		func() (client.AdminJobView, error) { return acme.EraseTicket(t.Context(), acme.doomed[0]) },
	} {
		rig.Await(t, "the workspace to fall asleep", asleep)
		job := acme.started(start())
		rig.Await(t, "the job", func() bool { return scalar[bool](root, `SELECT state = 'done' FROM allot_jobs WHERE id = $1`, job.ID) })
	}
	for _, id := range acme.doomed[1:] {
		acme.await(acme.started(acme.EraseTicket(t.Context(), id)))
	}
	acme.requireForgotten()
	rig.Await(t, "the workspace to fall asleep again", asleep)

	after := other.lasting()
	delete(rows, "allot_directory_changes")
	delete(after, "allot_directory_changes")
	require.Equal(t, rows, after)
	require.Equal(t, log, other.log(other.Client))
	require.Equal(t, marks, inRedis())
	acme.requireSound()
	other.requireSound()
}
