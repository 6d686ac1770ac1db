package main

import (
	"context"
	"errors"
	"fmt"

	"allot/tests/internal/stack"
)

// onOwnStack runs work on a new deployment, which no other part has left anything in.
func (b *bench) onOwnStack(ctx context.Context, options stack.Options, work func(*system) error) error {
	s, err := b.startStack(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(work(allotOf(s)), s.Stop())
}

// onEachBuild runs work on a new deployment of the checkout, and then on one of --against.
func (b *bench) onEachBuild(ctx context.Context, work func(s *system, build string) error) error {
	err := b.onOwnStack(ctx, stack.Options{}, func(s *system) error { return work(s, "") })
	if err != nil || b.Against == "" {
		return err
	}
	return b.onOwnStack(ctx, stack.Options{Binary: b.Against}, func(s *system) error { return work(s, ", on the other build") })
}

// release measures the checkout and --against by turns. Both start empty and are given the same work.
func (b *bench) release(ctx context.Context) error {
	if b.Against == "" {
		b.screen.section("Against another build", row{"Skipped: name its binary with --against"})
		return nil
	}
	return b.onOwnStack(ctx, stack.Options{}, func(ours *system) error {
		return b.onOwnStack(ctx, stack.Options{Binary: b.Against}, func(theirs *system) error {
			if err := errors.Join(ours.keepRouterBusy(ctx), theirs.keepRouterBusy(ctx)); err != nil {
				return err
			}
			return b.compareBuilds(ctx, ours, theirs)
		})
	})
}

func (b *bench) compareBuilds(ctx context.Context, ours, theirs *system) error {
	var ratios []row
	for _, c := range []struct {
		name    string
		work    workload
		clients int
	}{
		{"Commands spread out", (*system).spread, b.Clients},
		{"Commands of one client", (*system).spread, 1},
		{"Commands on one assignee", (*system).crowded, b.Clients},
		{"Reads", (*system).reading, b.Clients / 4},
	} {
		var contenders []contender
		for _, s := range []*system{ours, theirs} {
			actors, err := c.work(s, ctx, c.clients)
			if err != nil {
				return err
			}
			contenders = append(contenders, thenSettle(s.closedLoop(actors), s))
		}
		title := fmt.Sprintf("%s, clients: %d", c.name, c.clients)
		f, err := b.alternate(ctx, title, b.Round, contenders...)
		if err != nil {
			return err
		}
		b.screen.section(title, f[0].row("This build"), f[1].row("The other build"))
		ratios = append(ratios, atLeast(c.name, f[0].rate/f[1].rate, 1))
	}
	b.screen.section("Against another build", ratios...)
	return nil
}
