package readmodel

import (
	"context"

	"allot/internal/desk"
)

// Shed takes out the next tickets that pruning has dropped, whatever their versions. Like a step,
// it applies only to the watermark that it was made from.
func (m *Model) Shed(ctx context.Context, from Watermark, tickets []*desk.Ticket) error {
	to, counts := from, Counts{}
	to.Drops += int64(len(tickets))
	args := []any{from.position(), to.encode(), len(tickets)}
	for _, ticket := range tickets {
		args = append(args, entityKey(ticket.Ref()), appendIndexes(nil, indexes(ticket)))
		counts.AddEntities(ticket, -1)
	}
	for name, change := range counts {
		args = append(args, name, change)
	}
	return m.write(ctx, shedScript, []string{m.keys().slot(from.Slot)}, args...)
}
