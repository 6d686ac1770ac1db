package judge

import (
	"cmp"
	"maps"
	"slices"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

func checkCheckThenAct(r *record, f *model.Finding) {
	for _, command := range r.Commands {
		var before int64
		events := r.eventsOf(command)
		if len(events) > 0 {
			before = events[0].Sequence - 1
		} else if outcome := command.Outcome(); outcome != nil && outcome.Succeeded() {
			before = outcome.Sequence
		} else {
			continue
		}
		if sent := command.Body.SourceVersion; sent != 0 && len(events) > 0 {
			if was := r.at(command.Target, before); f.Fails(sent > was.SourceVersion) {
				f.Say("%s had the source_version %d, but was applied to %v", command.Name, sent, was)
			}
		}
		// A PUT's update_id counts only if the ticket changes hands, which Linearizable judges.
		if named := command.Body.UpdateID; named != nil && !command.Verb.Puts() {
			if was := r.at(cmp.Or(command.Body.AssigneeID, command.Target), before); f.Fails(was.UpdateID == *named) {
				f.Say("%s named update_id %d, but was applied to %v", command.Name, *named, was)
			}
		}
		if named := command.Body.Version; named != 0 {
			if was := r.at(command.Target, before); f.Fails(was.Version == named) {
				f.Say("%s named version %d, but was applied to %v", command.Name, named, was)
			}
		}
	}
}

// checkDurable lets an attempt with an unknown outcome have events or none.
// That the events are still there after the last fault is the Journal's part.
func checkDurable(r *record, f *model.Finding) {
	unexplained := maps.Clone(r.caused)
	for _, command := range r.Commands {
		events := r.eventsOf(command)
		for _, attempt := range command.Attempts {
			delete(unexplained, command.cause(attempt))
			switch own := r.caused[command.cause(attempt)]; {
			case attempt.Succeeded():
				logged := len(events) == 0 && command.Verb.MayChangeNothing() || len(events) > 0 && events[len(events)-1].Sequence == attempt.Sequence
				if f.Fails(logged && r.matches(attempt.Entities, attempt.Sequence)) {
					f.Say("%s was acknowledged at %d with %v, but the log has %d events of it and there holds %v",
						attempt.RequestID, attempt.Sequence, attempt.First(), len(events), r.at(command.Target, attempt.Sequence))
				}
			case attempt.Decided() || attempt.TurnedAway():
				if f.Fails(len(own) == 0) {
					f.Say("%s was refused as %q, but wrote event %d", attempt.RequestID, attempt.Code, own[0].Sequence)
				}
			}
		}
	}
	for by, events := range unexplained {
		f.Say("event %d is from the request %q, which nobody sent", events[0].Sequence, by.request)
	}
}

func checkOneOutcome(r *record, f *model.Finding) {
	for _, command := range r.Commands {
		events := r.eventsOf(command)
		if f.Fails(once(command.Verb, events)) {
			f.Say("%s was applied more than once, in events %d to %d", command.Name, events[0].Sequence, events[len(events)-1].Sequence)
		}
		first, originals := command.Outcome(), 0
		for _, attempt := range command.Attempts {
			if !attempt.Decided() {
				continue
			}
			if !attempt.Replayed && !attempt.Batched {
				originals++
			}
			if f.Fails(attempt.Status == first.Status && attempt.Digest == first.Digest && (attempt.Succeeded() || len(events) == 0)) {
				f.Say("the key %s has %d events, and was answered %d %q at %d and then %d %q at %d, or with another body",
					command.Name, len(events), first.Status, first.Code, first.Sequence, attempt.Status, attempt.Code, attempt.Sequence)
			}
		}
		if originals > 1 {
			f.Say("the key %s had %d answers that were not marked as replayed", command.Name, originals)
		}
	}
}

// Replayed judges a keyed command that is sent again after its cell was judged. An erasure may have changed
// the body, so that is compared only with that of a replay which came after the erasure too.
func (v *Verdict) Replayed(was, is Attempt, sameBody bool) {
	v.Check(model.OneOutcome, func(f *model.Finding) {
		if f.Fails(is.Replayed && is.Status == was.Status && is.Code == was.Code && is.Sequence == was.Sequence && (!sameBody || is.Digest == was.Digest)) {
			f.Say("%s was answered %d %q at %d, but after an erasure or pruning %d %q at %d (replayed: %t), or with another body",
				was.RequestID, was.Status, was.Code, was.Sequence, is.Status, is.Code, is.Sequence, is.Replayed)
		}
	})
}

// once reports whether events can be one application: from one request, adjacent, and with no step repeated.
// A PUT and an atomic batch may repeat one.
func once(verb model.Verb, events []Logged) bool {
	type step struct {
		what client.EventType
		on   string
	}
	var steps []step
	for i, event := range events {
		next := step{event.Type, event.First().ID}
		if event.CorrelationID != events[0].CorrelationID || event.Sequence != events[0].Sequence+int64(i) || slices.Contains(steps, next) {
			return false
		}
		if verb != model.PutTicket && verb != model.Atomic {
			steps = append(steps, next)
		}
	}
	return true
}

// checkCommitOrder is the part of OrderedLog that the log alone can't show.
func checkCommitOrder(r *record, f *model.Finding) {
	for _, command := range r.Commands {
		if events := r.eventsOf(command); len(events) > 0 {
			if token := r.acknowledged(command.began()); f.Fails(events[0].Sequence > token) {
				f.Say("%s was sent after %d was acknowledged, but has the sequence %d", command.Name, token, events[0].Sequence)
			}
		}
	}
}
