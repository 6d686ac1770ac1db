package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"allot/tests/internal/client"
)

const nextTarget = 100 * time.Millisecond

// pull has the callers work through the backlog, until time is up or none is left for them.
func (r *dutyRun) pull(ctx context.Context) error {
	if err := r.openBacklog(ctx); err != nil {
		return err
	}
	// A node that doesn't route reads the backlog when it is first asked, which is timed apart.
	var first latencies
	for _, node := range r.nodes {
		began := time.Now()
		if _, err := node.Routing(ctx, r.id(backlogKind, 0)); err != nil {
			return err
		}
		first.add(time.Since(began))
	}

	bar := r.screen.progress("Calling /next", unknownTotal)
	defer bar.finish()
	waits, from := make([]latencies, r.Callers), time.Now().Add(r.Timing.WarmUp)
	err := together(ctx, r.Callers, func(ctx context.Context, i int) error {
		for time.Since(from) < r.Timing.Duration {
			times := &waits[i]
			if time.Now().Before(from) {
				times = new(latencies)
			}
			if took, err := r.takeAndClose(ctx, r.callers[i], r.assignee(i), times); err != nil || !took {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("/next: %w", err)
	}
	all, elapsed, closes := slices.Concat(waits...), time.Since(from), r.callers.takeTally()
	bar.finish()
	r.screen.section(fmt.Sprintf("/next with %s waiting and %s callers", number(r.Backlog), number(r.Callers)),
		row{"Calls", fmt.Sprintf("%s measured, %s; %s retried", number(len(all)), rate(len(all), elapsed.Abs()), number(closes.retry))},
		row{"Tickets", fmt.Sprintf("%s taken, %s left", number(closes.applied), number(r.Backlog-closes.applied))},
		judged("Latency", all.String(), len(all) > 0 && all.percentile(99) < nextTarget, "p99 under "+nextTarget.String()),
		row{"Close latency", closes.commands.String()},
		row{"First question to each node", first.String()})
	return nil
}

// openBacklog makes every queue a pull queue, and only then gives the callers the skills that the backlog needs.
func (r *dutyRun) openBacklog(ctx context.Context) error {
	err := r.routing.senders.share(ctx, r.screen, "Making pull queues", r.Queues, func(ctx context.Context, s *sender, i int) error {
		_, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) {
			return s.api.UpdateQueue(ctx, r.queue(i), client.QueuePatch{Mode: client.Set(client.Pull)}, key)
		})
		return err
	})
	if err != nil {
		return err
	}
	levels := map[string]int{rosterSkill: topLevel}
	for i := range rareSkills {
		levels[r.id("skill", i)] = 1
	}
	err = r.routing.senders.share(ctx, r.screen, "Training the callers", r.Callers, func(ctx context.Context, s *sender, i int) error {
		queues := make([]string, min(r.CallerQueues, r.Queues))
		for n := range queues {
			queues[n] = r.queue(i + n)
		}
		_, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) {
			return s.api.UpdateAssignee(ctx, r.assignee(i), client.AssigneePatch{Queues: client.Set(queues), SkillLevels: client.Set(levels)}, key)
		})
		return err
	})
	if err == nil {
		_, err = r.rest(ctx)
	}
	return err
}

func (r *dutyRun) takeAndClose(ctx context.Context, s *sender, assignee string, times *latencies) (took bool, _ error) {
	key := s.newKey()
	result, err := definite(ctx, s, times, func() (client.Result, error) { return s.api.Next(ctx, assignee, client.OfQueue{}, key) })
	if err != nil || result.Ticket == nil {
		return false, err
	}
	r.audit.Acknowledge(result, nil)
	time.Sleep(r.CallerPause)
	_, err = s.command(ctx, nil, func(key client.Header) (client.Result, error) {
		return s.api.Close(ctx, result.Ticket.ID, client.Change{}, key)
	})
	return true, err
}
