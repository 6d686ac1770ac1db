package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"allot/internal/desk"
	"allot/internal/fields"
)

// sliceSize is the most events that one transaction prunes.
const sliceSize = 1000

// slice is the oldest events of a log, and all that follows from pruning them.
type slice struct {
	before logState
	// through is its last event, and head was the log's before any was read.
	through, head int64
	// counts has every event up to through.
	counts      map[desk.EventType]int64
	checkpoints map[desk.Ref]checkpoint
	dropped     []Drop
	// outcomes has, for each event in order, the body of an outcome that points at it. It is empty if none does.
	outcomes []string
	// retired are the attributes that nothing up to head refers to any more.
	retired []attributesKey
}

type checkpoint struct {
	sequence int64
	doc      string
	reviewOf desk.ID
}

func (s *slice) droppedColumns() (ids, queues []desk.ID) {
	for _, drop := range s.dropped {
		ids, queues = append(ids, drop.TicketID), append(queues, drop.QueueID)
	}
	return ids, queues
}

func (w Workspace) readSlice(ctx context.Context, before logState, through int64) (s *slice, err error) {
	s = &slice{before: before, checkpoints: map[desk.Ref]checkpoint{}}
	if s.head, err = one[int64](ctx, w.db, `SELECT `+headSQL); err != nil {
		return nil, err
	}
	if _, s.counts, err = w.PrunedEvents(ctx); err != nil {
		return nil, err
	}
	records, err := w.storedRecords(ctx, before.Floor, through)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		if floor, err := w.Log().Floor(ctx); err != nil || floor != before.Floor {
			return nil, errorOr(err, ErrNotNow)
		}
		return nil, fmt.Errorf("events %d to %d are missing from the log: prune through a later one", before.Floor+1, through)
	}
	s.through = records[len(records)-1].Sequence
	last, replaced, err := w.fold(ctx, records)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		s.counts[record.Type]++
	}
	var closed []desk.ID
	reviews := families{}
	for _, row := range last {
		if ticket := row.ticket(); ticket != nil {
			if reviews.join(ticket.ID, ticket.ReviewOf); ticket.Status == desk.TicketClosed {
				closed = append(closed, ticket.ID)
			}
			key, _, _ := reference(ticket)
			delete(replaced, key)
		}
	}
	if s.dropped, err = w.droppable(ctx, closed, reviews, s.through); err != nil {
		return nil, err
	}
	for _, drop := range s.dropped {
		delete(last, desk.Ref{Kind: desk.KindTicket, ID: drop.TicketID})
	}
	for ref, row := range last {
		c := checkpoint{sequence: row.Sequence, doc: string(fields.AppendSet(nil, row.Entity))}
		if ticket := row.ticket(); ticket != nil {
			c.reviewOf = ticket.ReviewOf
		}
		s.checkpoints[ref] = c
	}
	if err := s.findRetired(ctx, w, replaced); err != nil {
		return nil, err
	}
	return s, s.copyOutcomes(ctx, w, records)
}

// storedRecords reads the first slice of (after, through], and leaves references to attributes as they are.
func (w Workspace) storedRecords(ctx context.Context, after, through int64) (records []*desk.Record, err error) {
	err = w.db.each(ctx, func(rows *sql.Rows) error {
		record, body, err := scanRecord(rows)
		if err == nil && body != nil {
			record.Decode(body)
			records = append(records, record)
		}
		return err
	}, selectRecords("sequence")+`(SELECT * FROM allot_events WHERE workspace_id = $1 AND sequence > $2 AND sequence <= $3 ORDER BY sequence`+limitSQL("$4")+`) e
		ORDER BY sequence`, after, through, sliceSize)
	return records, err
}

// fold returns the last state of each entity that the records change, and the attributes that tickets had before any of them.
func (w Workspace) fold(ctx context.Context, records []*desk.Record) (last map[desk.Ref]Row, replaced map[attributesKey]bool, _ error) {
	last, replaced = map[desk.Ref]Row{}, map[attributesKey]bool{}
	var (
		unreadable pq.Int64Array
		itsTickets []desk.ID
	)
	for _, record := range records {
		event, _ := record.Event()
		if event == nil {
			unreadable, itsTickets = append(unreadable, record.Sequence), append(itsTickets, record.TicketID)
			continue
		}
		for _, change := range event.Changes() {
			last[change.Is.Ref()] = Row{Ref: change.Is.Ref(), Entity: change.Is, Sequence: record.Sequence}
		}
		if key, _, found := reference(event.Was.Ticket); found {
			replaced[key] = true
		}
	}
	if unreadable == nil {
		return last, replaced, nil
	}
	// The tables hold what an unreadable event did, unless a later one has changed that again.
	for _, kind := range desk.Kinds {
		where, args := `sequence = ANY ($4)`, []any{unreadable}
		if kind == desk.KindTicket {
			where, args = where+` AND id = ANY ($5)`, append(args, texts(itsTickets))
		}
		if err := w.walk(ctx, kind, where, args, func(rows []Row) error {
			for _, row := range rows {
				if row.Entity != nil {
					last[row.Ref] = row
				}
			}
			return nil
		}); err != nil {
			return nil, nil, err
		}
	}
	return last, replaced, nil
}

// copyOutcomes gives a body to the outcomes that have let an event stand in for theirs.
func (s *slice) copyOutcomes(ctx context.Context, w Workspace, records []*desk.Record) error {
	pointedAt, err := all[int64](ctx, w.db, `
		SELECT sequence FROM allot_outcomes WHERE workspace_id = $1 AND sequence > $2 AND sequence <= $3 AND body IS NULL ORDER BY sequence`, s.before.Floor, s.through)
	if err != nil || len(pointedAt) == 0 {
		return err
	}
	// One whose event is unreadable gets an empty body, and stays so.
	s.outcomes = make([]string, s.through-s.before.Floor)
	for _, record := range records {
		event, _ := record.Event()
		if _, wanted := slices.BinarySearch(pointedAt, record.Sequence); wanted && event != nil {
			s.outcomes[record.Sequence-s.before.Floor-1] = string(fields.AppendSet(nil, &storedOutcome{Entities: event.Entities}))
		}
	}
	return nil
}

// findRetired takes the attributes that edits replaced, and all those of the dropped tickets.
func (s *slice) findRetired(ctx context.Context, w Workspace, replaced map[attributesKey]bool) (err error) {
	if ids, _ := s.droppedColumns(); len(ids) > 0 {
		if err := w.db.each(ctx, collectKeys(func(key attributesKey) { replaced[key] = true }), `SELECT a.* FROM unnest($2::text[]) wanted, LATERAL (
			SELECT ticket_id, digest FROM allot_attributes WHERE workspace_id = $1 AND ticket_id = wanted AND retired_at IS NULL OFFSET 0) a`, texts(ids)); err != nil {
			return err
		}
	}
	s.retired, err = w.unreferred(ctx, slices.Collect(maps.Keys(replaced)), s.through)
	return err
}

// unreferred returns those of the attributes that no event after a sequence refers to.
func (w Workspace) unreferred(ctx context.Context, keys []attributesKey, after int64) (left []attributesKey, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	tickets, digests := attributeColumns(keys)
	err = w.db.each(ctx, collectKeys(func(key attributesKey) { left = append(left, key) }), `
		SELECT * FROM unnest($2::text[], $3::uuid[]) k (ticket_id, digest) WHERE (
			SELECT true FROM allot_events WHERE workspace_id = $1 AND (ticket_id, sequence) > (k.ticket_id, $4) AND ticket_id <= k.ticket_id
				AND strpos(body, k.digest::text) > 0 LIMIT 1) IS NULL`,
		tickets, digests, after)
	return left, err
}

func collectKeys(take func(attributesKey)) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var key attributesKey
		err := rows.Scan((*string)(&key.ticket), &key.digest)
		take(key)
		return err
	}
}

func attributeColumns(keys []attributesKey) (tickets, digests []byte) {
	ids, sums := make([]desk.ID, len(keys)), make([]uuid.UUID, len(keys))
	for i, key := range keys {
		ids[i], sums[i] = key.ticket, key.digest
	}
	return texts(ids), uuids(sums)
}
