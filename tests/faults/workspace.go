package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
)

const (
	defaultWorkspace = "default"
	scrapeEvery      = time.Second
)

// habit is how a workspace is used.
type habit int

const (
	// busy has clients at work throughout, and is where the faults aim.
	busy habit = iota
	// napping falls asleep between bursts of work, with its streams open.
	napping
	// vanishing does too, but is sent no request meanwhile, so that the nodes also retire it.
	vanishing
)

// workspace is one life of one workspace, with clients and observers of its own. All use the same ids and idempotency keys.
type workspace struct {
	*harness
	judge.Tenant
	habit  habit
	groups int
	// number is its workspace_id in Postgres, and secret that of a key of its own.
	number int
	secret string
	family atomic.Pointer[string]

	forgetter
	follower  follower
	feeds     []*judge.Feed
	cellCount atomic.Uint64
	naps      atomic.Int64
	// leaving has its clients stop, and away keeps its observers from sending anything.
	leaving, away atomic.Bool
	// observed ends when its observers are to stop.
	observed                  context.Context
	endObserving              context.CancelFunc
	clients, cells, observers sync.WaitGroup
}

// openWorkspaces deals the groups of clients among the busy ones, each of which gets one at least.
func (h *harness) openWorkspaces() error {
	for i := range h.Workspaces {
		id := "busy-" + strconv.Itoa(i)
		if i == 0 {
			id = defaultWorkspace
		}
		if err := h.openWorkspace(id, busy, max(1, (h.Clients/clientsPerCell+i)/h.Workspaces)); err != nil {
			return err
		}
	}
	if h.Bulk > 0 {
		if err := h.openWorkspace(bulkWorkspace, busy, h.Bulk); err != nil {
			return err
		}
	}
	return cmp.Or(h.openWorkspace("napping", napping, 1), h.openWorkspace("vanishing", vanishing, 1))
}

// openWorkspace makes a workspace, and returns with its clients at work.
func (h *harness) openWorkspace(id string, habit habit, groups int) error {
	w := &workspace{harness: h, Tenant: judge.NewTenant(id, h.tally.workspaces.Add(1)), habit: habit, groups: groups}
	w.follower.journal = judge.NewJournal()
	w.observed, w.endObserving = context.WithCancel(h.ctx)
	h.workspaces = append(h.workspaces, w)
	if err := w.create(); err != nil {
		return fmt.Errorf("make the workspace %s: %w", id, err)
	}
	w.observers.Go(w.follow)
	w.observers.Go(w.watchMetrics)
	for range groups {
		w.clients.Go(w.work)
	}
	return nil
}

func (w *workspace) create() error {
	if w.ID != defaultWorkspace {
		if _, err := w.nodes[0].Client.CreateWorkspace(w.ctx, client.Workspace{ID: w.ID, Name: w.Mark}); err != nil {
			return err
		}
	}
	key, err := w.admin(0).CreateKey(w.ctx, client.Key{Name: w.Mark, Role: "admin"})
	if err != nil {
		return err
	}
	w.secret = key.Secret
	if err := w.db.QueryRowContext(w.ctx, `SELECT id FROM allot_workspaces WHERE slug = $1`, w.ID).Scan(&w.number); err != nil {
		return err
	}
	return cmp.Or(w.findKeyFamily(), w.startFeeds())
}

// admin reaches the workspace through a node with the deployment's key, and own with the workspace's.
func (w *workspace) admin(node int) *client.Client { return w.nodes[node].Client.In(w.ID) }
func (w *workspace) own(node int) *client.Client   { return w.nodes[node].Client.WithKey(w.secret) }

// dismissClients returns once they have stopped, and all of their cells have been judged.
func (w *workspace) dismissClients() {
	w.leaving.Store(true)
	w.clients.Wait()
	w.cells.Wait()
}

func (w *workspace) dismissObservers() {
	w.endObserving()
	w.observers.Wait()
}

// observe rests for a time, and then for as long as the workspace is away. It is false once the observers are to stop.
func (w *workspace) observe(pause time.Duration) bool {
	for ; ; pause = pollEvery {
		select {
		case <-w.observed.Done():
			return false
		case <-time.After(pause):
		}
		if !w.away.Load() {
			return true
		}
	}
}

func (w *workspace) watchMetrics() {
	for w.observe(scrapeEvery) {
		if text, err := w.scrape(w.balancer.pick()); err == nil {
			w.verdict.Scraped(w.Tenant, text)
		}
	}
}

func (w *workspace) scrape(node int) ([]byte, error) {
	raw, err := w.own(node).WithTimeout(clientTimeout).Do(w.ctx, http.MethodGet, "/metrics", nil)
	return raw.Body, cmp.Or(err, unless(raw.HTTPStatus == http.StatusOK, "/metrics was answered %d", raw.HTTPStatus))
}
