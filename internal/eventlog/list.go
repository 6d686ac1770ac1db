package eventlog

import (
	"context"
	"errors"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
)

// Cursor follows the log through a filter.
type Cursor struct {
	// At also moves past records that the filter skipped.
	At     desk.Position
	Filter desk.EventFilter
	tail   *Tail
	// request is true if it serves a caller, and not background work.
	request bool
}

// Open returns a cursor after a sequence, which the caller knows as field.
func (t *Tail) Open(ctx context.Context, field string, after int64, filter desk.EventFilter) (*Cursor, error) {
	head, err := t.RefreshForRequest(ctx)
	if err != nil {
		return nil, err
	}
	if after > head.Sequence {
		return nil, desk.UnknownSequence(field, after, head.Sequence)
	}
	if after == head.Sequence {
		return &Cursor{head, filter, t, true}, nil
	}
	return &Cursor{desk.Position{Sequence: after}, filter, t, true}, nil
}

// From returns a cursor at a position, for background work.
func (t *Tail) From(at desk.Position, filter desk.EventFilter) *Cursor {
	return &Cursor{At: at, Filter: filter, tail: t}
}

// Follows reports whether the cursor reads that tail.
func (c *Cursor) Follows(t *Tail) bool { return c.tail == t }

// Next returns up to limit records, waiting until there is one or wait has
// passed. It returns none when it has reached the head.
func (c *Cursor) Next(ctx context.Context, limit int, wait time.Duration) ([]*desk.Record, error) {
	for deadline := time.Now().Add(wait); ; {
		head, moved := c.tail.Head()
		records, err := c.step(ctx, head, limit)
		switch {
		case err != nil || len(records) > 0:
			return records, err
		case c.At.Sequence < head.Sequence:
		case !time.Now().Before(deadline):
			return nil, nil
		case !cadence.Wait(ctx, time.Until(deadline), moved):
			return nil, ctx.Err()
		}
	}
}

func (c *Cursor) step(ctx context.Context, head desk.Position, limit int) (selected []*desk.Record, err error) {
	if head.Sequence-c.At.Sequence > PageSize {
		// Far behind, an index beats reading every record.
		page, err := c.tail.logFor(c.request).Search(ctx, c.Filter, c.At.Sequence, head.Sequence, limit)
		if selected = page.Records; len(selected) > 0 {
			c.At = selected[len(selected)-1].Position
		} else if err == nil {
			err = c.skipTo(ctx, head)
		}
		return selected, err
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
	Records         []*desk.Record
	NextAfter, Head int64
}

// List reads a page from Postgres. If it would be empty it waits for a record,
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
	page := Page{NextAfter: head.Sequence, Head: head.Sequence}
	if after < head.Sequence {
		found, err := t.public.Search(reading, filter, after, head.Sequence, limit)
		n := len(found.Records)
		if page.Records = found.Records; found.Cut || n == limit {
			page.NextAfter = found.Records[n-1].Sequence
		}
		if err != nil || n > 0 {
			return page, err
		}
	}
	if wait == 0 {
		return page, nil
	}
	cursor := &Cursor{head, filter, t, true}
	page.Records, err = cursor.Next(ctx, limit, wait)
	if errors.Is(err, ErrForked) {
		return Page{}, desk.Refuse(desk.CodeUnknownSequence, "the log was restored to an earlier point while this request waited")
	}
	if err != nil && ctx.Err() == nil {
		return Page{}, err
	}
	head, _ = t.Head()
	page.NextAfter, page.Head = cursor.At.Sequence, max(head.Sequence, cursor.At.Sequence)
	return page, nil
}
