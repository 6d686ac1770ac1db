package eventlog

import (
	"context"
	"errors"
	"slices"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/store"
)

// A page of the list ends once it has searched for this long or this many events, for a filter that reads each.
const (
	maxSearchTime = 500 * time.Millisecond
	maxSearched   = 500_000
)

// Cursor follows the log through a filter.
type Cursor struct {
	// At also moves past records that the filter skipped.
	At     desk.Position
	Filter desk.EventFilter
	tail   *Tail
	// request is true if it serves a caller, and not background work.
	request bool
	// atFloor is true from a start at 0 until it has yielded a record. So long, it rises with the floor.
	atFloor bool
}

// Open returns a cursor after a sequence, which the caller knows as field. From 0 it starts at the floor.
func (t *Tail) Open(ctx context.Context, field string, after int64, filter desk.EventFilter) (*Cursor, error) {
	head, err := t.RefreshForRequest(ctx)
	if err != nil {
		return nil, err
	}
	if after > head.Sequence {
		return nil, desk.UnknownSequence(field, after, head.Sequence)
	}
	cursor := &Cursor{Filter: filter, tail: t, request: true, atFloor: after == 0}
	if cursor.At.Sequence, err = desk.StartFrom(after, t.knownFloor()); err != nil {
		return nil, err
	}
	if cursor.At.Sequence == head.Sequence {
		cursor.At = head
	}
	return cursor, nil
}

// From returns a cursor at a position, for background work.
func (t *Tail) From(at desk.Position, filter desk.EventFilter) *Cursor {
	return &Cursor{At: at, Filter: filter, tail: t}
}

// Follows reports whether the cursor reads that tail.
func (c *Cursor) Follows(t *Tail) bool { return c.tail == t }

// Next returns up to limit records, waiting until there is one or wait has
// passed. It returns none when it has reached the head, or has spent the wait reading bodies.
func (c *Cursor) Next(ctx context.Context, limit int, wait time.Duration) ([]*desk.Record, error) {
	for deadline := time.Now().Add(wait); ; {
		head, moved := c.tail.Head()
		records, err := c.step(ctx, head, limit)
		switch {
		case c.atFloor && desk.HasCode(err, desk.CodePruned):
			if _, err := c.tail.RefreshForRequest(ctx); err != nil {
				return nil, err
			}
			c.At = desk.Position{Sequence: c.tail.knownFloor()}
		case err != nil || len(records) > 0:
			c.atFloor = false
			return records, err
		case !time.Now().Before(deadline) && (c.At.Sequence >= head.Sequence || c.Filter.ReadsBodies()):
			return nil, nil
		case c.At.Sequence < head.Sequence:
		case !cadence.Wait(ctx, time.Until(deadline), moved):
			return nil, ctx.Err()
		}
	}
}

func (c *Cursor) step(ctx context.Context, head desk.Position, limit int) (selected []*desk.Record, err error) {
	if head.Sequence-c.At.Sequence > PageSize {
		// Far behind, an index beats reading every record.
		log := c.tail.logFor(c.request)
		found, err := log.Search(ctx, c.Filter, c.At.Sequence, head.Sequence, limit)
		if err == nil {
			err = orForked(log.CheckFloor(ctx, c.At.Sequence))
		}
		switch n := len(found.Records); {
		case err != nil:
			return nil, err
		case n > 0:
			c.At = found.Records[n-1].Position
		case found.Through < head.Sequence:
			c.At = desk.Position{Sequence: found.Through}
		default:
			err = c.skipTo(ctx, head)
		}
		return found.Records, err
	}
	records, err := c.tail.read(ctx, c.At, c.request)
	for _, record := range records {
		if len(selected) == limit {
			break
		}
		if c.At = record.Position; c.Filter.Matches(record) {
			selected = append(selected, record)
		}
	}
	return selected, err
}

// skipTo moves past a stretch in which nothing matched, unless that was because the log has been cut back.
func (c *Cursor) skipTo(ctx context.Context, head desk.Position) error {
	err := confirmFork(ctx, c.tail.logFor(c.request), head)
	if err == nil {
		c.At = head
	}
	return err
}

// Page is one answer of the list of events.
type Page struct {
	Records                []*desk.Record
	NextAfter, Head, Floor int64
}

// List reads a page from Postgres, from the floor if after is 0. If it would be empty it waits for a record,
// until wait has passed or ctx is done.
func (t *Tail) List(ctx context.Context, after int64, filter desk.EventFilter, limit int, wait time.Duration) (Page, error) {
	reading := context.WithoutCancel(ctx)
	head, err := t.RefreshForRequest(reading)
	if err != nil {
		return Page{}, err
	}
	if after > head.Sequence {
		return Page{}, desk.UnknownSequence("after", after, head.Sequence)
	}
	start, err := desk.StartFrom(after, t.knownFloor())
	if err != nil {
		return Page{}, err
	}
	page, err := t.search(reading, filter, start, head.Sequence, limit)
	if page.Floor = t.knownFloor(); err == nil && start < head.Sequence {
		err = t.cutAtFloor(reading, &page, after)
	}
	if err != nil || wait == 0 || len(page.Records) > 0 || page.NextAfter < page.Head {
		return page, err
	}
	cursor := &Cursor{At: head, Filter: filter, tail: t, request: true, atFloor: after == 0}
	if page.Floor > head.Sequence {
		cursor.At = desk.Position{Sequence: page.Floor}
	}
	page.Records, err = cursor.Next(ctx, limit, wait)
	if errors.Is(err, ErrForked) && !desk.HasCode(err, desk.CodePruned) {
		return Page{}, desk.Refuse(desk.CodeUnknownSequence, "the log was restored to an earlier point while this request waited")
	}
	if err != nil && ctx.Err() == nil {
		return Page{}, err
	}
	head, _ = t.Head()
	page.NextAfter, page.Head = cursor.At.Sequence, max(head.Sequence, cursor.At.Sequence)
	return page, nil
}

// cutAtFloor is for pruning that went on during a search, and so may have left gaps in the page.
func (t *Tail) cutAtFloor(ctx context.Context, page *Page, after int64) (err error) {
	if page.Floor, err = t.public.Floor(ctx); err != nil {
		return err
	}
	page.Records = slices.DeleteFunc(page.Records, func(r *desk.Record) bool { return r.Sequence <= page.Floor })
	page.NextAfter, page.Head = max(page.NextAfter, page.Floor), max(page.Head, page.Floor)
	_, err = desk.StartFrom(after, page.Floor)
	return err
}

// search fills a page from (after, head], as far as its limits let it.
func (t *Tail) search(ctx context.Context, filter desk.EventFilter, after, head int64, limit int) (Page, error) {
	from, to, err := t.public.Span(ctx, filter, after, head)
	page, size := Page{NextAfter: from, Head: head}, 0
	for began := time.Now(); err == nil && page.NextAfter < to; {
		var found store.Findings
		found, err = t.public.Search(ctx, filter, page.NextAfter, to, limit-len(page.Records))
		page.NextAfter = found.Through
		for _, record := range found.Records {
			if page.Records, size = append(page.Records, record), size+record.Size; size >= desk.MaxPageBytes {
				page.NextAfter = record.Sequence
				break
			}
		}
		if len(page.Records) == limit || size >= desk.MaxPageBytes || time.Since(began) >= maxSearchTime || page.NextAfter-from >= maxSearched {
			break
		}
	}
	if page.NextAfter == to {
		page.NextAfter = head
	}
	return page, err
}
