package judge

import (
	"net/http"
	"strconv"
	"time"

	"allot/tests/internal/client"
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

func (s *scene) log(what client.EventType, actor, request string, changed Entities) {
	s.Head++
	s.Events = append(s.Events, Event{
		Sequence: s.Head, ID: "e" + strconv.FormatInt(s.Head, 10), Type: what, Actor: actor, CorrelationID: request,
		Entities: changed, RecordedAt: s.tick(), Seen: s.tick(),
	})
}

// do sends a command that succeeds with one event, or with none is refused for want of room.
func (s *scene) do(verb Verb, target string, body Body, what client.EventType, entities Entities) *Command {
	name := "k" + strconv.Itoa(len(s.Commands))
	attempt := Attempt{RequestID: name + ".1", Call: s.tick(), Status: http.StatusConflict, Answer: Answer{Code: client.AtCapacity, Entities: entities}}
	if what != "" {
		s.log(what, "admin", attempt.RequestID, entities)
		attempt.Status, attempt.Code, attempt.Sequence = http.StatusOK, "", s.Head
	}
	attempt.Return = s.tick()
	command := &Command{Name: name, Keyed: true, Verb: verb, Target: target, Body: body, Attempts: []Attempt{attempt}}
	s.Commands = append(s.Commands, command)
	return command
}

func (s *scene) read(fresh client.Freshness, shown *Entity, mark client.Projection) *Read {
	s.Reads = append(s.Reads, Read{
		Target: shown.ID, Freshness: fresh, Call: s.tick(), Return: s.tick(), Status: http.StatusOK,
		View: View{Entities: Entities{Assignee: shown}, Projection: mark},
	})
	return &s.Reads[len(s.Reads)-1]
}

func ana(updateID int64, load int) *Entity {
	return &Entity{ID: "ana", Status: Available, Capacity: 1, Queues: "q", UpdateID: updateID, Load: load}
}

func ticket(id string, version int64, status Status, holder, last string) *Entity {
	return &Entity{ID: id, Version: version, Status: status, AssigneeID: holder, LastAssigneeID: last, Weight: 1, Priority: client.Normal, QueueID: "q"}
}

// honest has Ana, with room for one, take t1 and be refused t2. Then t1 is
// closed by a request that gets no answer, and the router gives her t2.
func honest() *scene {
	s := &scene{clock: time.Now()}
	s.do(CreateAssignee, "ana", Body{ID: "ana", Capacity: 1, Queues: "q"}, client.EventAssigneeCreated, Entities{Assignee: ana(0, 0)})
	for _, id := range []string{"t1", "t2"} {
		s.do(CreateTicket, id, Body{ID: id, QueueID: "q"}, client.EventTicketCreated, Entities{Ticket: ticket(id, 1, Open, "", "")})
	}
	held := ticket("t1", 2, Assigned, "ana", "ana")
	s.assign = s.do(Assign, "t1", Body{AssigneeID: "ana", UpdateID: new(int64(0)), Version: 1}, client.EventTicketAssigned, Entities{Ticket: held, Assignee: ana(1, 1)})
	replay := s.assign.Attempts[0]
	replay.RequestID, replay.Replayed, replay.Call, replay.Return = "again", true, s.tick(), s.tick()
	s.assign.Attempts = append(s.assign.Attempts, replay)
	s.refusal = s.do(Assign, "t2", Body{AssigneeID: "ana", IfRoom: true}, "", Entities{Ticket: ticket("t2", 1, Open, "", ""), Assignee: ana(1, 1)})

	s.read(client.Freshness{}, ana(0, 0), client.Projection{Sequence: 3, LagSeconds: 0.9})
	s.read(client.Freshness{MinSequence: 4}, ana(1, 1), client.Projection{Sequence: 4})
	s.read(client.Strong, ana(1, 1), client.Projection{Sequence: 4})
	list := s.read(client.Freshness{}, ana(1, 1), client.Projection{Sequence: 4})
	list.Held, list.Items = true, []Entity{*held}

	renamed := ticket("t1", 3, Assigned, "ana", "ana")
	renamed.Subject = "Help"
	s.rename = s.do(UpdateTicket, "t1", Body{Subject: "Help"}, client.EventTicketUpdated, Entities{Ticket: renamed})
	closed := ticket("t1", 4, Closed, "", "ana")
	closed.Subject = "Help"
	s.unanswered = s.do(Close, "t1", Body{}, client.EventTicketClosed, Entities{Ticket: closed, Assignee: ana(2, 0)})
	s.unanswered.Keyed, s.unanswered.Attempts[0].Status, s.unanswered.Attempts[0].Answer = false, 0, Answer{}

	s.log(client.EventTicketAssigned, routerActor, "", Entities{Ticket: ticket("t2", 2, Assigned, "ana", "ana"), Assignee: ana(3, 1)})
	s.Quiet = Moment{s.tick(), s.Head}
	return s
}

// event is the one at a sequence.
func (s *scene) event(sequence int) *Event { return &s.Events[sequence-1] }
