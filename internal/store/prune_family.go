package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"allot/internal/desk"
)

// families links tickets with their reviews, both ways. A family is dropped together or not at all.
type families map[desk.ID][]desk.ID

// join takes a ticket and what it is a review of, which may be nothing.
func (f families) join(review, original desk.ID) {
	if original != "" && !slices.Contains(f[review], original) {
		f[review], f[original] = append(f[review], original), append(f[original], review)
	}
}

// keep takes a ticket and all its family out of a set.
func (f families) keep(id desk.ID, going map[desk.ID]Drop) {
	delete(going, id)
	for _, kin := range f[id] {
		if _, found := going[kin]; found {
			f.keep(kin, going)
		}
	}
}

// droppable returns those of some closed tickets, and of their families, that may go with the events through a sequence.
// It is given the links that those events show. A family that they leave untouched has all its others in the checkpoint.
func (w Workspace) droppable(ctx context.Context, closed []desk.ID, links families, through int64) ([]Drop, error) {
	members := map[desk.ID]bool{}
	for next := closed; len(next) > 0; {
		if err := w.db.each(ctx, func(rows *sql.Rows) error {
			var review, original string
			err := rows.Scan(&review, &original)
			links.join(desk.ID(review), desk.ID(original))
			return err
		}, `SELECT c.id, coalesce(c.review_of, '') FROM unnest($2::text[]) wanted, LATERAL (
				SELECT id, review_of FROM allot_checkpoints WHERE workspace_id = $1 AND kind = 'ticket' AND id = wanted LIMIT 1) c
			UNION ALL SELECT c.id, c.review_of FROM unnest($2::text[]) wanted, LATERAL (
				SELECT id, review_of FROM allot_checkpoints WHERE workspace_id = $1 AND review_of = wanted OFFSET 0) c`, texts(next)); err != nil {
			return nil, err
		}
		var kin []desk.ID
		for _, id := range next {
			members[id], kin = true, append(kin, links[id]...)
		}
		next = slices.DeleteFunc(kin, func(id desk.ID) bool { return members[id] })
	}
	going, err := w.closedBy(ctx, slices.Collect(maps.Keys(members)), through)
	for id := range members {
		if _, found := going[id]; !found {
			links.keep(id, going)
		}
	}
	return slices.Collect(maps.Values(going)), err
}

// closedBySQL holds for a ticket that was closed by the sequence $2, and not touched since.
const closedBySQL = `status = 'closed' AND sequence <= $2`

func (w Workspace) closedBy(ctx context.Context, ids []desk.ID, through int64) (map[desk.ID]Drop, error) {
	closed := map[desk.ID]Drop{}
	for page := range slices.Chunk(ids, sliceSize) {
		drops, err := all[Drop](ctx, w.db, `SELECT id AS ticket_id, queue_id FROM `+rowsByKeySQL("allot_tickets", "id", "$3::text[]")+` t WHERE `+closedBySQL, through, texts(page))
		if err != nil {
			return nil, err
		}
		for _, drop := range drops {
			closed[drop.TicketID] = drop
		}
	}
	return closed, nil
}

// CountDroppable counts the tickets that pruning through a sequence would drop. It reads the whole table.
func (w Workspace) CountDroppable(ctx context.Context, through int64) (int64, error) {
	w = w.Bulk()
	links := families{}
	if err := w.walk(ctx, desk.KindTicket, `strpos(doc, '"review_of":"') > 0`, nil, func(rows []Row) error {
		for _, row := range rows {
			if review := row.ticket(); review != nil {
				links.join(review.ID, review.ReviewOf)
			}
		}
		return nil
	}); err != nil {
		return 0, err
	}
	going, err := w.closedBy(ctx, slices.Collect(maps.Keys(links)), through)
	if err != nil {
		return 0, err
	}
	alone := len(going)
	for id := range links {
		if _, found := going[id]; !found {
			links.keep(id, going)
		}
	}
	closed, err := one[int64](ctx, w.db, `SELECT count(*) FROM allot_tickets WHERE workspace_id = $1 AND `+closedBySQL, through)
	return max(0, closed-int64(alone-len(going))), err
}
