package main

import (
	"context"
	"errors"
	"fmt"

	"allot/tests/internal/stack"
)

// alternating is spread over two nodes. Each client goes to one and the other by turns, so a node never finds a row as it left it.
func (s *system) alternating(ctx context.Context, clients int) ([]actor, error) {
	actors, err := s.spread(ctx, clients)
	return actorsOf(clients, func(i int) actor {
		turn := i
		return func(w *wire) error {
			if turn++; turn%2 == 0 {
				w = w.second
			}
			return actors[i](w)
		}
	}), err
}

// racing is pairs of clients who share an assignee, and each keep to another node. So the nodes' batches conflict.
func (s *system) racing(ctx context.Context, clients int) ([]actor, error) {
	c, err := s.cast(ctx, (clients+1)/2, clients, func() {})
	return actorsOf(clients, func(i int) actor {
		ticket, body := c.ticket(i), ifRoom(c.assignee(i/2))
		act := assignAndRelease(func(int) (string, string) { return ticket, body })
		if i%2 == 0 {
			return act
		}
		return func(w *wire) error { return act(w.second) }
	}), err
}

func (b *bench) nodes(ctx context.Context) error {
	return b.onOwnStack(ctx, stack.Options{Nodes: 2}, func(s *system) error {
		byTurns, badTurns := s.alternating(ctx, b.Clients)
		atOnce, badRace := s.racing(ctx, b.Clients)
		if err := errors.Join(badTurns, badRace, s.keepRouterBusy(ctx)); err != nil {
			return err
		}
		title := fmt.Sprintf("Assign and release over two nodes that change the same assignees, clients: %d", b.Clients)
		return b.againstBareSQL(ctx, title, 1.8, way{"By turns", thenSettle(s.closedLoop(byTurns), s)}, way{"At once", thenSettle(s.closedLoop(atOnce), s)})
	})
}
