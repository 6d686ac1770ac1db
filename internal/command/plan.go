package command

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
	"allot/internal/store"
)

// plan is a batch decided in order, each command seeing the ones before it.
type plan struct {
	view   *view
	loaded *store.Loaded
	found  findings
	now    time.Time

	read    map[desk.Ref]*store.Row
	changed map[desk.Ref]desk.Entity
	events  []*desk.Event
	results []result
	// firsts finds the result that claimed an idempotency key.
	firsts map[uuid.UUID]int
	// missing, unless empty, voids the plan: load these and decide again.
	missing []desk.Ref
}

type result struct {
	Outcome
	// relative means that Sequence still counts from the start of the batch.
	relative bool
	// claims is set on the outcome that is stored for an idempotency key.
	claims Idempotency
}

// decide takes a nil loaded to mean that no idempotency key has been used before.
func decide(batch []*pending, view *view, loaded *store.Loaded, found findings) *plan {
	if loaded == nil {
		loaded = new(store.Loaded)
	}
	p := &plan{
		view: view, loaded: loaded, found: found, now: view.now(), results: make([]result, 0, len(batch)),
		read:    make(map[desk.Ref]*store.Row, 2*len(batch)),
		changed: make(map[desk.Ref]desk.Entity, 2*len(batch)),
		firsts:  make(map[uuid.UUID]int, len(batch)),
	}
	for _, command := range batch {
		p.results = append(p.results, p.decide(command.Request))
	}
	return p
}

func (p *plan) decide(request Request) result {
	key := request.Idempotency
	if stored, found := key.find(p.loaded.Outcomes); found {
		return key.replay(stored.Fingerprint, result{Outcome: outcomeOf(stored)})
	}
	if i, found := p.firsts[key.key]; found {
		return key.replay(p.results[i].claims.fingerprint, p.results[i])
	}
	decision := desk.Decide(request.Command, p, p.now, len(p.events))
	if decision.Missing != nil {
		p.missing = append(p.missing, *decision.Missing)
		// The rules stop at the first thing that they lack. For a command on
		// hundreds of tickets, a load for each would stall the whole queue.
		for _, ref := range slices.Concat(request.Command.Needs().Refs, slices.Concat(slices.Collect(maps.Values(p.found))...)) {
			p.missing = append(p.missing, p.view.links(ref)...)
		}
		return result{}
	}
	for _, event := range decision.Events {
		event.Actor, event.OnBehalfOf, event.CorrelationID = request.Actor, request.OnBehalfOf, request.CorrelationID
		for _, change := range event.Changes() {
			p.changed[change.Is.Ref()] = change.Is
		}
	}
	if decision.Heard != nil {
		p.changed[decision.Heard.Ref()] = decision.Heard
	}
	p.events = append(p.events, decision.Events...)
	r := result{Outcome: Outcome{Answer: decision.Answer, Refusal: decision.Refusal, Sequence: int64(len(p.events))}, relative: true}
	if key.given() && isFinal(r.Refusal) {
		r.claims, p.firsts[key.key] = key, len(p.results)
	}
	return r
}

// isFinal is false of a refusal that says nothing of the command, and so must not be replayed for it.
func isFinal(refusal *desk.Error) bool {
	return refusal == nil || refusal != desk.ErrOvertaken && refusal.Code != desk.CodeInternal && refusal.Code != desk.CodeUnauthenticated
}

// Get implements desk.State. It notes every row that is read, changed or not, for the commit to guard.
func (p *plan) Get(ref desk.Ref) (desk.Entity, bool) {
	if entity, found := p.changed[ref]; found {
		return entity, true
	}
	row := p.view.rows[ref]
	switch {
	case row == nil:
		return nil, false
	case row.Unreadable != nil:
		panic(row.Unreadable) // desk.Decide turns this into the command's refusal.
	}
	p.read[ref] = row
	return row.Entity, true
}

// Found implements desk.State.
func (p *plan) Found(search desk.Ref) []desk.Ref { return p.found[search] }

func (p *plan) batch(basis store.Basis) *store.Batch {
	batch := &store.Batch{ID: uuid.New(), Basis: basis, Read: p.read, Records: make([]*desk.Record, len(p.events))}
	for i, event := range p.events {
		batch.Records[i] = desk.NewRecord(event)
	}
	for _, entity := range p.changed {
		if beat, ok := entity.(*desk.Heartbeat); ok {
			batch.Heartbeats = append(batch.Heartbeats, beat)
		}
	}
	for _, r := range p.results {
		if !r.claims.given() {
			continue
		}
		batch.Outcomes = append(batch.Outcomes, store.Outcome{
			Key: r.claims.key, Fingerprint: r.claims.fingerprint, Sequence: r.Sequence, Answer: r.Answer, Refusal: r.Refusal,
			InEvent: r.Sequence > 0 && !r.Outdated && p.events[r.Sequence-1].Entities == r.Entities,
		})
	}
	return batch
}

// outcomes numbers the results, given the head of the log before the batch.
func (p *plan) outcomes(head int64) []Outcome {
	outcomes := make([]Outcome, len(p.results))
	for i, r := range p.results {
		if outcomes[i] = r.Outcome; r.relative {
			outcomes[i].Sequence += head
		}
	}
	return outcomes
}
