package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
)

// pulseWorkers lets 1,000 heartbeats a second take a quarter of a second each before any is sent late.
const pulseWorkers = 256

// pulse sends a roster's heartbeats, evenly spread, in an open loop.
type pulse struct {
	roster
	send func(ctx context.Context, worker int, assignee string) error
	// turn is whose heartbeat comes next. A second run goes on from there.
	turn int

	mu       sync.Mutex
	answered latencies
	refused  int
}

// during sends heartbeats while work runs. A refused one is counted, and one with no answer is an error.
func (p *pulse) during(ctx context.Context, work func(context.Context) error) error {
	type beat struct {
		assignee string
		due      time.Time
	}
	group, ctx := errgroup.WithContext(ctx)
	working, done := context.WithCancel(ctx)
	defer done()
	beats := make(chan beat)
	group.Go(func() error {
		defer close(beats)
		for due := time.Now(); working.Err() == nil; due = due.Add(p.Heartbeat / time.Duration(p.Assignees)) {
			select {
			case <-working.Done():
				return nil
			case <-time.After(time.Until(due)):
			}
			select {
			case <-working.Done():
			case beats <- beat{p.assignee(p.turn), due}:
				p.turn = (p.turn + 1) % p.Assignees
			}
		}
		return nil
	})
	for worker := range min(pulseWorkers, p.Assignees) {
		group.Go(func() error {
			for b := range beats {
				if err := p.note(b.due, p.send(ctx, worker, b.assignee)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		err := work(ctx)
		done()
		return err
	})
	return group.Wait()
}

func (p *pulse) note(due time.Time, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch problem := client.ProblemOf(err); {
	case err == nil:
		p.answered.add(time.Since(due))
	case problem != nil && problem.RetryAfter != "" || errors.Is(err, errOverloaded):
		p.refused++
	default:
		return err
	}
	return nil
}
