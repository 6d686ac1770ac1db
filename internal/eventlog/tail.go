// Package eventlog is a node's one reader of the log. The replicator, the
// router, streams and webhooks all follow the log through it.
package eventlog

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/singleflight"

	"allot/internal/desk"
	"allot/internal/pace"
	"allot/internal/store"
)

const (
	// PageSize is the most records that one Read returns.
	PageSize = 1000

	// Other nodes' commits are found by polling: NOTIFY would take a
	// cluster-wide lock in every commit.
	busyPoll = 10 * time.Millisecond
	idlePoll = 40 * time.Millisecond
	busyFor  = 10 * time.Second

	maxFetches = 3

	// The log is crowded once it has grown by crowdSize records at a time, crowdRuns times running.
	crowdSize = 32
	crowdRuns = 10
)

// ErrForked means that the log doesn't hold a position: Postgres was restored to before it.
var ErrForked = errors.New("the log no longer holds this position")

// Tail knows the head of the log and its most recent records.
type Tail struct {
	log      store.Log
	fetches  singleflight.Group
	fetching chan struct{}

	mu      sync.Mutex
	head    desk.Position
	moved   chan struct{}
	movedAt time.Time
	recent  window
	crowds  int
}

// New returns a Tail at the head of the log. Run keeps it there.
func New(ctx context.Context, log store.Log) (*Tail, error) {
	status, err := log.Status(ctx, desk.Position{})
	return &Tail{
		log: log, fetching: make(chan struct{}, maxFetches),
		head: status.Head, moved: make(chan struct{}), recent: window{follows: status.Head},
	}, err
}

// Run polls the head until ctx is done. Readers report an outage for themselves.
func (t *Tail) Run(ctx context.Context) {
	for ctx.Err() == nil {
		t.mu.Lock()
		interval, moved := idlePoll, t.moved
		if time.Since(t.movedAt) < busyFor {
			interval = busyPoll
		}
		t.mu.Unlock()
		if !pace.Wait(ctx, interval, moved) {
			return
		}
		select {
		case <-moved:
			continue // The head has just been learnt, most likely from a commit.
		default:
		}
		if _, err := t.Refresh(ctx); err != nil {
			pace.Sleep(ctx, 5*idlePoll)
		}
	}
}

// Refresh asks Postgres for the head.
func (t *Tail) Refresh(ctx context.Context) (desk.Position, error) {
	known, _ := t.Head()
	status, err := t.log.Status(ctx, known)
	if err != nil {
		return desk.Position{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !status.Holds {
		t.recent = window{follows: status.Head}
	}
	if !status.Holds || status.Head.Sequence > t.head.Sequence {
		t.move(status.Head)
	}
	return status.Head, nil
}

// Head returns the newest position known, and a channel that closes when that changes.
func (t *Tail) Head() (desk.Position, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.head, t.moved
}

// Crowded reports whether commands are coming about as fast as they can be committed.
func (t *Tail) Crowded() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.crowds >= crowdRuns
}

func (t *Tail) move(head desk.Position) {
	if t.crowds++; head.Sequence-t.head.Sequence < crowdSize {
		t.crowds = 0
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
	if last.Sequence == follows.Sequence+int64(len(records)) {
		t.recent.add(follows, records)
	}
	if last.Sequence > t.head.Sequence {
		t.move(last)
	}
}

// Read returns the next records after a position, with no gap, or none at the
// head as last known. A position without an EventID is taken on trust.
// The caller must not change the slice.
func (t *Tail) Read(ctx context.Context, after desk.Position) ([]*desk.Record, error) {
	t.mu.Lock()
	records, held := t.recent.after(after)
	atHead := after.Sequence == t.head.Sequence && agree(after.EventID, t.head.EventID)
	t.mu.Unlock()
	if held && len(records) > 0 || atHead {
		return records[:min(len(records), PageSize)], nil
	}
	// Readers that keep up all arrive here with the same position, and share one query.
	result := t.fetches.DoChan(strconv.FormatInt(after.Sequence, 10), func() (any, error) {
		return t.fetch(context.WithoutCancel(ctx), after.Sequence)
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-result:
		if result.Err != nil {
			return nil, result.Err
		}
		page := result.Val.(window)
		if page.follows.EventID == uuid.Nil || !agree(after.EventID, page.follows.EventID) {
			return nil, t.confirmFork(ctx, after)
		}
		return page.records, nil
	}
}

func (t *Tail) fetch(ctx context.Context, after int64) (window, error) {
	t.fetching <- struct{}{}
	defer func() { <-t.fetching }()
	id, records, err := t.log.Records(ctx, after, PageSize)
	page := window{follows: desk.Position{Sequence: after, EventID: id}, records: records}
	if err == nil {
		t.Publish(page.follows, records)
	}
	return page, err
}

// confirmFork asks again, as a shared query may have begun before the position was committed.
func (t *Tail) confirmFork(ctx context.Context, at desk.Position) error {
	status, err := t.log.Status(ctx, at)
	if err != nil || status.Holds || at.EventID == uuid.Nil && at.Sequence <= status.Head.Sequence {
		return err
	}
	return ErrForked
}

func agree(claimed, actual uuid.UUID) bool { return claimed == uuid.Nil || claimed == actual }
