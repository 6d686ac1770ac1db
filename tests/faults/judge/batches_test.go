package judge

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// syncScene has names for the parts that tests doctor.
type syncScene struct {
	*scene
	atomic, refused, put, late *Command
}

func filed(id string, version, source int64, status model.Status) model.Entities {
	return model.Entities{Ticket: &model.Entity{ID: id, Version: version, SourceVersion: source, Status: status, Weight: 1, Priority: client.Normal}}
}

func putOf(id string, source int64, status model.Status) model.Request {
	return model.NewRequest(model.PutTicket, id, model.Body{SourceVersion: source, Status: status})
}

// synced has an atomic batch create t1 and t2, and another refused for its second command.
// Then a plain batch closes t1 by a PUT, and sends a late one for it.
func synced() *syncScene {
	s := &syncScene{scene: &scene{clock: honest().clock}}
	first, second := filed("t1", 1, 5, model.Open), filed("t2", 1, 0, model.Open)
	s.atomic = s.do(model.Atomic, "", model.Body{}, client.EventTicketCreated, first)
	s.atomic.Parts = []model.Request{putOf("t1", 5, ""), putOf("t2", 0, "")}
	attempt := &s.atomic.Attempts[0]
	s.log(client.EventTicketCreated, "admin", attempt.RequestID, second)
	attempt.Return, attempt.Answer = s.tick(), model.Answer{Sequence: 2, Results: []model.Result{
		{Status: http.StatusCreated, Body: model.Answer{Sequence: 1, Entities: first}},
		{Status: http.StatusCreated, Body: model.Answer{Sequence: 2, Entities: second}},
	}}

	s.refused = s.do(model.Atomic, "", model.Body{}, "", model.Entities{})
	s.refused.Parts = []model.Request{putOf("t2", 0, model.Closed), model.NewRequest(model.Park, "t2", model.Body{})}
	s.refused.Attempts[0].Code, s.refused.Attempts[0].Index = client.InvalidState, new(1)

	s.put = s.do(model.PutTicket, "t1", putOf("t1", 7, model.Closed).Body, client.EventTicketClosed, filed("t1", 2, 7, model.Closed))
	s.quietly(model.PutTicket, "t1")
	s.late = s.Commands[len(s.Commands)-1]
	s.late.Request, s.late.Attempts[0].Applied = putOf("t1", 6, model.Open), new(false)
	s.put.Batch, s.late.Batch = s.put.Name, s.put.Name
	return s
}

func unanswered(command *Command) {
	command.Keyed, command.Attempts[0].Status, command.Attempts[0].Answer = false, 0, model.Answer{}
}

func TestAnUnansweredAtomicBatchMayBeWholeOrMissing(t *testing.T) {
	for _, events := range []int{0, 2} {
		s := synced()
		s.Commands, s.Events = s.Commands[:1], s.Events[:events]
		unanswered(s.atomic)
		var v Verdict
		assert.True(t, v.Cell(&s.History), v.Violations())
	}
}

func TestDoctoredBatchesAndPutsAreCaught(t *testing.T) {
	for _, c := range []struct {
		guarantee model.Guarantee
		name      string
		doctor    func(*syncScene)
	}{
		{model.Batches, "an unanswered batch without its end", func(s *syncScene) { unanswered(s.atomic); s.Events = slices.Delete(s.Events, 1, 2) }},
		{model.Batches, "an unanswered batch without its start", func(s *syncScene) { unanswered(s.atomic); s.Events = s.Events[1:] }},
		{model.Batches, "another cell's event in between", func(s *syncScene) {
			unanswered(s.atomic)
			s.Commands, s.Events = s.Commands[:1], s.Events[:2]
			s.event(2).Sequence++
		}},
		{model.Batches, "a refused batch's first command kept", func(s *syncScene) {
			s.log(client.EventTicketClosed, "admin", s.refused.Attempts[0].RequestID, filed("t2", 2, 0, model.Closed))
		}},
		{model.Batches, "a result missing", func(s *syncScene) { s.atomic.Attempts[0].Results = s.atomic.Attempts[0].Results[1:] }},
		{model.Batches, "a result that never was", func(s *syncScene) { s.atomic.Attempts[0].Results[0].Body.Entities = filed("t1", 1, 5, model.Closed) }},
		{model.Batches, "a plain batch out of order", func(s *syncScene) { slices.Reverse(s.Commands[2:]) }},
		{model.CheckThenAct, "a late PUT applied", func(s *syncScene) { s.put.Body.SourceVersion = 5 }},
		{model.Linearizable, "the wrong index", func(s *syncScene) { s.refused.Attempts[0].Index = new(0) }},
		{model.Linearizable, "a newer PUT dropped", func(s *syncScene) { s.late.Body.SourceVersion = 8 }},
		{model.Linearizable, "a late PUT called applied", func(s *syncScene) { s.late.Attempts[0].Applied = new(true) }},
		{model.Linearizable, "a source_version not stored", func(s *syncScene) { s.put.Body.SourceVersion = 8 }},
	} {
		t.Run(string(c.guarantee)+"/"+c.name, func(t *testing.T) {
			var v Verdict
			s := synced()
			c.doctor(s)
			assert.False(t, v.Cell(&s.History))
			assert.Positive(t, v.Of(c.guarantee).Violated, v.Violations())
		})
	}
}
