package judge

import (
	"net/http"
	"strconv"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// scene is a history that breaks no promise, with names for the parts that tests doctor.
type scene struct {
	History
	clock time.Time

	assign, refusal, rename, unanswered *Command
}

// Indexes into a scene's reads.
const (
	laggingRead = iota
	tokenRead
	strongRead
	listRead
)

func (s *scene) tick() time.Time {
	s.clock = s.clock.Add(100 * time.Millisecond)
	return s.clock
}

func (s *scene) log(what client.EventType, actor, request string, changed model.Entities) {
	s.Head++
	s.Events = append(s.Events, Logged{model.Event{
		Sequence: s.Head, ID: "e" + strconv.FormatInt(s.Head, 10), Type: what, Actor: actor, CorrelationID: request,
		Entities: changed, OccurredAt: s.clock, RecordedAt: s.tick(),
	}, s.tick()})
}

// do sends a command that succeeds with one event, or with none is refused for want of room.
func (s *scene) do(verb model.Verb, target string, body model.Body, what client.EventType, entities model.Entities) *Command {
	name := "k" + strconv.Itoa(len(s.Commands))
	attempt := Attempt{RequestID: name + ".1", Call: s.tick(), Status: http.StatusConflict, Answer: model.Answer{Code: client.AtCapacity, Entities: entities}}
	if what != "" {
		s.log(what, "admin", attempt.RequestID, entities)
		attempt.Status, attempt.Code, attempt.Sequence = http.StatusOK, "", s.Head
	}
	attempt.Return = s.tick()
	command := &Command{Name: name, Keyed: true, Request: model.NewRequest(verb, target, body), Attempts: []Attempt{attempt}}
	s.Commands = append(s.Commands, command)
	return command
}

// quietly sends a command that succeeds with no event.
func (s *scene) quietly(verb model.Verb, target string) {
	attempt := &s.do(verb, target, model.Body{}, "", model.Entities{}).Attempts[0]
	attempt.Status, attempt.Code, attempt.Sequence = http.StatusOK, "", s.Head
}

func (s *scene) read(fresh client.Freshness, shown *model.Entity, mark client.Projection) *Read {
	s.Reads = append(s.Reads, Read{
		Target: shown.ID, Freshness: fresh, Call: s.tick(), Return: s.tick(), Status: http.StatusOK,
		View: View{Entities: model.Entities{Assignee: shown}, Projection: mark},
	})
	return &s.Reads[len(s.Reads)-1]
}

func ana(updateID int64, load int) *model.Entity {
	return &model.Entity{ID: "ana", Status: model.Available, Present: true, OnShift: true, Capacity: 1, Queues: model.SetOf("q"), UpdateID: updateID, Load: load}
}

func ticket(id string, version int64, status model.Status, holder, last string) *model.Entity {
	return &model.Entity{ID: id, Version: version, Status: status, AssigneeID: holder, LastAssigneeID: last, Weight: 1, Priority: client.Normal, QueueID: "q"}
}

// honest has Ana, with room for one, take t1 and be refused t2. Then t1 is
// closed by a request that gets no answer, and the router gives her t2.
func honest() *scene {
	s := &scene{clock: time.Now()}
	s.do(model.CreateAssignee, "ana", model.Body{Capacity: new(1), Queues: model.SetOf("q")}, client.EventAssigneeCreated, model.Entities{Assignee: ana(0, 0)})
	for _, id := range []string{"t1", "t2"} {
		s.do(model.CreateTicket, id, model.Body{QueueID: "q"}, client.EventTicketCreated, model.Entities{Ticket: ticket(id, 1, model.Open, "", "")})
	}
	held := ticket("t1", 2, model.Assigned, "ana", "ana")
	s.assign = s.do(model.Assign, "t1", model.Body{AssigneeID: "ana", UpdateID: new(int64(0)), Version: 1}, client.EventTicketAssigned, model.Entities{Ticket: held, Assignee: ana(1, 1)})
	replay := s.assign.Attempts[0]
	replay.RequestID, replay.Replayed, replay.Call, replay.Return = "again", true, s.tick(), s.tick()
	s.assign.Attempts = append(s.assign.Attempts, replay)
	s.refusal = s.do(model.Assign, "t2", model.Body{AssigneeID: "ana", IfRoom: true}, "", model.Entities{Ticket: ticket("t2", 1, model.Open, "", ""), Assignee: ana(1, 1)})

	s.read(client.Freshness{}, ana(0, 0), client.Projection{Sequence: 3, LagSeconds: 0.9})
	s.read(client.Freshness{MinSequence: 4}, ana(1, 1), client.Projection{Sequence: 4})
	s.read(client.Strong, ana(1, 1), client.Projection{Sequence: 4})
	list := s.read(client.Freshness{}, ana(1, 1), client.Projection{Sequence: 4})
	list.Held, list.Items = true, []model.Entity{*held}

	renamed := ticket("t1", 3, model.Assigned, "ana", "ana")
	renamed.Subject = model.Text("Help")
	s.rename = s.do(model.UpdateTicket, "t1", model.Body{Subject: "Help"}, client.EventTicketUpdated, model.Entities{Ticket: renamed})
	closed := ticket("t1", 4, model.Closed, "", "ana")
	closed.Subject = model.Text("Help")
	s.unanswered = s.do(model.Close, "t1", model.Body{}, client.EventTicketClosed, model.Entities{Ticket: closed, Assignee: ana(2, 0)})
	s.unanswered.Keyed, s.unanswered.Attempts[0].Status, s.unanswered.Attempts[0].Answer = false, 0, model.Answer{}

	s.log(client.EventTicketAssigned, model.RouterActor, "", model.Entities{Ticket: ticket("t2", 2, model.Assigned, "ana", "ana"), Assignee: ana(3, 1)})
	s.Quiet = Moment{s.tick(), s.Head}
	return s
}

// event is the one at a sequence.
func (s *scene) event(sequence int) *Logged { return &s.Events[sequence-1] }
