package store

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/lib/pq"

	"allot/internal/desk"
	"allot/internal/fields"
)

// One transaction of an erasure rewrites at most this much, and less while it holds the log's lock.
const (
	redactRows  = 1000
	lockedRows  = 250
	redactBytes = 1 << 20
)

// longestSilence is how long documents are redacted between two statements. However slow the node, guardSQL then never ends its transaction.
const longestSilence = 150 * time.Millisecond

// ErrErased means that another node has finished the job's part in Postgres.
var ErrErased = errors.New("the erasure is already over")

// Eraser carries out one erasure in Postgres. With no Job it changes nothing, and only counts.
type Eraser struct {
	desk.Erasable
	Job *Job
	// Step, if set, is called between transactions with how many more events have been passed.
	Step func(ctx context.Context, events int) error

	w         Workspace
	redaction desk.Redaction
	// locked is set during a last transaction, which all else then joins.
	locked *session
}

// Eraser returns one that only counts.
func (w Workspace) Eraser() *Eraser { return &Eraser{w: w.Bulk()} }

// document is a stored row on its way through a redaction.
type document struct {
	At, Doc string
	// These are an event's columns.
	Type                           desk.EventType
	AssigneeID, PreviousAssigneeID desk.ID
}

// docTable is a table of them.
type docTable struct {
	table, key, keyType, doc, where string
	// columns are read beside the document. set changes them, with $4 as the assignee's id and $5 as the alias.
	columns, set string
	// locks means that commands write these rows too, so the log's lock must come before theirs.
	locks bool
	// redact returns the new document, or nil if it stays.
	redact func(*desk.Redaction, document) []byte
}

var (
	storedEvents = docTable{
		table: "allot_events", key: "sequence", keyType: "bigint", doc: "body", where: "true", redact: redactEvent,
		columns: `, type, assignee_id, previous_assignee_id`, set: aliasSQL("assignee_id") + aliasSQL("previous_assignee_id"),
	}
	storedOutcomes = docTable{table: "allot_outcomes", key: "key", keyType: "uuid", doc: "body", where: "true", redact: redactOutcome}
)

func aliasSQL(column string) string {
	return `, ` + column + ` = CASE WHEN ` + column + ` = $4 THEN $5 ELSE ` + column + ` END`
}

func storedRows(kind desk.Kind) docTable {
	return docTable{table: tableOf(kind), key: "id", keyType: "text", doc: "doc", where: "true", locks: true, redact: entityRedactor(kind)}
}

func storedCheckpoints(kind desk.Kind) docTable {
	checkpoints := storedRows(kind)
	checkpoints.table, checkpoints.where = "allot_checkpoints", "kind = "+pq.QuoteLiteral(string(kind))
	return checkpoints
}

// ifChanged returns what encode gives after a change, unless that is what it gave before.
func ifChanged(encode func() []byte, change func()) []byte {
	was := encode()
	change()
	if is := encode(); !bytes.Equal(was, is) {
		return is
	}
	return nil
}

func entityRedactor(kind desk.Kind) func(*desk.Redaction, document) []byte {
	return func(r *desk.Redaction, stored document) []byte {
		entity, err := desk.DecodeEntity(kind, []byte(stored.Doc))
		if err != nil {
			return []byte(r.Unreadable(stored.Doc, false))
		}
		return ifChanged(func() []byte { return fields.AppendSet(nil, entity) }, func() { r.Entity(entity) })
	}
}

func redactEvent(r *desk.Redaction, stored document) []byte {
	record := desk.Record{Type: stored.Type}
	record.Decode([]byte(stored.Doc))
	event, err := record.Event()
	if err != nil {
		return []byte(r.Unreadable(stored.Doc, stored.AssigneeID == r.Former || stored.PreviousAssigneeID == r.Former))
	}
	encode := func() []byte { return event.AppendPacked(make([]byte, 0, len(stored.Doc)+256)) }
	if ifChanged(encode, func() { r.Event(event) }) == nil {
		return nil
	}
	event.Redacted = true
	return encode()
}

func redactOutcome(r *desk.Redaction, stored document) []byte {
	var outcome storedOutcome
	if err := fields.Read([]byte(stored.Doc), &outcome); err != nil {
		return []byte(r.Unreadable(stored.Doc, false))
	}
	return ifChanged(func() []byte { return fields.AppendSet(nil, &outcome) }, func() {
		r.Entities(outcome.Entities)
		r.Refusal(outcome.Refusal)
		for _, part := range outcome.Parts {
			r.Entities(part.Entities)
		}
	})
}

func (e *Eraser) db() session {
	if e.locked != nil {
		return *e.locked
	}
	return e.w.db
}

// transact runs one transaction of the job. It holds the job's row, as a node that has been
// frozen must not go on with a finished erasure: the id may be someone else's by now.
func (e *Eraser) transact(ctx context.Context, locks bool, work func(tx session) error) error {
	whileRunning := func(tx session) error {
		if n, err := tx.exec(ctx, `SELECT FROM allot_jobs WHERE workspace_id = $1 AND id = $2 AND state = 'running' AND erasure = 0 FOR UPDATE`, e.Job.ID); err != nil || n == 0 {
			return errorOr(err, ErrErased)
		}
		return work(tx)
	}
	switch {
	case e.Job == nil || e.locked != nil:
		return work(e.db())
	case locks:
		return e.w.rewrite(ctx, whileRunning)
	}
	return e.w.db.runIn(ctx, nil, forgettingSQL, whileRunning)
}

func (e *Eraser) step(ctx context.Context, events int) error {
	if e.Step == nil || e.locked != nil {
		return ctx.Err()
	}
	return e.Step(ctx, events)
}

// redactFound redacts the documents that a search finds, and adds those that changed to a count.
func (e *Eraser) redactFound(ctx context.Context, in haystack, needles []string, of docTable, count *int64) error {
	return search(ctx, e.db(), in, needles, func(finds []find, read int) error {
		if of.table != storedEvents.table {
			read = 0
		}
		if err := e.redact(ctx, of, finds, count); err != nil {
			return err
		}
		return e.step(ctx, read)
	})
}

func (e *Eraser) redact(ctx context.Context, of docTable, finds []find, count *int64) error {
	most := redactRows
	if of.locks {
		most = lockedRows
	}
	for len(finds) > 0 {
		var keys []string
		for size := 0; len(finds) > 0 && len(keys) < most && size < redactBytes; finds = finds[1:] {
			keys, size = append(keys, finds[0].Key), size+finds[0].Size
		}
		err := e.transact(ctx, of.locks, func(tx session) error {
			n, err := e.redactKeys(ctx, tx, of, keys)
			*count += int64(n)
			return err
		})
		if err = errorOr(err, e.step(ctx, 0)); err != nil {
			return err
		}
	}
	return nil
}

func (e *Eraser) redactKeys(ctx context.Context, tx session, of docTable, keys []string) (changed int, err error) {
	lock := ""
	if e.Job != nil {
		lock = " FOR UPDATE"
	}
	stored, err := all[document](ctx, tx, `SELECT found.* FROM (SELECT DISTINCT unnest($2::text[])::`+of.keyType+`) keys (wanted), LATERAL (
		SELECT ctid::text AS at, `+of.doc+` AS doc`+of.columns+` FROM `+of.table+` WHERE workspace_id = $1 AND `+of.where+` AND `+of.key+` = wanted LIMIT 1`+lock+`) found`, texts(keys))
	for err == nil && len(stored) > 0 {
		var places, docs []string
		for began := time.Now(); len(stored) > 0 && time.Since(began) < longestSilence; stored = stored[1:] {
			if doc := of.redact(&e.redaction, stored[0]); doc != nil {
				places, docs = append(places, stored[0].At), append(docs, string(doc))
			}
		}
		if changed += len(places); e.Job != nil && len(places)+len(stored) > 0 {
			err = e.write(ctx, tx, of, places, docs)
		}
	}
	return changed, err
}

// write replaces the documents at some ctids, which the transaction has locked.
func (e *Eraser) write(ctx context.Context, tx session, of docTable, places, docs []string) error {
	args := []any{texts(places), texts(docs)}
	if of.set != "" {
		args = append(args, string(e.redaction.Former), string(e.redaction.Alias))
	}
	// Given a choice, the planner may read the whole workspace to find these rows.
	if err := tx.unscoped().do(ctx, `SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_seqscan = off; SET LOCAL jit = off`); err != nil {
		return err
	}
	if err := tx.do(ctx, `UPDATE `+of.table+` SET `+of.doc+` = u.redacted`+of.set+`
		FROM unnest($2::text[]::tid[], $3::text[]) u (at, redacted) WHERE workspace_id = $1 AND ctid = u.at`, args...); err != nil || e.locked == nil {
		return err
	}
	return tx.unscoped().do(ctx, `SET LOCAL enable_indexscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT; SET LOCAL enable_seqscan TO DEFAULT`)
}
