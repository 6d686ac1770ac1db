package store

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lib/pq"

	"allot/internal/desk"
)

// CheckErasable refuses a ticket that can't be erased as it stands.
func (w Workspace) CheckErasable(ctx context.Context, id desk.ID) error {
	ticket, err := readEntity[*desk.Ticket](ctx, w.db, desk.KindTicket, id)
	if refusal := desk.TicketErasable(id, ticket); err == nil && refusal != nil {
		return errorOr(w.attach(ctx, []*desk.Ticket{ticket}), refusal)
	}
	return err
}

// WithReviews returns a ticket's id, and then those of its reviews and of theirs.
// The reviews' rows are searched, as the events that made them may have been pruned.
func (w Workspace) WithReviews(ctx context.Context, id desk.ID) ([]desk.ID, error) {
	reviews := rowsOf("allot_tickets")
	reviews.after, reviews.where = desk.ReviewPrefix, `id < 'review.'`
	ids := []desk.ID{id}
	for level := ids; ; {
		escalated, err := all[desk.ID](ctx, w.db, `SELECT id FROM `+rowsByKeySQL("allot_tickets", "id", "$2::text[]")+` t WHERE escalation IS NOT NULL`, texts(level))
		if err != nil || len(escalated) == 0 {
			return ids, err
		}
		needles := make([]string, len(escalated))
		for i, id := range escalated {
			needles[i] = desk.Member("review_of", id)
		}
		found, err := searchKeys[desk.ID](ctx, w.Bulk().db, reviews, needles)
		if err != nil {
			return nil, err
		}
		// The needle may have been in a ticket's attributes.
		level = nil
		for _, candidate := range found {
			review, err := readEntity[*desk.Ticket](ctx, w.db, desk.KindTicket, candidate)
			if err != nil {
				return nil, err
			}
			if review != nil && slices.Contains(escalated, review.ReviewOf) {
				level = append(level, candidate)
			}
		}
		ids = append(ids, level...)
	}
}

// SetThrough records the last event that a job concerns.
func (w Workspace) SetThrough(ctx context.Context, job *Job, through int64) error {
	job.Through = through
	return w.db.do(ctx, `UPDATE allot_jobs SET through = $3 WHERE workspace_id = $1 AND id = $2`, job.ID, through)
}

// EraseTickets takes the text of a ticket and its reviews from their history, up to the job's Through.
// Their rows are desk.EraseTicket's to change, and what was written since is new text.
func (e *Eraser) EraseTickets(ctx context.Context, ids []desk.ID) error {
	e.redaction, e.Tickets = desk.Redaction{Tickets: ids}, int64(len(ids))
	through := int64(math.MaxInt64)
	if e.Job != nil {
		through = e.Job.Through
	}
	// No outcome from before the ticket was made can hold it. But one of a dropped ticket with its id may refer
	// to attributes that are about to be deleted, so then those lose their text too.
	made, err := one[int64](ctx, e.db(), `SELECT coalesce((SELECT CASE WHEN type = $3 THEN sequence END FROM allot_events
		WHERE workspace_id = $1 AND ticket_id = $2 AND NOT (
			(SELECT drops > 0 FROM allot_logs WHERE workspace_id = $1) AND EXISTS (SELECT FROM allot_attributes WHERE workspace_id = $1 AND ticket_id = $2))
		ORDER BY ticket_id, sequence LIMIT 1), 0)`, string(ids[0]), desk.EventTicketCreated)
	if err != nil {
		return err
	}
	// Under the lock each rewrite is counted, which tells a verify beside it to look again.
	events, checkpoints := storedEvents, make([]find, len(ids))
	events.locks = true
	for i, id := range ids {
		history := eventsIn(0, through, "sequence")
		history.where += " AND ticket_id = " + pq.QuoteLiteral(string(id))
		if err := e.redactFound(ctx, history, []string{""}, events, &e.Events); err != nil {
			return err
		}
		checkpoints[i].Key = string(id)
	}
	if err := e.redactFound(ctx, outcomesIn(made, through), e.redaction.Needles(), storedOutcomes, &e.Outcomes); err != nil || e.Job == nil {
		return err
	}
	return e.finish(ctx, func(tx session) error {
		atFloor := storedCheckpoints(desk.KindTicket)
		atFloor.where += fmt.Sprint(" AND sequence <= ", through)
		if err := e.redact(ctx, atFloor, checkpoints, new(int64)); err != nil {
			return err
		}
		// The same attributes may have been sent again since. Under the lock, no commit is about to name them.
		return tx.do(ctx, `
			DELETE FROM allot_attributes a WHERE workspace_id = $1 AND ticket_id = ANY ($2) AND NOT EXISTS (
				SELECT FROM allot_events WHERE workspace_id = $1 AND ticket_id = a.ticket_id AND sequence > $3 AND strpos(body, a.digest::text) > 0 OFFSET 0)`,
			texts(ids), through)
	})
}
