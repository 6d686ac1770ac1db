package router

import (
	"context"
	"errors"
	"time"

	"allot/internal/cadence"
	"allot/internal/command"
	"allot/internal/desk"
)

const (
	// keptFor is how long a node that doesn't route keeps its board after the last question.
	keptFor = time.Minute
	// patience is how long a request goes on trying while other commands overtake it.
	patience = 4 * time.Second
)

// ask lends out a board that holds every command which was answered before now, and returns its sequence.
func (r *Router) ask(ctx context.Context, everyOpen bool, read func(*loop)) (at int64, err error) {
	if _, err := r.Tail.RefreshForRequest(ctx); err != nil {
		return 0, err
	}
	use := func(l *loop) error {
		r.keep()
		if everyOpen && !l.everyOpen {
			l.everyOpen, l.board = true, nil
		}
		if err := l.catchUp(ctx); err != nil {
			return err
		}
		at = l.at.Sequence
		read(l)
		return nil
	}
	// Whatever lost the board may happen again while it is being loaded, as when assignees are erased one after another.
	for began, tries := time.Now(), 0; tries < 2 || time.Since(began) < patience; tries++ {
		if err = r.withLoop(use); !errors.Is(err, errLost) {
			return at, err
		}
	}
	return 0, desk.Refuse(desk.CodeOverloaded, "the router keeps having to read the desk again; nothing was applied, so try again shortly")
}

// keep puts off the time when an unused board is let go.
func (r *Router) keep() {
	if r.unused != nil {
		r.unused.Reset(keptFor)
		return
	}
	r.unused = time.AfterFunc(keptFor, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if !r.running {
			r.loop = nil
		}
	})
}

// Explain implements query.Board.
func (r *Router) Explain(ctx context.Context, ticket desk.ID, only *desk.Assignee) (e desk.Explanation, waits bool, at int64, err error) {
	at, err = r.ask(ctx, false, func(l *loop) { e, waits = l.board.Explain(ticket, only, l.now()) })
	return e, waits, at, err
}

// InOrder implements query.Board.
func (r *Router) InOrder(ctx context.Context, queue desk.ID, after *desk.Ticket, limit int) (places []*desk.Ticket, at int64, err error) {
	at, err = r.ask(ctx, queue == "", func(l *loop) { places = l.board.InOrder(queue, after, limit) })
	return places, at, err
}

// Next picks a ticket for a request whose command is a *desk.Next, and sends it. If another command comes first, it picks again.
func (r *Router) Next(ctx context.Context, request command.Request) (command.Outcome, error) {
	next := *request.Command.(*desk.Next)
	request.Command = &next
	for began, tries := time.Now(), 0; time.Since(began) < patience; tries++ {
		if _, err := r.ask(ctx, false, func(l *loop) { r.pick(l, &next) }); err != nil {
			return command.Outcome{}, err
		}
		outcome := r.Commands.Do(request)
		r.picked.Delete(next.Pick.TicketID)
		failed := outcome.Refusal != nil && outcome.Refusal.Code == desk.CodeInternal
		if failed || tries == inspectAfter && outcome.Refusal == desk.ErrOvertaken {
			// A damaged ticket is set aside, or every caller would pick it.
			if r.setAsideDamaged(ctx, &next) {
				continue
			}
		}
		if outcome.Refusal != desk.ErrOvertaken {
			return outcome, nil
		}
		if tries >= inspectAfter {
			cadence.Sleep(ctx, refusalPause)
		}
	}
	return command.Outcome{}, desk.Refuse(desk.CodeOverloaded, "other commands kept taking the next ticket first; nothing was applied, so try again shortly")
}

// pick keeps this node's callers from all choosing the same ticket.
func (r *Router) pick(l *loop, next *desk.Next) {
	var others []desk.ID
	next.Pick = l.board.Next(next.AssigneeID, next.QueueID, func(id desk.ID) bool {
		_, taken := r.picked.Load(id)
		if taken {
			others = append(others, id)
		}
		return taken
	}, l.now())
	next.Ahead = l.board.Ahead(next.AssigneeID, others, next.Pick)
	r.picked.Store(next.Pick.TicketID, nil)
}

func (r *Router) setAsideDamaged(ctx context.Context, next *desk.Next) (found bool) {
	_, _ = r.ask(ctx, false, func(l *loop) { // After a failure the command's own refusal is the answer.
		damage, _ := l.inspect(ctx, (&desk.Route{Proposals: append([]desk.Proposal{next.Pick}, next.Ahead...)}).Needs().Refs)
		found = damage.named
	})
	return found
}
