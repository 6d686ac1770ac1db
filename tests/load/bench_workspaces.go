package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
)

const (
	busyWorkspaces = 64
	// A quiet workspace sends quietRate commands a second, over quietClients connections.
	quietRate, quietClients = 100, 16
)

// newWorkspace returns the system as a key of a new workspace sees it.
func (s *system) newWorkspace(ctx context.Context, id string) (*system, error) {
	if _, err := s.api.CreateWorkspace(ctx, client.Workspace{ID: id}); err != nil {
		return nil, err
	}
	key, err := s.api.In(id).CreateKey(ctx, client.Key{Name: "bench", Role: "admin"})
	return &system{addrs: s.addrs, key: key.Secret, stack: s.stack, api: s.api.WithKey(key.Secret)}, err
}

// spreadOver deals clients out evenly among new workspaces, each of which keeps its router busy.
func (s *system) spreadOver(ctx context.Context, prefix string, workspaces, clients int) (desks []*system, all []actor, err error) {
	for i := range workspaces {
		desk, err := s.newWorkspace(ctx, prefix+strconv.Itoa(i))
		if err != nil {
			return nil, nil, err
		}
		actors, err := desk.spread(ctx, (clients+i)/workspaces)
		if err = errors.Join(err, desk.keepRouterBusy(ctx)); err != nil {
			return nil, nil, err
		}
		desks = append(desks, desk)
		for _, act := range actors {
			all = append(all, func(w *wire) error {
				w.key = desk.key
				return act(w)
			})
		}
	}
	return desks, all, nil
}

func (b *bench) workspaces(ctx context.Context) error {
	many := min(busyWorkspaces, b.Clients)
	var contenders []contender
	for _, count := range []int{1, many} {
		desks, actors, err := b.allot.spreadOver(ctx, fmt.Sprintf("of-%d-", count), count, b.Clients)
		if err != nil {
			return err
		}
		contenders = append(contenders, thenSettle(b.allot.closedLoop(actors), desks...))
	}
	title := fmt.Sprintf("Assign and release over workspaces, clients: %d", b.Clients)
	f, err := b.alternate(ctx, title, b.Round, contenders...)
	if err != nil {
		return err
	}
	b.screen.section(title, f[0].row("In one workspace"), f[1].row(fmt.Sprintf("Over %d workspaces", many)))
	b.screen.section("Workspaces", atLeast("Many, against one", f[1].rate/f[0].rate, 0.7))
	return nil
}

// fairness times a quiet workspace alone, and while another is offered half as much again as the peak.
func (b *bench) fairness(ctx context.Context) error {
	if err := b.findPeak(ctx); err != nil {
		return err
	}
	noisy, flood, err := b.allot.spreadOver(ctx, "noisy-", 1, floodFactor*b.Clients)
	if err != nil {
		return err
	}
	_, quiet, err := b.allot.spreadOver(ctx, "quiet-", 1, quietClients)
	if err != nil {
		return err
	}
	var (
		flooded offered
		refused int
	)
	alone := func(ctx context.Context, length time.Duration) (figure, error) {
		round, err := b.allot.openLoop(ctx, quiet, quietRate, length)
		refused += round.refusals
		return round.accepted, err
	}
	beside := func(ctx context.Context, length time.Duration) (f figure, err error) {
		var flooding errgroup.Group
		flooding.Go(func() (err error) {
			flooded, err = b.allot.openLoop(ctx, flood, 1.5*b.peak, length)
			return err
		})
		f, err = alone(ctx, length)
		return f, errors.Join(err, flooding.Wait())
	}
	f, err := b.alternate(ctx, "A quiet workspace beside an overloaded one", b.Round*3/2, alone, thenSettle(beside, noisy...))
	if err != nil {
		return err
	}
	b.screen.section(fmt.Sprintf("A quiet workspace, and one offered 1.5 times the peak over %s connections", number(len(flood))),
		f[0].row("Quiet, alone"), f[1].row("Quiet, beside the flood"),
		flooded.accepted.row("The last flood, accepted"), flooded.refused.row("The last flood, refused"))
	b.screen.section("Fairness", under("The quiet workspace's p99", f[1].p99, 100*time.Millisecond), none("Its commands refused", refused))
	return nil
}
