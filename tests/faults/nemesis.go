package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"allot/tests/faults/judge"
	"allot/tests/internal/model"
)

const (
	// maxMisses is how often it may miss its moment, which under heavy contention some do every other time.
	maxMisses = 20
	// springWithin is how long a trap waits for its message.
	springWithin = 10 * time.Second
)

var (
	errMissed = errors.New("the fault missed its moment")
	errLate   = errors.New("a time limit was exceeded")
)

// lanes are what a fault needs to itself. Faults with no lane in common overlap.
type lanes uint8

const (
	// nodeLane covers the node processes, Postgres and the links to it.
	nodeLane lanes = 1 << iota
	// redisLane covers Redis and the replicator's progress.
	redisLane
	alone = nodeLane | redisLane
)

// fault breaks something, checks what is promised of that, and leaves the cluster whole.
type fault struct {
	name   string
	lanes  lanes
	inject func(*trial) error
}

var faults = append([]fault{
	{"kill-node", nodeLane, (*trial).killNode},
	{"kill-all-nodes", alone, (*trial).killAllNodes},
	{"kill-replicator", alone, (*trial).killReplicator},
	{"freeze-replicator", alone, (*trial).freezeReplicator},
	{"freeze-lock-holder", nodeLane, (*trial).freezeLockHolder},
	{"kill-in-migration", nodeLane, (*trial).killInMigration},
	{"kill-in-rebuild", alone, (*trial).killInRebuild},
	{"kill-in-job", alone, (*trial).killInJob},
	{"recreate-workspace", alone, (*trial).recreateWorkspace},
	{"crash-postgres", nodeLane, (*trial).crashPostgres},
	{"open-transaction", nodeLane, (*trial).openTransaction},
	{"restore-postgres", alone, (*trial).restorePostgres},
	{"lose-commit-reply", nodeLane, (*trial).loseCommitReply},
	{"slow-commit", nodeLane, (*trial).slowCommit},
	{"late-commit", nodeLane, (*trial).lateCommit},
	{"silence-postgres", nodeLane, (*trial).silencePostgres},
	{"silence-redis", alone, (*trial).silenceRedis},
	{"repeat-events", redisLane, (*trial).repeatEvents},
	{"two-replicators", alone, (*trial).twoReplicators},
	{"flush-redis", redisLane, (*trial).flushRedis},
	{"flush-mid-step", redisLane, (*trial).flushMidStep},
	{"flush-scripts", redisLane, (*trial).flushScripts},
	{"old-snapshot", redisLane, (*trial).oldSnapshot},
	{"unerased-snapshot", redisLane, (*trial).unerasedSnapshot},
	{"half-erased-snapshot", alone, (*trial).halfErasedSnapshot},
	{"evict-index", redisLane, (*trial).evictIndex},
	{"evict-keys", redisLane, (*trial).evictKeys},
	{"wrong-type", redisLane, (*trial).wrongType},
	{"newer-format", alone, (*trial).newerFormat},
}, diskFaults()...)

func faultNames() (names []string) {
	for _, f := range faults {
		names = append(names, f.name)
	}
	return names
}

// promise is a time limit that the service keeps during a fault.
type promise struct {
	what  string
	limit time.Duration
}

var (
	takeover      = promise{"Another replicator takes over", 5 * time.Second}
	unblocked     = promise{"A command passes a frozen node", 2 * time.Second}
	commandEnds   = promise{"A command on a silent link ends", 13 * time.Second}
	queryEnds     = promise{"A query on a silent link ends", 4 * time.Second}
	poolRecovers  = promise{"The pools recover", 5 * time.Second}
	ownerStandsIn = promise{"Postgres answers for a silent Redis", 2 * time.Second}
	promises      = []promise{takeover, unblocked, commandEnds, queryEnds, poolRecovers, ownerStandsIn}
)

// nemesis is the state of the faults.
type nemesis struct {
	mu       sync.Mutex
	present  []<-chan struct{}
	injected map[string]int
	timings  map[promise][]time.Duration
	// disturbances are the faults of the node lane, with no end while they last.
	disturbances, outages []judge.Window
}

// windows has a fault that is in force end now.
func (n *nemesis) windows() (faults, outages []judge.Window) {
	n.mu.Lock()
	defer n.mu.Unlock()
	faults = slices.Clone(n.disturbances)
	for i := range faults {
		faults[i].To = cmp.Or(faults[i].To, time.Now())
	}
	return faults, slices.Clone(n.outages)
}

// disturb runs a fault, and notes its window if it can delay a deadline. Those of Redis can't.
func (t *trial) disturb(f fault) error {
	if n := &t.nemesis; f.lanes&nodeLane != 0 {
		n.mu.Lock()
		own := len(n.disturbances)
		n.disturbances = append(n.disturbances, judge.Window{From: time.Now()})
		n.mu.Unlock()
		defer func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.disturbances[own].To = time.Now()
		}()
	}
	return f.inject(t)
}

// stayDown lets an outage outlast every presence timeout, so that everyone would be absent at its end.
func (t *trial) stayDown() {
	from := time.Now()
	t.rest(presenceTimeout * time.Second)
	t.nemesis.mu.Lock()
	defer t.nemesis.mu.Unlock()
	t.nemesis.outages = append(t.nemesis.outages, judge.Window{From: from, To: time.Now()})
}

// awaitPresentFaults returns once those in force now have ended.
func (n *nemesis) awaitPresentFaults() {
	n.mu.Lock()
	present := n.present
	n.mu.Unlock()
	for _, over := range present {
		<-over
	}
}

// begin notes a fault as being in force.
func (n *nemesis) begin() (end func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	over := make(chan struct{})
	n.present = append(slices.Clip(n.present), over)
	return sync.OnceFunc(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.present = slices.DeleteFunc(slices.Clone(n.present), func(c <-chan struct{}) bool { return c == over })
		close(over)
	})
}

// trial is one injection of a fault. It aims at one busy workspace, and the others take whatever reaches them.
type trial struct {
	*workspace
	dice *rand.Rand
	// probes records the trial's own requests, which are judged like any client's.
	probes *cell
	// release closes probes, and declares that the fault holds no request back. It may be called early.
	release func()
}

// inject runs one fault, and notes whether the service recovered.
func (h *harness) inject(f fault, dice *rand.Rand) (err error) {
	for late, misses := 0, 0; late < judge.MaxLate && misses < maxMisses; {
		aim := oneOf(dice, h.busyWorkspaces()...)
		probes, end := aim.openCell(), h.nemesis.begin()
		if probes == nil {
			end()
			return h.ctx.Err()
		}
		t := &trial{aim, dice, probes, sync.OnceFunc(func() { end(); probes.close() })}
		began := time.Now()
		err = t.disturb(f)
		t.release()
		if err == nil {
			h.say("  %s in %s, over in %v", f.name, aim.ID, time.Since(began).Round(10*time.Millisecond))
			break
		}
		h.say("  %s in %s: %v", f.name, aim.ID, err)
		if errors.Is(err, errLate) {
			late++
		} else if errors.Is(err, errMissed) {
			misses++
		} else {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", f.name, err)
	}
	if h.ctx.Err() == nil {
		h.verdict.Note(model.Recovery, err)
	}
	h.nemesis.mu.Lock()
	defer h.nemesis.mu.Unlock()
	h.nemesis.injected[f.name]++
	h.tally.faults.Add(1)
	return err
}

// within records how long something took, and is errLate if that breaks the promise.
func (t *trial) within(p promise, took time.Duration) error {
	t.nemesis.mu.Lock()
	defer t.nemesis.mu.Unlock()
	t.nemesis.timings[p] = append(t.nemesis.timings[p], took)
	return unless(took <= p.limit, "%w: %q took %v, not %v", errLate, p.what, took.Round(time.Millisecond), p.limit)
}

// spring waits for a trap.
func (t *trial) spring(sprung <-chan int) (node int, err error) {
	select {
	case node = <-sprung:
		return node, nil
	case <-t.ctx.Done():
		return 0, t.ctx.Err()
	case <-time.After(springWithin):
		return 0, errMissed
	}
}
