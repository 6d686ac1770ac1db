package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lib/pq"

	"allot/internal/desk"
	"allot/internal/fields"
)

// An erasure chases the head of the log until a round finds fewer than nearHead events, and then takes the lock.
const (
	nearHead    = 10_000
	maxCatchUps = 20
)

// namers are the kinds of entity that may name an assignee.
var namers = []desk.Kind{desk.KindTicket, desk.KindQueue}

var errUnderWay = errors.New("the assignee is being erased already")

func erasableAssignee(ctx context.Context, db session, id desk.ID) (*desk.Assignee, error) {
	assignee, err := readEntity[*desk.Assignee](ctx, db, desk.KindAssignee, id)
	if refusal := desk.AssigneeErasable(id, assignee); err == nil && refusal != nil {
		return nil, refusal
	}
	return assignee, err
}

// BeginErasure stores the job that erases an assignee, or returns the one that is under way.
// Until it is over their id can't be created again, so all that names it is theirs.
func (w Workspace) BeginErasure(ctx context.Context, job Job) (Job, error) {
	err := w.change(ctx, Entry{Actor: job.Actor, Action: ActionAssigneeErased, Target: job.Target}, func(tx session) error {
		assignee, err := erasableAssignee(ctx, tx, job.FormerID)
		if err != nil {
			return err
		}
		if assignee.Erasing {
			job, err = one[Job](ctx, tx, selectJobs+` AND `+erasingSQL+` AND former_id = $2`, string(job.FormerID))
			return errorOr(err, errUnderWay)
		}
		assignee.Erasing = true
		if err := tx.do(ctx, `UPDATE allot_assignees SET doc = $3 WHERE workspace_id = $1 AND id = $2`, string(assignee.ID), string(fields.AppendSet(nil, assignee))); err != nil {
			return err
		}
		if err := tx.do(ctx, `UPDATE allot_logs SET rewrites = rewrites + 1 WHERE workspace_id = $1`); err != nil {
			return err
		}
		if err := haltReports(ctx, tx); err != nil {
			return err
		}
		if job, err = addJob(ctx, tx, job); err != nil {
			return err
		}
		return barrier(ctx, tx)
	})
	if errors.Is(err, errUnderWay) {
		err = nil
	}
	return job, err
}

// EraseAssignee replaces an assignee's id with an alias wherever Postgres has it. Commands go on meanwhile, and
// may write the id again from a row that they had read. So it follows the log, and takes the last stretch under the lock.
func (e *Eraser) EraseAssignee(ctx context.Context, former, alias desk.ID) error {
	if e.Job == nil {
		if _, err := erasableAssignee(ctx, e.db(), former); err != nil {
			return err
		}
	}
	if err := e.learnKeys(ctx, former, alias); err != nil {
		return err
	}
	done, err := e.firstRound(ctx)
	if err != nil || e.Job == nil {
		return err
	}
	if err := e.renameInReports(ctx); err != nil {
		return err
	}
	for range maxCatchUps {
		from := done
		if done, err = e.catchUp(ctx, from); err != nil {
			return err
		}
		if done-from < nearHead {
			break
		}
	}
	return e.finish(ctx, func(tx session) error {
		if _, err := e.catchUp(ctx, done); err != nil {
			return err
		}
		return errorOr(e.rename(ctx, tx), barrier(ctx, tx))
	})
}

// learnKeys sorts the names of their agent keys by whether any other key, stored or not, may act under them.
func (e *Eraser) learnKeys(ctx context.Context, former, alias desk.ID) error {
	keys, err := all[struct {
		Name   string
		Shared bool
	}](ctx, e.db(), `
		SELECT name, name IN ('admin', 'local', 'router') OR name IN (
			SELECT name FROM allot_keys WHERE (workspace_id = $1 OR workspace_id = 0 AND of_deployment) AND assignee_id IS DISTINCT FROM $2) AS shared
		FROM allot_keys WHERE workspace_id = $1 AND assignee_id = $2`, string(former))
	e.redaction, e.Keys = desk.Redaction{Former: former, Alias: alias}, int64(len(keys))
	for _, key := range keys {
		names := &e.redaction.OwnKeys
		if key.Shared {
			names = &e.redaction.SharedKeys
		}
		if !slices.Contains(*names, key.Name) {
			*names = append(*names, key.Name)
		}
	}
	return err
}

// firstRound covers all that was stored up to the head, which it returns.
func (e *Eraser) firstRound(ctx context.Context) (head int64, err error) {
	if head, err = one[int64](ctx, e.db(), `SELECT `+headSQL); err != nil {
		return 0, err
	}
	needles := e.redaction.Needles()[:1]
	for _, kind := range namers {
		count := new(int64)
		if kind == desk.KindTicket {
			count = &e.Tickets
		}
		if err := e.redactFound(ctx, rowsOf(tableOf(kind)), needles, storedRows(kind), count); err != nil {
			return 0, err
		}
		checkpoints := storedCheckpoints(kind)
		atFloor := rowsOf(checkpoints.table)
		atFloor.where = checkpoints.where
		if err := e.redactFound(ctx, atFloor, needles, checkpoints, new(int64)); err != nil {
			return 0, err
		}
	}
	return head, e.redactLog(ctx, 0, head)
}

// catchUp covers what has been written since a sequence, and returns the head.
// Rows come before the events that lead to them, so that a node that takes over finds one or the other.
func (e *Eraser) catchUp(ctx context.Context, after int64) (head int64, err error) {
	if head, err = one[int64](ctx, e.db(), `SELECT `+headSQL); err != nil {
		return 0, err
	}
	for _, kind := range namers {
		if err := e.redactFound(ctx, eventsIn(after, head, string(kind)+"_id"), e.redaction.Needles()[:1], storedRows(kind), new(int64)); err != nil {
			return 0, err
		}
	}
	return head, e.redactLog(ctx, after, head)
}

func (e *Eraser) redactLog(ctx context.Context, after, through int64) error {
	events := eventsIn(after, through, "sequence")
	events.also = fmt.Sprintf("%s IN (assignee_id, previous_assignee_id)", pq.QuoteLiteral(string(e.redaction.Former)))
	if err := e.redactFound(ctx, events, e.redaction.Needles(), storedEvents, &e.Events); err != nil {
		return err
	}
	// A refusal has the sequence of the event before it, so those at `after` may be new.
	return e.redactFound(ctx, outcomesIn(after, through), []string{e.redaction.Needles()[0], e.redaction.InDetail()}, storedOutcomes, &e.Outcomes)
}

// rename moves what is filed under the assignee's id.
func (e *Eraser) rename(ctx context.Context, tx session) error {
	former, alias := string(e.redaction.Former), string(e.redaction.Alias)
	for _, own := range []docTable{storedRows(desk.KindAssignee), storedCheckpoints(desk.KindAssignee)} {
		own.set = aliasSQL("id")
		if _, err := e.redactKeys(ctx, tx, own, []string{former}); err != nil {
			return err
		}
	}
	if err := tx.do(ctx, `DELETE FROM allot_heartbeats WHERE workspace_id = $1 AND id = $2`, former); err != nil {
		return err
	}
	if err := tx.do(ctx, `UPDATE allot_dead_letters SET aggregate_id = $3 WHERE workspace_id = $1 AND aggregate_id = $2 AND event_type LIKE 'assignee.%'`, former, alias); err != nil {
		return err
	}
	return tx.do(ctx, `UPDATE allot_keys SET assignee_id = $3, name = $3::text, revoked_at = coalesce(revoked_at, now()) WHERE workspace_id = $1 AND assignee_id = $2`, former, alias)
}

// Naming visits the tickets and queues that name an assignee, or have since a sequence. It may visit one twice.
func (w Workspace) Naming(ctx context.Context, id desk.ID, since int64, visit func(desk.Kind, []desk.ID) error) error {
	needles := (&desk.Redaction{Former: id}).Needles()
	for _, kind := range namers {
		// The rows come first: one that stops naming them before it is read has an event that does.
		for _, in := range []haystack{rowsOf(tableOf(kind)), eventsIn(since, math.MaxInt64, string(kind)+"_id")} {
			if err := search(ctx, w.Bulk().db, in, needles, func(finds []find, _ int) error {
				ids := make([]desk.ID, len(finds))
				for i, found := range finds {
					ids[i] = desk.ID(found.Key)
				}
				slices.Sort(ids)
				return visit(kind, slices.Compact(ids))
			}); err != nil {
				return err
			}
		}
	}
	return nil
}
