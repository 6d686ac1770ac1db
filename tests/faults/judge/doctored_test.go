package judge

import (
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// formerAcme had acme's id, and a serial that starts with acme's.
var home, acme, formerAcme = NewTenant("default", 2), NewTenant("acme", 1), NewTenant("acme", 12)

func TestAnHonestHistoryPassesEveryChecker(t *testing.T) {
	var v Verdict
	s := honest()
	assert.True(t, v.Cell(&s.History))
	assert.True(t, v.Cell(&punctual().History))
	assert.True(t, v.Cell(&synced().History))
	v.Run(ended(s.Events))
	v.Feed(fed(true, 1, 2, 1, 2, 3))
	v.Feed(fed(false, 1, 2, 3))
	v.Note(model.Recovery, nil)
	v.Add(model.Forgotten, erasedAt(s.clock).Search("an answer", s.tick(), []byte(`{"id":"c1-t0"}`), ""))
	v.Shown(acme, "an answer", []byte(`{"name":"`+acme.Mark+`","attributes":{"of":"`+acme.Mark+`"}}`))
	v.ScrapedAtRest(acme, []byte("# TYPE allot_log_head gauge\nallot_log_head{workspace=\"acme\"} 1e+06\n"), 1_000_000)
	v.ScrapedAtRest(home, []byte("allot_log_head 7\nallot_open_streams 2\n"), 7)
	assert.Empty(t, v.Violations())
	for _, guarantee := range model.Guarantees {
		assert.Positive(t, v.Of(guarantee).Checked, guarantee)
	}
}

func TestDoctoredCellsAreCaught(t *testing.T) {
	for _, c := range []struct {
		guarantee model.Guarantee
		name      string
		doctor    func(*scene)
	}{
		{model.Capacity, "a second ticket behind a false load", func(s *scene) { s.event(6).Ticket = ticket("t1", 4, model.Assigned, "ana", "ana") }},
		{model.Capacity, "a channel's limit passed", func(s *scene) {
			s.event(7).Ticket.Channel, s.event(7).Assignee.ChannelLimits = "chat", model.NumbersOf(map[string]int{"chat": 0})
		}},
		{model.SingleHolder, "a ticket missing from its channel's load", func(s *scene) { s.event(7).Ticket.Channel = "chat" }},
		{model.SingleHolder, "a load that is not the weight held", func(s *scene) { s.event(6).Assignee.Load = 1 }},
		{model.SingleHolder, "a closed ticket with a holder", func(s *scene) { s.event(7).Ticket.Status = model.Closed }},
		{model.SingleHolder, "a held ticket assigned again", func(s *scene) {
			s.log(client.EventTicketAssigned, model.RouterActor, "", model.Entities{
				Ticket: ticket("t2", 3, model.Assigned, "bo", "bo"), Assignee: &model.Entity{ID: "bo", Capacity: 1, Load: 1}, Previous: ana(4, 0),
			})
		}},
		{model.CheckThenAct, "a stale update_id applied", func(s *scene) { s.assign.Body.UpdateID = new(int64(7)) }},
		{model.CheckThenAct, "a stale version applied", func(s *scene) { s.assign.Body.Version = 7 }},
		{model.Durable, "an acknowledged event lost", func(s *scene) { s.Events = s.Events[:4] }},
		{model.Durable, "a refusal that wrote", func(s *scene) { s.event(6).CorrelationID = s.refusal.Attempts[0].RequestID }},
		{model.Durable, "unavailable, yet applied", func(s *scene) { s.unanswered.Attempts[0].Code = client.Unavailable }},
		{model.Durable, "an event that nobody asked for", func(s *scene) { s.event(6).CorrelationID = "stranger" }},
		{model.OneOutcome, "a retry applied again", func(s *scene) { s.event(5).CorrelationID = "again" }},
		{model.OneOutcome, "a batch applied twice", func(s *scene) { s.event(6).CorrelationID, s.event(6).Type = s.event(5).CorrelationID, s.event(5).Type }},
		{model.OneOutcome, "a replay with another body", func(s *scene) { s.assign.Attempts[1].Digest++ }},
		{model.OneOutcome, "a replay not marked", func(s *scene) { s.assign.Attempts[1].Replayed = false }},
		{model.OrderedLog, "an update_id skipped", func(s *scene) { s.event(7).Assignee.UpdateID++ }},
		{model.OrderedLog, "a later commit numbered earlier", func(s *scene) { s.Commands[1].Attempts[0].Call = s.tick() }},
		{model.HonestWatermark, "data older than its watermark", func(s *scene) { s.Reads[laggingRead].Projection.Sequence = 4 }},
		{model.HonestWatermark, "lag understated", func(s *scene) { s.Reads[laggingRead].Projection.LagSeconds = 0.1 }},
		{model.HonestWatermark, "long lag not marked stale", func(s *scene) { s.Reads[laggingRead].Projection.LagSeconds = 2 }},
		{model.HonestWatermark, "a list that lacks a ticket", func(s *scene) { s.Reads[listRead].Items = nil }},
		{model.HonestWatermark, "a 404 for what exists", func(s *scene) { s.Reads[laggingRead].Status = http.StatusNotFound }},
		{model.HonestWatermark, "a version that never was", func(s *scene) { s.Reads[laggingRead].Assignee.Capacity = 9 }},
		{model.ReadYourWrites, "data older than the token", func(s *scene) { s.Reads[tokenRead].Assignee = ana(0, 0) }},
		{model.ReadYourWrites, "stale data not marked", func(s *scene) {
			s.Reads[laggingRead].Freshness = client.Freshness{MinSequence: 4, OnLag: client.ServeStale}
		}},
		{model.ReadYourWrites, "a true token refused", func(s *scene) { s.Reads[tokenRead].Code = client.UnknownSequence }},
		{model.NoIdleWait, "a freed slot unnoticed", func(s *scene) { s.Events = s.Events[:6] }},
		{model.Linearizable, "a strong read of the past", func(s *scene) { s.Reads[strongRead].Assignee = ana(0, 0) }},
		{model.Linearizable, "a refusal the rules don't give", func(s *scene) { s.refusal.Attempts[0].Code = client.InvalidState }},
		{model.Linearizable, "a refusal from the future", func(s *scene) {
			s.refusal.Attempts[0].Call, s.refusal.Attempts[0].Return = s.Commands[0].Attempts[0].Call, s.Commands[1].Attempts[0].Return
		}},
		{model.Linearizable, "another effect than was asked for", func(s *scene) { s.rename.Body.Subject = "Other" }},
		{model.Linearizable, "routed to someone who is absent", func(s *scene) { s.event(6).Assignee.Present = false }},
		{model.Linearizable, "routed during a wrap-up", func(s *scene) { s.event(6).Assignee.WrapUpUntil = s.clock }},
		{model.Linearizable, "routed against a step", func(s *scene) { s.event(3).Ticket.Steps = model.StepsOf(model.Step{Assignees: model.SetOf("bo")}) }},
		{model.Linearizable, "routed to someone who is away", func(s *scene) { s.event(6).Assignee.Status = model.Away }},
	} {
		t.Run(string(c.guarantee)+"/"+c.name, func(t *testing.T) {
			var v Verdict
			s := honest()
			c.doctor(s)
			assert.False(t, v.Cell(&s.History))
			assert.Positive(t, v.Of(c.guarantee).Violated, v.Violations())
		})
	}
}

func TestNextMustTakeTheFirstThatWaits(t *testing.T) {
	for taken, passes := range map[string]bool{"t2": true, "t3": false, "": false} {
		s := honest()
		s.Events, s.Head, s.Quiet = s.Events[:6], 6, Moment{}
		s.do(model.CreateTicket, "t3", model.Body{QueueID: "q"}, client.EventTicketCreated, model.Entities{Ticket: ticket("t3", 1, model.Open, "", "")})
		if taken == "" {
			s.quietly(model.Next, "ana")
		} else {
			s.do(model.Next, "ana", model.Body{}, client.EventTicketAssigned, model.Entities{Ticket: ticket(taken, 2, model.Assigned, "ana", "ana"), Assignee: ana(3, 1)})
		}
		var v Verdict
		assert.Equal(t, passes, v.Cell(&s.History), "%q: %v", taken, v.Violations())
		assert.Equal(t, passes, v.Of(model.Linearizable).Violated == 0, taken)
	}
}

func TestNextMayMissOnlyABlockThatHasJustEnded(t *testing.T) {
	for ago, passes := range map[time.Duration]bool{clockLag / 2: true, 2 * clockLag: false} {
		s := honest()
		s.Events, s.Head, s.Quiet = s.Events[:6], 6, Moment{}
		s.do(model.CreateTicket, "t3", model.Body{QueueID: "q"}, client.EventTicketCreated, model.Entities{Ticket: ticket("t3", 1, model.Open, "", "")})
		s.quietly(model.Next, "ana")
		s.event(6).Assignee.WrapUpUntil = s.Commands[len(s.Commands)-1].began().Add(-ago)
		r := index(&s.History)
		assert.Equal(t, passes, r.allows(7, &step{command: s.Commands[len(s.Commands)-1]}), ago)
	}
}

func TestCoolingOffIsNotIdleness(t *testing.T) {
	s := honest()
	s.log(client.EventTicketReleased, "admin", "", model.Entities{Ticket: ticket("t2", 3, model.Open, "", "ana"), Assignee: ana(4, 0)})
	assert.NoError(t, IdleWait(s.Events, Moment{s.clock.Add(model.CoolOff - time.Second), s.Head}))
	assert.Error(t, IdleWait(s.Events, Moment{s.clock.Add(model.CoolOff + time.Second), s.Head}))
}

func TestASearchThatTimesOutHasNotPassed(t *testing.T) {
	// Every subset of these reads is tried before the impossible one is given up.
	s := honest()
	for range 64 {
		s.Reads = append(s.Reads, s.Reads[strongRead])
	}
	s.Reads[strongRead].Assignee = ana(9, 9)
	var f model.Finding
	checkLinearizable(index(&s.History), &f, 10*time.Millisecond)
	assert.Equal(t, 1, f.Violated)
	assert.Contains(t, f.Examples[0], "has not passed")
}

// ended is a run whose stores agree with those events.
func ended(events []Logged) (*Journal, Ending) {
	j := NewJournal()
	for _, event := range events {
		j.Fold(event.Event, nil)
	}
	return j, agreeing(j)
}

func agreeing(j *Journal) Ending {
	return Ending{Stored: j.digest(), Owner: j.Contents(), ReadModel: j.Contents(), Reports: j.Reports()}
}

func TestDoctoredEndingsAreCaught(t *testing.T) {
	events := honest().Events
	_, earlier := ended(events[:6])
	for _, c := range []struct {
		guarantee model.Guarantee
		name      string
		doctor    func(*Journal, *Ending)
	}{
		{model.Durable, "an event that was read is gone", func(_ *Journal, e *Ending) { e.Stored = earlier.Stored }},
		{model.OrderedLog, "a gap", func(j *Journal, e *Ending) {
			gapped, end := ended(slices.Delete(slices.Clone(events), 4, 5))
			*j, *e = *gapped, end
		}},
		{model.OrderedLog, "tables that are not the fold", func(_ *Journal, e *Ending) { e.Owner.Lists[model.List{Of: model.Assignees}][0].Load++ }},
		{model.Convergence, "a read model that stopped", func(_ *Journal, e *Ending) { e.ReadModel = earlier.ReadModel }},
		{model.Convergence, "an index that lost a member", func(_ *Journal, e *Ending) { e.ReadModel.Lists[model.List{Of: model.Tickets, AssigneeID: "ana"}] = nil }},
		{model.Convergence, "a list that only Postgres answers", func(_ *Journal, e *Ending) {
			delete(e.ReadModel.Lists, model.List{Of: model.Tickets, Status: model.Open})
		}},
		{model.Convergence, "an event counted twice", func(_ *Journal, e *Ending) { e.ReadModel.Events[client.EventTicketClosed]++ }},
		{model.HonestWatermark, "reports that stopped", func(_ *Journal, e *Ending) { e.Reports = earlier.Reports }},
		{model.HonestWatermark, "an event reported twice", func(_ *Journal, e *Ending) { e.Reports[client.ByQueue][0].Closed++ }},
		{model.HonestWatermark, "a report under a former id", func(j *Journal, _ *Ending) { j.facts.Rename("ana", standIn+"1") }},
	} {
		t.Run(string(c.guarantee)+"/"+c.name, func(t *testing.T) {
			var v Verdict
			j, end := ended(events)
			c.doctor(j, &end)
			v.Run(j, end)
			assert.Positive(t, v.Of(c.guarantee).Violated, v.Violations())
		})
	}
}

// fed is a feed that is owed events 1 to 3, and got these.
func fed(repeats bool, got ...int64) *Feed {
	f := &Feed{Types: []client.EventType{client.EventTicketClosed}, Repeats: repeats}
	for _, sequence := range got {
		f.Received(sequence, strconv.FormatInt(sequence, 10))
	}
	for sequence := int64(1); sequence <= 3; sequence++ {
		f.Logged(model.Event{Sequence: sequence, ID: strconv.FormatInt(sequence, 10), Type: client.EventTicketClosed})
	}
	f.Logged(model.Event{Sequence: 4, ID: "4", Type: client.EventTicketParked})
	return f
}

func TestDoctoredFeedsAreCaught(t *testing.T) {
	for name, feed := range map[string]*Feed{
		"a gap":                         fed(true, 1, 3),
		"first deliveries out of order": fed(true, 1, 3, 2),
		"the last event never sent":     fed(true, 1, 2),
		"an event of another type":      fed(true, 1, 2, 3, 4),
		"a repeat on a stream":          fed(false, 1, 2, 2, 3),
	} {
		var v Verdict
		v.Feed(feed)
		assert.Positive(t, v.Of(model.Delivery).Violated, name)
	}
}

func TestLeaksBetweenWorkspacesAreCaught(t *testing.T) {
	for name, leak := range map[string]func(*Verdict){
		"another's ticket after its own": func(v *Verdict) { v.Shown(acme, "a list", []byte(`[{"of":"`+acme.Mark+`"},{"of":"`+home.Mark+`"}]`)) },
		"an event of a deleted namesake": func(v *Verdict) { v.Shown(acme, "a delivery", []byte(`{"actor":"`+formerAcme.Mark+`"}`)) },
		"another's subscription": func(v *Verdict) {
			v.Scraped(acme, []byte(`allot_subscription_paused{subscription="`+home.Mark+`",workspace="acme"} 0`))
		},
		"another's name":             func(v *Verdict) { v.Scraped(home, []byte(`allot_workspace_troubles{workspace="acme"} 1`)) },
		"a series of the whole node": func(v *Verdict) { v.Scraped(acme, []byte(`allot_commands_total{outcome="ok"} 9`)) },
		"another's head":             func(v *Verdict) { v.ScrapedAtRest(acme, []byte(`allot_log_head{workspace="acme"} 9`), 7) },
	} {
		var v Verdict
		leak(&v)
		assert.Equal(t, []model.Guarantee{model.Isolation}, v.Broken(), name)
	}
}
