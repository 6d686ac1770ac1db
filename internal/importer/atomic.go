package importer

import (
	"context"
	"errors"
	"slices"

	"allot/internal/desk"
)

const (
	// atomicRows leaves room in a batch for a command before and after each row.
	atomicRows = 330
	// roomTries is how often an exchange is worked out, while others keep changing its holders' loads.
	roomTries = 5
)

// bracket gives the commands that have to come just before some rows, and just after.
type bracket func(ctx context.Context, rows []pending) (before, after []Command, err error)

// surround also has a deleted queue exist for as long as a new ticket needs to be put in it.
func surround(ctx context.Context, rows []pending, around bracket) (all []pending, err error) {
	var before, after []Command
	if around != nil {
		before, after, err = around(ctx, rows)
	}
	var queues []desk.ID
	for _, row := range rows {
		for _, id := range row.deleted {
			if !slices.Contains(queues, id) {
				queues, before, after = append(queues, id), append(before, create(desk.KindQueue, id)), append(after, remove(desk.KindQueue, id))
			}
		}
	}
	for _, command := range before {
		all = append(all, pending{Command: command, line: rows[0].line})
	}
	all = append(all, rows...)
	for _, command := range after {
		all = append(all, pending{Command: command, line: rows[0].line})
	}
	return all, err
}

// fitting is how many of the rows go in the next atomic batch. It splits a group only if that is too large by itself.
func fitting(rows []pending, most int) int {
	n := 0
	for size := 0; n < min(len(rows), most) && size < batchBytes; n++ {
		size += len(rows[n].Path) + len(rows[n].Body)
	}
	if n < len(rows) && rows[n].group != 0 && rows[n].group != rows[0].group {
		return slices.IndexFunc(rows, func(row pending) bool { return row.group == rows[n].group })
	}
	return n
}

// sendBetween commits rows together with their brackets, so that neither the router nor an interruption comes in between.
func (j *job) sendBetween(ctx context.Context, rows []pending, around bracket) error {
	for most, waited, tries := atomicRows, false, 1; len(rows) > 0; {
		n := fitting(rows, most)
		all, err := surround(ctx, rows[:n], around)
		if err != nil {
			return err
		}
		err = j.link.atomically(ctx, commandsOf(all))
		refusal, _ := errors.AsType[*desk.Error](err)
		limited := desk.HasCode(err, desk.CodeRateLimited)
		switch {
		case err == nil:
			for _, row := range all {
				j.settle(row, nil)
			}
		case limited && !waited:
			if waited, err = true, j.link.wait(ctx, err); err != nil {
				return err
			}
			continue
		case n > 1 && (limited || desk.HasCode(err, desk.CodeInvalidRequest) && refusal.Index == nil):
			most = n / 2 // It is more than the workspace's rate, or than one batch takes.
			continue
		case limited:
			if err := j.send(ctx, all); err != nil {
				return err
			}
		case desk.HasCode(err, desk.CodeAtCapacity) && tries < roomTries:
			tries++
			continue
		case refusal != nil && refusal.Index != nil && int(*refusal.Index) < len(all):
			j.settle(all[*refusal.Index], refusal)
			return errReported
		default:
			return err
		}
		rows, most, waited, tries = rows[n:], atomicRows, false, 1
	}
	return nil
}
