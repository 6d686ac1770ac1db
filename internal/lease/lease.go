// Package lease shares the workspaces' background work among the nodes.
//
// A frozen node can outlive its lease unawares, so a lease only saves work:
// all that runs under one must stay correct while two run at once.
package lease

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"allot/internal/store"
)

const (
	// Term plus interval is the longest that a dead node's work goes undone.
	Term     = 3 * time.Second
	interval = 400 * time.Millisecond
	// Ahead is how long before its next deadline a sleeping workspace is given a node.
	Ahead = 2 * time.Second
	// maxTaken bounds the workspaces that a node starts on at one check-in.
	maxTaken = 256
	// shedAfter check-ins in a row with more than its share, a node gives the rest up.
	shedAfter = 5
)

// Keeper holds one node's share of the leases.
type Keeper struct {
	Store *store.Store
	Log   *slog.Logger
	// Attend does a workspace's background work until ctx is done, or the workspace has gone to sleep.
	Attend func(ctx context.Context, workspace store.WorkspaceID)
	// Identified is told the database's identity at each check-in.
	Identified func(string)

	outdated atomic.Bool
	checked  atomic.Pointer[checked]
}

// checked is the last check-in that succeeded.
type checked struct{ at, servingSince time.Time }

// ServingSince returns the end of the deployment's last outage, on Postgres's clock. It is false while this node may be in one.
func (k *Keeper) ServingSince() (time.Time, bool) {
	if last := k.checked.Load(); last != nil && time.Since(last.at) < store.Gap {
		return last.servingSince, true
	}
	return time.Time{}, false
}

// Outdated returns store.ErrOutdated while the database has a newer format than this node.
func (k *Keeper) Outdated() error {
	if k.outdated.Load() {
		return store.ErrOutdated
	}
	return nil
}

// holding is the state of one Run.
type holding struct {
	*Keeper
	node    uuid.UUID
	held    map[store.WorkspaceID]*work
	running sync.WaitGroup
	// term is the parent of all work. lapse ends it, unless a check-in has put that off.
	term      context.Context
	lapse     *time.Timer
	overShare int
}

type work struct {
	stop context.CancelFunc
	done atomic.Bool
	// shed means that the lease is to be dropped once the work has stopped.
	shed bool
}

// Run checks in until ctx is done, and then gives up every lease.
func (k *Keeper) Run(ctx context.Context) {
	h := &holding{Keeper: k, node: uuid.New(), held: map[store.WorkspaceID]*work{}}
	defer h.leave(ctx)
	tick := time.NewTicker(interval)
	defer tick.Stop()
	// A call that fails is made again at the next check-in, and the leases lapse if that goes on.
	for _ = h.checkIn(ctx); ctx.Err() == nil; {
		select {
		case <-tick.C:
			_ = h.checkIn(ctx)
		case workspace := <-k.Store.Woken():
			_ = h.takeWoken(ctx, workspace)
		case <-ctx.Done():
		}
	}
}

func (h *holding) leave(ctx context.Context) {
	for _, w := range h.held {
		w.stop()
	}
	h.running.Wait()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = h.Store.CheckOut(leaving, h.node) // Failing that, the leases lapse.
}

func (h *holding) checkIn(ctx context.Context) error {
	identity, err := h.Store.Identity(ctx)
	if errors.Is(err, store.ErrOutdated) && !h.outdated.Swap(true) {
		h.Log.Error("this node serves no more", "because", err)
		h.leave(ctx)
	}
	if err != nil {
		return err
	}
	h.outdated.Store(false)
	h.Identified(identity)
	if err := h.reap(ctx); err != nil {
		return err
	}
	asked := time.Now()
	roster, err := h.Store.CheckIn(ctx, h.node, Term, Ahead)
	if err != nil {
		return err
	}
	h.checked.Store(&checked{asked, roster.ServingSince})
	h.renew(ctx, asked)
	for workspace, w := range h.held {
		if _, ours := slices.BinarySearch(roster.Held, workspace); !ours {
			w.stop()
		}
	}
	h.start(roster.Held)
	return h.balance(ctx, roster)
}

// renew counts from before the request, so work stops before Postgres lets another node in.
func (h *holding) renew(ctx context.Context, asked time.Time) {
	left := time.Until(asked.Add(Term))
	if h.lapse != nil && h.lapse.Stop() {
		h.lapse.Reset(left)
		return
	}
	term, end := context.WithCancel(ctx)
	h.term, h.lapse = term, time.AfterFunc(left, end)
}

// reap forgets work that has stopped.
func (h *holding) reap(ctx context.Context) error {
	var shed []store.WorkspaceID
	for workspace, w := range h.held {
		if !w.done.Load() {
			continue
		}
		if delete(h.held, workspace); w.shed {
			shed = append(shed, workspace)
		}
	}
	if len(shed) == 0 {
		return nil
	}
	return h.Store.DropLeases(ctx, h.node, shed)
}

// balance moves toward an even share. The default workspace is first in the roster, so it is never shed.
func (h *holding) balance(ctx context.Context, roster store.Roster) error {
	share := (roster.Awake + roster.Nodes - 1) / roster.Nodes
	if room := share - len(roster.Held); room >= 0 {
		h.overShare = 0
		return h.take(ctx, roster.Free[:min(len(roster.Free), room, maxTaken)])
	}
	if h.overShare++; h.overShare >= shedAfter {
		for _, workspace := range roster.Held[share:] {
			h.held[workspace].shed = true
			h.held[workspace].stop()
		}
	}
	return nil
}

// takeWoken starts on workspaces that this node has woken, whatever its share, so that they needn't wait for a check-in.
func (h *holding) takeWoken(ctx context.Context, first store.WorkspaceID) error {
	woken := []store.WorkspaceID{first}
	for len(h.Store.Woken()) > 0 {
		woken = append(woken, <-h.Store.Woken())
	}
	if h.term == nil || h.term.Err() != nil || h.outdated.Load() {
		return nil
	}
	if err := h.reap(ctx); err != nil {
		return err
	}
	return h.take(ctx, slices.DeleteFunc(woken, func(workspace store.WorkspaceID) bool { return h.held[workspace] != nil }))
}

func (h *holding) take(ctx context.Context, workspaces []store.WorkspaceID) error {
	if len(workspaces) == 0 {
		return nil
	}
	taken, err := h.Store.TakeLeases(ctx, h.node, workspaces)
	h.start(taken)
	return err
}

func (h *holding) start(workspaces []store.WorkspaceID) {
	for _, workspace := range workspaces {
		if h.held[workspace] != nil {
			continue
		}
		ctx, stop := context.WithCancel(h.term)
		w := &work{stop: stop}
		h.held[workspace] = w
		h.running.Go(func() {
			defer w.done.Store(true)
			defer stop()
			h.Attend(ctx, workspace)
		})
	}
}
