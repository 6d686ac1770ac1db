package judge

import (
	"allot/tests/internal/model"
)

func checkBatches(r *record, f *model.Finding) {
	// reached is the highest token that each plain batch has had, up to the command in hand.
	reached := map[string]int64{}
	for _, command := range r.Commands {
		outcome, events := command.Outcome(), r.eventsOf(command)
		if command.Verb == model.Atomic {
			r.checkAtomic(f, command, events)
		}
		if command.Batch == "" || outcome == nil || !outcome.Succeeded() {
			continue
		}
		if f.Fails(outcome.Sequence-int64(len(events)) >= reached[command.Batch]) {
			f.Say("%s has the token %d, so it applied before an earlier command of its batch, which has %d", command.Name, outcome.Sequence, reached[command.Batch])
		}
		reached[command.Batch] = outcome.Sequence
	}
}

// checkAtomic goes by the log, so it judges a batch that got no answer too.
func (r *record) checkAtomic(f *model.Finding, command *Command, events []Logged) {
	outcome := command.Outcome()
	if outcome != nil && outcome.Succeeded() && f.Fails(r.answersEach(command, outcome)) {
		f.Say("the results of the atomic batch %s are not what the log holds after each of its commands", command.Name)
	}
	if len(events) == 0 {
		return
	}
	first, last := events[0], events[len(events)-1]
	if f.Fails(last.Sequence-first.Sequence == int64(len(events)-1)) {
		f.Say("the atomic batch %s has only %d of the events %d to %d", command.Name, len(events), first.Sequence, last.Sequence)
	}
	expected, refusal := r.desks[r.done(first.Sequence-1)].Expect(command.Request, first.RecordedAt)
	if f.Fails(refusal == "" && sameEvents(expected, events)) {
		f.Say("the atomic batch %s has %d events from %d on, where all of its commands give %d and the refusal %q",
			command.Name, len(events), first.Sequence, len(expected), refusal)
	}
}

func (r *record) answersEach(command *Command, outcome *Attempt) bool {
	var token int64
	for i, result := range outcome.Results {
		if i >= len(command.Parts) || result.Body.Sequence < token ||
			result.Body.First().ID != command.Parts[i].Target || !r.matches(result.Body.Entities, result.Body.Sequence) {
			return false
		}
		token = result.Body.Sequence
	}
	return len(outcome.Results) == len(command.Parts) && token == outcome.Sequence
}
