// Package eventlog is a node's one reader of each workspace's log. The replicator, the
// router, streams and webhooks all follow the log through it.
package eventlog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/singleflight"

	"allot/internal/desk"
	"allot/internal/store"
)

const (
	// PageSize is the most records that one Read returns.
	PageSize = 1000

	// The log is crowded once it has grown by crowdSize records at a time, crowdRuns times. A smaller step takes crowdSetback off that count.
	crowdSize    = 32
	crowdRuns    = 10
	crowdSetback = 2

	// publishWait is how long news of a longer log waits for this node's own commit to explain it.
	publishWait = 25 * time.Millisecond
)

// ErrForked means that the log doesn't hold a position: Postgres was restored to before it.
// It also comes with the refusal of one that is below the floor.
var ErrForked = errors.New("the log no longer holds this position")

// Tail knows the head of the log and its most recent records.
type Tail struct {
	workspace store.WorkspaceID
	poller    *Poller
	// log is for background work, and public for what callers ask for.
	log, public store.Log
	fetches     singleflight.Group

	mu      sync.Mutex
	head    desk.Position
	moved   chan struct{}
	movedAt time.Time
	recent  window
	crowds  int
	// awaitedAt is when a query last began to wait for the read model.
	awaitedAt time.Time
	// floor is as of the last refresh.
	floor int64
	// published closes once this node's latest commit is over.
	published chan struct{}

	signal    int64
	signalled chan struct{}
	// signalledAt was the head at the last signal. An erasure may have rewritten any event up to it, so the window takes none.
	signalledAt int64
}

// Refresh asks Postgres for the head.
func (t *Tail) Refresh(ctx context.Context) (desk.Position, error) {
	return t.refresh(ctx, t.log.ForPolling())
}

// RefreshForRequest is Refresh for what a caller asks for, and so could ask for in floods.
// Callers share a query, but only one that began after they came.
func (t *Tail) RefreshForRequest(ctx context.Context) (desk.Position, error) {
	type reading struct {
		began time.Time
		head  desk.Position
	}
	for arrived := time.Now(); ; {
		read, err := share(ctx, &t.fetches, "head", func(ctx context.Context) (r reading, err error) {
			r.began = time.Now()
			r.head, err = t.refresh(ctx, t.public)
			return r, err
		})
		if err != nil || read.began.After(arrived) {
			return read.head, err
		}
	}
}

// share joins the call that is under way with that key, or starts it. A caller who leaves doesn't end it.
func share[T any](ctx context.Context, calls *singleflight.Group, key string, call func(context.Context) (T, error)) (none T, _ error) {
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case result := <-calls.DoChan(key, func() (any, error) { return call(context.WithoutCancel(ctx)) }):
		return result.Val.(T), result.Err
	}
}

func (t *Tail) refresh(ctx context.Context, log store.Log) (desk.Position, error) {
	known, _ := t.Head()
	status, err := log.Status(ctx, known)
	if err != nil {
		return desk.Position{}, err
	}
	t.awaitPublish(status.Head.Sequence, time.Now().Add(publishWait))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.floor = status.Floor; !status.Holds {
		t.recent = windowAt(status.Head)
	}
	if !status.Holds || status.Head.Sequence > t.head.Sequence {
		t.move(status.Head)
	}
	t.hear(status.Signal, status.Head.Sequence)
	return status.Head, nil
}

// Committing tells the tail that this node is sending a commit. Call over after Publish, or the failure.
func (t *Tail) Committing() (over func()) {
	published := make(chan struct{})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.published = published
	return func() { close(published) }
}

// awaitPublish is for a head that Postgres has told of. If it is this node's own, its records are
// about to be published, and moving there first would have every reader fetch them.
func (t *Tail) awaitPublish(head int64, until time.Time) {
	t.mu.Lock()
	published, known := t.published, t.head.Sequence
	if t.mu.Unlock(); published == nil || head <= known {
		return
	}
	select {
	case <-published:
	case <-time.After(time.Until(until)):
	}
}

func (t *Tail) hear(signal, head int64) {
	if signal != t.signal {
		t.recent, t.signalledAt = noWindow, head
		close(t.signalled)
		close(t.moved)
		t.signal, t.signalled, t.moved = signal, make(chan struct{}), make(chan struct{})
	}
}

// Signal returns the workspace's store.Status.Signal, and a channel that closes when that changes.
func (t *Tail) Signal() (int64, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.signal, t.signalled
}

// Peers counts the workspaces that are busy on this node, and is at least 1. They share its memory and its time.
func (t *Tail) Peers() int { return max(1, int(t.poller.busy.Load())) }

// Head returns the newest position known, and a channel that closes when that or the signal changes.
func (t *Tail) Head() (desk.Position, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.head, t.moved
}

// Crowded reports whether commands are coming about as fast as they can be committed.
func (t *Tail) Crowded() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.crowds >= crowdRuns && time.Since(t.movedAt) < peersFor
}

// Await notes that a query waits for the read model to reach its token.
func (t *Tail) Await() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.awaitedAt = time.Now()
}

// Awaited reports whether one on this node has done so lately.
func (t *Tail) Awaited() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.awaitedAt) < peersFor
}

func (t *Tail) move(head desk.Position) {
	switch {
	case time.Since(t.movedAt) >= peersFor:
		t.crowds = 0
	case head.Sequence-t.head.Sequence < crowdSize:
		t.crowds = max(0, t.crowds-crowdSetback)
	default:
		t.crowds = min(2*crowdRuns, t.crowds+1)
	}
	close(t.moved)
	t.head, t.moved, t.movedAt = head, make(chan struct{}), time.Now()
}

// Publish shares committed records, so that this node's readers needn't fetch them.
func (t *Tail) Publish(follows desk.Position, records []*desk.Record) {
	if len(records) == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	last := records[len(records)-1].Position
	// Only tampering leaves a gap, and readers must find it for themselves.
	if last.Sequence == follows.Sequence+int64(len(records)) && follows.Sequence >= t.signalledAt {
		t.recent.add(follows, records, max(minWindowBytes, maxWindowBytes/t.Peers()))
	}
	if last.Sequence > t.head.Sequence {
		t.move(last)
	}
}

// Announce is Publish for a commit whose records lack something, and have to be fetched.
func (t *Tail) Announce(head desk.Position) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if head.Sequence > t.head.Sequence {
		t.move(head)
	}
}

// Read returns the next records after a position, with no gap, or none at the
// head as last known. A position without an EventID is taken on trust.
// The caller must not change the slice.
func (t *Tail) Read(ctx context.Context, after desk.Position) ([]*desk.Record, error) {
	return t.read(ctx, after, false)
}

func (t *Tail) logFor(request bool) store.Log {
	if request {
		return t.public
	}
	return t.log
}

func (t *Tail) read(ctx context.Context, after desk.Position, request bool) ([]*desk.Record, error) {
	t.mu.Lock()
	records, held := t.recent.after(after)
	signal, lacking := t.signal, t.recent.lacks(after.Sequence)
	atHead := after.Sequence == t.head.Sequence && agree(after.EventID, t.head.EventID)
	t.mu.Unlock()
	if held && len(records) > 0 || atHead {
		return records[:min(len(records), PageSize)], nil
	}
	// Readers that keep up all arrive here with the same position, and share one query.
	log := t.logFor(request)
	page, err := share(ctx, &t.fetches, fmt.Sprint(after.Sequence, request, signal), func(ctx context.Context) (run, error) {
		return t.fetch(ctx, log, after.Sequence, lacking)
	})
	if err != nil {
		return nil, err
	}
	if page.follows.EventID == uuid.Nil || !agree(after.EventID, page.follows.EventID) {
		return nil, confirmFork(ctx, log, after)
	}
	return page.records, nil
}

func (t *Tail) fetch(ctx context.Context, log store.Log, after int64, limit int) (run, error) {
	id, records, err := log.Records(ctx, after, limit)
	page := run{follows: desk.Position{Sequence: after, EventID: id}, records: records}
	if err == nil {
		t.Publish(page.follows, records)
	}
	return page, orForked(err)
}

// orForked marks a position that has been pruned as lost, which is all that most readers need to know.
func orForked(err error) error {
	if desk.HasCode(err, desk.CodePruned) {
		return fmt.Errorf("%w: %w", ErrForked, err)
	}
	return err
}

func (t *Tail) knownFloor() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.floor
}

// confirmFork asks again, as a shared query may have begun before the position was committed.
func confirmFork(ctx context.Context, log store.Log, at desk.Position) error {
	status, err := log.Status(ctx, at)
	if err == nil && at.Sequence < status.Floor {
		return orForked(desk.Pruned(at.Sequence, status.Floor))
	}
	if err != nil || status.Holds || at.EventID == uuid.Nil && at.Sequence <= status.Head.Sequence {
		return err
	}
	return ErrForked
}

func agree(claimed, actual uuid.UUID) bool { return claimed == uuid.Nil || claimed == actual }
