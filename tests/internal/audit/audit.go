// Package audit judges a deployment from outside, by the model: it folds the event
// log, and holds the result against what was acknowledged and what each store serves.
package audit

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// Audit covers the entities whose ids start with a prefix, so a deployment may
// hold other data and serve other callers meanwhile. Acknowledge is safe for
// concurrent use; the rest is for when the load is over.
type Audit struct {
	model.Verdict
	// Events is the number folded.
	Events int
	// Lists is the number of lists on which the read model was compared with the owner.
	Lists int
	// Routed is the number of times that the router gave someone a ticket.
	Routed int

	prefix string
	desk   *model.Desk

	mu           sync.Mutex
	acknowledged map[int64]client.Result
}

// New starts an audit of what is created under prefix after the sequence head.
func New(prefix string, head int64) *Audit {
	return &Audit{prefix: prefix, desk: model.NewDesk(prefix, head), acknowledged: map[int64]client.Result{}}
}

// Head is the sequence of the last event folded.
func (a *Audit) Head() int64 { return a.desk.Head }

// PeakLoad is the most weight that one assignee held at any point of the log.
func (a *Audit) PeakLoad() int { return a.desk.PeakLoad }

func (a *Audit) violate(guarantee model.Guarantee, format string, args ...any) {
	a.Note(guarantee, fmt.Errorf(format, args...))
}

// Acknowledge records a command that succeeded and changed something, with the
// update_id that it named, if any. The log must hold it at its sequence.
func (a *Audit) Acknowledge(result client.Result, updateID *int64) {
	if updateID != nil && (result.Assignee == nil || result.Assignee.UpdateID != *updateID+1) {
		a.violate(model.CheckThenAct, "the command at sequence %d named update_id %d, but left %v", result.Sequence, *updateID, model.EntityOf(result.Assignee))
	}
	a.mu.Lock()
	_, taken := a.acknowledged[result.Sequence]
	a.acknowledged[result.Sequence] = result
	a.mu.Unlock()
	if taken {
		a.violate(model.OrderedLog, "two commands were acknowledged with sequence %d", result.Sequence)
	}
}

// Fold takes the next event of the unfiltered log.
func (a *Audit) Fold(event client.Event) {
	folded := a.desk.Fold(model.EventOf(event))
	a.Check(model.OrderedLog, func(f *model.Finding) { f.NoGap(folded) })
	a.Event(a.desk, folded)
	if a.Events++; folded.Routed() {
		a.Routed++
	}

	result := a.acknowledged[event.Sequence]
	delete(a.acknowledged, event.Sequence)
	const differs = "sequence %d was acknowledged as %v, but the log has %v"
	if ticket := model.EntityOf(result.Ticket); ticket != nil && (folded.Ticket == nil || *ticket != *folded.Ticket) {
		a.violate(model.Durable, differs, event.Sequence, ticket, folded.Ticket)
	} else if assignee := model.EntityOf(result.Assignee); assignee != nil && folded.Assignee != nil && *assignee != *folded.Assignee {
		a.violate(model.Durable, differs, event.Sequence, assignee, folded.Assignee)
	}
}

// EndOfLog notes every acknowledged command that no event accounted for.
func (a *Audit) EndOfLog() {
	for _, sequence := range slices.Sorted(maps.Keys(a.acknowledged)) {
		a.violate(model.Durable, "sequence %d was acknowledged, but is not in the log", sequence)
	}
	clear(a.acknowledged)
}
