package router

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"allot/internal/cadence"
	"allot/internal/command"
	"allot/internal/desk"
	"allot/internal/planner"
)

const (
	// A proposal is refused when the board is behind, so news is waited for before planning again.
	refusalPause = 5 * time.Millisecond
	// After inspectAfter refusals in a row, the proposal's rows are checked for damage.
	inspectAfter = 5
	// More than maxRefusals in a row mean that the board is wrong, not behind.
	maxRefusals = 200
)

// carryOut sends a plan's proposals, and tells the board if any was not carried out.
func (l *loop) carryOut(ctx context.Context, plan *planner.Plan) error {
	if len(plan.Proposals) == 0 {
		return nil
	}
	placed, err := l.route(ctx, plan.Proposals)
	if placed > 0 {
		l.refusals = 0
	}
	if err == nil && placed == len(plan.Proposals) {
		return nil
	}
	l.board.Unfinished(plan)
	if err != nil || placed > 0 {
		return err
	}
	switch l.refusals++; {
	case l.refusals == inspectAfter:
		first := desk.Route{Proposals: plan.Proposals[:1]}
		_, err = l.inspect(ctx, first.Needs().Refs)
	case l.refusals > maxRefusals:
		err = fmt.Errorf("%w: its proposals are all refused", errLost)
	default:
		cadence.Sleep(ctx, refusalPause)
	}
	return err
}

// route counts the tickets that it placed. One damaged row fails a whole
// command, so a failed one is halved until what fails it has been set aside.
func (l *loop) route(ctx context.Context, proposals []desk.Proposal) (placed int, err error) {
	cmd := &desk.Route{Proposals: proposals}
	did, failure := l.send(ctx, cmd)
	if !desk.HasCode(failure, desk.CodeInternal) {
		return did.placed, failure
	}
	switch found, err := l.inspect(ctx, cmd.Needs().Refs); {
	case err != nil || found.named:
		return 0, err
	case len(proposals) == 1:
		return 0, l.setAsideFailed(desk.Ref{Kind: desk.KindTicket, ID: proposals[0].TicketID}, found, failure)
	}
	// The second half rests on the first, so it is left to the next plan.
	return l.route(ctx, proposals[:len(proposals)/2])
}

// wake acts on deadlines, and halves a failed command as route does.
// The board names an entity again soon if no event comes of it.
func (l *loop) wake(ctx context.Context, refs []desk.Ref, servingSince time.Time) error {
	if len(refs) == 0 {
		return nil
	}
	did, failure := l.send(ctx, &desk.Wake{Refs: refs, ServingSince: servingSince})
	if failure == nil && did.events == 0 {
		// Most likely the board was behind, but a damaged row can also decode as one with nothing due.
		_, err := l.inspect(ctx, refs)
		return err
	}
	if !desk.HasCode(failure, desk.CodeInternal) {
		return failure
	}
	switch found, err := l.inspect(ctx, refs); {
	case err != nil || found.named:
		return err
	case len(refs) == 1:
		return l.setAsideFailed(refs[0], found, failure)
	}
	if err := l.wake(ctx, refs[:len(refs)/2], servingSince); err != nil {
		return err
	}
	return l.wake(ctx, refs[len(refs)/2:], servingSince)
}

// send runs a command and follows the log past it.
func (l *loop) send(ctx context.Context, cmd desk.Command) (effect, error) {
	id := uuid.NewString()
	outcome := l.Commands.DoInTurn(command.Request{Command: cmd, Actor: desk.RouterActor, CorrelationID: id})
	if outcome.Refusal != nil {
		return effect{}, outcome.Refusal
	}
	if head, _ := l.Tail.Head(); head.Sequence < outcome.Sequence {
		if _, err := l.Tail.Refresh(ctx); err != nil {
			return effect{}, err
		}
	}
	return l.follow(ctx, outcome.Sequence, id)
}
