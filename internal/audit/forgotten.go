package audit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/store"
)

const erasurePoll = 50 * time.Millisecond

// erasures tells which of those in the log were over at a head.
type erasures struct {
	head    int64
	running []store.Job
}

// over takes an event of an erasure, whose correlation id is the job's.
func (e erasures) over(event *desk.Event) bool {
	return event.Sequence <= e.head && !slices.ContainsFunc(e.running, func(job store.Job) bool { return job.ID.String() == event.CorrelationID })
}

// awaitErasures returns once no assignee is half renamed, with the count of rewrites from before that was seen.
func (r *Report) awaitErasures(ctx context.Context, s store.Workspace, progress *store.Progress) (int64, error) {
	for {
		rewrites, noRewrites := s.Rewrites(ctx)
		status, noStatus := s.Status(ctx, desk.Position{})
		running, noJobs := s.RunningErasures(ctx)
		if err := cmp.Or(noRewrites, noStatus, noJobs, progress.Reach(ctx, 0)); err != nil {
			return 0, err
		}
		if r.erased = (erasures{status.Head.Sequence, running}); !slices.ContainsFunc(running, func(job store.Job) bool { return job.Kind == store.JobEraseAssignee }) {
			return rewrites, nil
		}
		if !cadence.Sleep(ctx, erasurePoll) {
			return 0, ctx.Err()
		}
	}
}

// hasText reports whether an entity, which may be nil, has what its erasure would take.
func hasText(entity desk.Entity) bool {
	switch e := entity.(type) {
	case *desk.Ticket:
		return e.Subject != nil || e.Attributes != ""
	case *desk.Assignee:
		return e.Name != nil
	}
	return false
}

// checkForgotten follows one entity through an event. It takes and returns the entity's state.text.
func (r *Report) checkForgotten(e *desk.Event, change desk.Change, text int64) int64 {
	ref := change.Is.Ref()
	if text == 0 && (hasText(change.Was) || hasText(change.Is) || ref.Kind == desk.KindTicket && (e.Reason != nil || e.OnBehalfOf != nil)) {
		text = e.Sequence
	}
	if e.Type != desk.EventTicketErased && e.Type != desk.EventAssigneeErased {
		return text
	}
	if text != 0 && r.erased.over(e) {
		r.add(Forgotten, text, "%s was erased at event %d, but the log still has its text", ref, e.Sequence)
	}
	return 0
}

// foldTicket takes a ticket through its next event. While an erasure is under way only some of
// its events have lost their text, so at the edge of one the step is checked without any.
func (r *Report) foldTicket(reached state, e *desk.Event) state {
	change := e.Changes()[0]
	next := state{entity: e.Ticket, sequence: e.Sequence, redacted: e.Redacted, text: r.checkForgotten(e, change, reached.text)}
	if was, existed := reached.entity.(*desk.Ticket); existed && e.Was.Ticket != nil && (e.Type == desk.EventTicketErased || e.Redacted != reached.redacted) {
		reached.entity, change.Was = new(was.WithoutText()), new(e.Was.Ticket.WithoutText())
	}
	r.checkStep(e.Sequence, reached.entity, change)
	return next
}
