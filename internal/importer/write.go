package importer

import (
	"context"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"allot/internal/desk"
)

const (
	batchRows  = 500
	batchBytes = 512 << 10
	inFlight   = 3
)

// stage is when a row is written. Whatever waits comes last, so that the router finds every load complete.
type stage uint8

const (
	held stage = iota
	exchanges
	// inDeletedQueues are new tickets that name a queue which is to stay deleted.
	inDeletedQueues
	resting
	// waiting is the urgent ones. Each lower priority has the next stage, so that room goes to what is first in order.
	waiting
	stages = waiting + 4
)

func stageOf(ticket *desk.Ticket, namesDeleted bool) stage {
	switch {
	case ticket == nil || ticket.AssigneeID != "" && !namesDeleted:
		return held
	case namesDeleted:
		return inDeletedQueues
	case !ticket.Waiting():
		return resting
	}
	return stages - 1 - stage(slices.Index(desk.Priorities, ticket.Priority)) //nolint:gosec // There are four.
}

// pending is a command, and the line that it is for.
type pending struct {
	Command
	line int
	// step is nil unless the command is a row's own PUT.
	step    *step
	move    *move
	deleted []desk.ID
	// Neighbours of one group, other than 0, should share a commit.
	group int
}

func commandsOf(rows []pending) []Command {
	commands := make([]Command, len(rows))
	for i, row := range rows {
		commands[i] = row.Command
	}
	return commands
}

func (j *job) write(ctx context.Context) error {
	if err := j.prepare(ctx); err != nil {
		return err
	}
	for s := range stages {
		if !slices.ContainsFunc(j.plan, func(other step) bool { return other.stage == s }) {
			continue
		}
		if err := j.writeStage(ctx, s); err != nil {
			return err
		}
		// A held ticket that was refused must not lose its place to one that waits.
		if err := j.anyErrors(); err != nil {
			return err
		}
	}
	return nil
}

// prepare creates the queues and holders that are missing.
func (j *job) prepare(ctx context.Context) error {
	var missing, removed []pending
	for _, queue := range j.desk.newQueues {
		missing = append(missing, pending{Command: create(desk.KindQueue, queue.id), line: queue.line})
	}
	for _, holder := range j.desk.newHolders {
		command := create(desk.KindAssignee, holder.id)
		if a := j.desk.assignees[holder.id]; a.Capacity != desk.DefaultCapacity {
			command = setLimits(a.ID, limitsOf(a))
		}
		missing = append(missing, pending{Command: command, line: holder.line})
	}
	for batch := range slices.Chunk(missing, batchRows) {
		if err := j.send(ctx, batch); err != nil {
			return err
		}
	}
	for _, last := range j.desk.newRemoved {
		removed = append(removed, pending{Command: remove(desk.KindAssignee, last.id), line: last.line})
	}
	for batch := range slices.Chunk(removed, desk.MaxAtomicSearches) {
		if err := j.sendBetween(ctx, batch, func(_ context.Context, rows []pending) (before, _ []Command, _ error) {
			for _, row := range rows {
				before = append(before, Command{http.MethodPut, row.Path, markOnly})
			}
			return before, nil, nil
		}); err != nil {
			return err
		}
	}
	return j.anyErrors()
}

// eachPending reads a stage's rows from the file again.
func (j *job) eachPending(ctx context.Context, s stage, visit func(pending) error) error {
	left := 0
	for _, other := range j.plan {
		if other.stage == s {
			left++
		}
	}
	err := j.eachRecord(ctx, func(index int) bool { return j.plan[index].stage == s }, func(index int, r *record) error {
		step := &j.plan[index]
		body := j.body(r, step.withoutDeleted)
		if left--; checksum(r, body) != step.sum {
			return errChanged
		}
		row := pending{Command: put(j.Kind, r.id, body), line: r.line, step: step}
		if step.effect == created {
			row.deleted = j.missingDeleted(r)
		}
		return visit(row)
	})
	if err == nil && left > 0 {
		return errChanged
	}
	return err
}

func (j *job) writeStage(ctx context.Context, s stage) error {
	var batch []pending
	if s == exchanges {
		if err := j.eachPending(ctx, s, func(row pending) error { batch = append(batch, row); return nil }); err != nil {
			return err
		}
		return j.exchange(ctx, batch)
	}
	senders, ctx := errgroup.WithContext(ctx)
	if senders.SetLimit(inFlight); s == inDeletedQueues {
		senders.SetLimit(1)
	}
	size := 0
	flush := func() {
		rows := batch
		senders.Go(func() error {
			if s == inDeletedQueues {
				return j.sendBetween(ctx, rows, nil)
			}
			return j.send(ctx, rows)
		})
		batch, size = nil, 0
	}
	err := j.eachPending(ctx, s, func(row pending) error {
		if batch, size = append(batch, row), size+len(row.Path)+len(row.Body); len(batch) == batchRows || size >= batchBytes {
			flush()
		}
		return ctx.Err()
	})
	if err == nil {
		flush()
	}
	// A sender's failure is the cause of the reader's.
	if failure := senders.Wait(); failure != nil {
		return failure
	}
	return err
}

func (j *job) send(ctx context.Context, rows []pending) error {
	if err := j.link.inOrder(ctx, commandsOf(rows), func(i int, refusal *desk.Error) { j.settle(rows[i], refusal) }); err != nil {
		return err
	}
	return j.tooManyErrors()
}

func (j *job) settle(row pending, refusal *desk.Error) {
	if refusal != nil {
		j.refused(row.line, refusal)
		return
	}
	if row.move != nil {
		j.changes.net.apply(row.move, -1)
	}
	if row.step != nil {
		j.done.Add(writeCost)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.report.count(row.step.effect)
	}
}
