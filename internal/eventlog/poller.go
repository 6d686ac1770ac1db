package eventlog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/store"
)

// Other nodes' commits are found by polling: NOTIFY would take a cluster-wide lock in every commit.
const (
	// A log is busy for this long after it has moved.
	busyFor = 10 * time.Second
	// The time between polls grows with the number of logs that are asked about, so that their cost doesn't.
	busyPoll, busyPollPerLog, longestBusyPoll = 10 * time.Millisecond, 500 * time.Microsecond, 100 * time.Millisecond
	idlePoll, idlePollPerLog, longestIdlePoll = 40 * time.Millisecond, time.Millisecond, 500 * time.Millisecond
	// signalPoll is the longest that a log goes unpolled because this node's own commits keep telling its head.
	signalPoll = 100 * time.Millisecond
	// peersFor is how long after it has moved a log counts among Tail.Peers.
	peersFor = time.Second

	retryPause   = 200 * time.Millisecond
	failurePause = 5 * time.Millisecond
)

// Poller keeps all of a node's tails at the heads of their logs, with one query for all.
type Poller struct {
	store *store.Store
	busy  atomic.Int64

	mu    sync.Mutex
	tails map[*Tail]*polling
}

type polling struct {
	askedAt time.Time
	// apart means that it is asked about alone until that succeeds. On Citus, one
	// workspace whose worker is down would otherwise fail the query for all.
	apart bool
}

// NewPoller returns a Poller with no tails. They move only with this node's commits until it is Run.
func NewPoller(s *store.Store) *Poller { return &Poller{store: s, tails: map[*Tail]*polling{}} }

// Open returns a Tail at the head of a workspace's log. It must be closed.
func (p *Poller) Open(ctx context.Context, workspace store.WorkspaceID) (*Tail, error) {
	log := p.store.Workspace(workspace).Log()
	status, err := log.Status(ctx, desk.Position{})
	if err != nil {
		return nil, err
	}
	t := &Tail{
		workspace: workspace, poller: p, log: log, public: log.ForRequests(), recent: windowAt(status.Head),
		head: status.Head, moved: make(chan struct{}), signal: status.Signal, signalled: make(chan struct{}),
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tails[t] = &polling{askedAt: time.Now()}
	return t, nil
}

// Close stops polling for the tail.
func (t *Tail) Close() {
	t.poller.mu.Lock()
	defer t.poller.mu.Unlock()
	delete(t.poller.tails, t)
}

// Run polls until ctx is done. Readers report an outage for themselves.
func (p *Poller) Run(ctx context.Context) {
	var retrying sync.WaitGroup
	defer retrying.Wait()
	retrying.Go(func() {
		for cadence.Sleep(ctx, retryPause) {
			p.retry(ctx)
		}
	})
	for cadence.Sleep(ctx, busyPoll) {
		if due := p.due(time.Now()); p.poll(ctx, due) != nil {
			p.setApart(true, due...)
		}
	}
}

func (p *Poller) due(now time.Time) (due []*Tail) {
	p.mu.Lock()
	defer p.mu.Unlock()
	busyEvery := min(longestBusyPoll, max(busyPoll, time.Duration(p.busy.Load())*busyPollPerLog))
	idleEvery := min(longestIdlePoll, max(idlePoll, time.Duration(len(p.tails))*idlePollPerLog))
	// Polls fall on whole multiples of their interval, so that logs of one kind are asked about together.
	passed := func(since time.Time, every time.Duration) bool { return since.Before(now.Truncate(every)) }
	peers := 0
	for t, state := range p.tails {
		quiet, every := t.quietFor(now), idleEvery
		switch {
		case quiet < busyEvery:
			every = signalPoll // The head has just been learnt, most likely from a commit.
		case quiet < busyFor:
			every = busyEvery
		}
		if quiet < peersFor {
			peers++
		}
		if !state.apart && passed(state.askedAt, every) {
			state.askedAt, due = now, append(due, t)
		}
	}
	p.busy.Store(int64(peers))
	return due
}

// quietFor also lets go of the records of a log that has gone quiet.
func (t *Tail) quietFor(now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	quiet := now.Sub(t.movedAt)
	if quiet > peersFor && t.recent.bytes > minWindowBytes {
		t.recent = windowAt(t.head)
	}
	return quiet
}

func (p *Poller) poll(ctx context.Context, tails []*Tail) error {
	if len(tails) < 2 {
		for _, t := range tails {
			if _, err := t.Refresh(ctx); err != nil {
				return err
			}
		}
		return nil
	}
	ids, known := make([]store.WorkspaceID, len(tails)), make([]desk.Position, len(tails))
	for i, t := range tails {
		ids[i] = t.workspace
		known[i], _ = t.Head()
	}
	heads, err := p.store.Heads(ctx, ids)
	if err != nil {
		return err
	}
	until := time.Now().Add(publishWait)
	for _, t := range tails {
		t.awaitPublish(heads[t.workspace].Sequence, until)
	}
	for i, t := range tails {
		if head, exists := heads[t.workspace]; !exists || !t.learn(head, known[i]) {
			p.setApart(true, t)
		}
	}
	return nil
}

// learn takes a head that was read when the tail was at known. It is false if the log has gone back, which Refresh deals with.
func (t *Tail) learn(head store.Head, known desk.Position) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hear(head.Signal, head.Sequence); head.Sequence > t.head.Sequence {
		// Nothing here shows that the new head is from the same history as the records in the window.
		t.recent = noWindow
		t.move(head.Position)
	}
	return head.Sequence > known.Sequence || head.Position == known
}

func (p *Poller) setApart(apart bool, tails ...*Tail) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range tails {
		if state := p.tails[t]; state != nil {
			state.apart = apart
		}
	}
}

// retry asks about each tail that has been set apart.
func (p *Poller) retry(ctx context.Context) {
	var apart []*Tail
	p.mu.Lock()
	for t, state := range p.tails {
		if state.apart {
			apart = append(apart, t)
		}
	}
	p.mu.Unlock()
	for _, t := range apart {
		if _, err := t.Refresh(ctx); err == nil {
			p.setApart(false, t)
		} else if !cadence.Sleep(ctx, failurePause) {
			return
		}
	}
}
