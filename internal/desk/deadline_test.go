package desk

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func pastNoon(seconds int) time.Time { return noon.Add(time.Duration(seconds) * time.Second) }

func offeredUntil(seconds int) func(*Ticket) {
	return func(t *Ticket) { t.Status, t.AssigneeID, t.OfferExpiresAt = TicketOffered, "A", new(pastNoon(seconds)) }
}

func escalatedUntil(seconds int, state EscalationState) func(*Ticket) {
	return func(t *Ticket) { t.Escalation = &Escalation{state, "R", pastNoon(seconds)} }
}

func overflowingAfter(seconds Int) *Queue {
	return &Queue{ID: "q", OverflowQueueID: "spare", OverflowAfterSeconds: &seconds}
}

func TestNextDeadline(t *testing.T) {
	var never time.Time
	awaiting, overflows := escalatedUntil(30, EscalationAwaiting), overflowingAfter(20)
	assigned := func(t *Ticket) { t.Status, t.AssigneeID, t.UpdatedAt = TicketAssigned, "A", noon }
	due := func(t *Ticket) { t.DueAt = new(pastNoon(50)) }
	gone := ableMember(isAway, func(a *Assignee) { a.OffDutySince = new(pastNoon(5)) })
	releasing := func(rule AwayRule, holder *Assignee) Related {
		return Related{Queue: &Queue{ReleaseWhenAway: rule, AwayGraceSeconds: 10}, Holder: holder}
	}
	idling := Related{Queue: &Queue{IdleReleaseSeconds: 15}, Holder: ableMember()}
	watched := func(a *Assignee) { a.PresenceTimeoutSeconds, a.TimeoutSetAt = new(Int(30)), &noon }
	office := Related{Schedule: daily("UTC", "09:00", "17:00"), Now: noon}
	for name, c := range map[string]struct {
		entity    Entity
		related   Related
		next, own time.Time
	}{
		"an assignee":             {ableMember(), Related{}, never, never},
		"a queue":                 {overflows, Related{}, never, never},
		"waiting":                 {waitingTicket(), Related{Queue: &Queue{}}, never, never},
		"half of an overflow":     {waitingTicket(), Related{Queue: &Queue{OverflowQueueID: "spare"}}, never, never},
		"overflow":                {waitingTicket(), Related{Queue: overflows}, pastNoon(20), never},
		"overflow at once":        {waitingTicket(), Related{Queue: overflowingAfter(0)}, noon, never},
		"no overflow on offer":    {waitingTicket(offeredUntil(40)), Related{Queue: overflows}, pastNoon(40), pastNoon(40)},
		"awaiting a reviewer":     {waitingTicket(awaiting), Related{Review: waitingTicket()}, pastNoon(30), pastNoon(30)},
		"its review is on offer":  {waitingTicket(awaiting), Related{Review: waitingTicket(offeredUntil(40))}, never, pastNoon(30)},
		"in review":               {waitingTicket(escalatedUntil(30, EscalationInReview)), Related{}, never, never},
		"overdue already":         {waitingTicket(escalatedUntil(30, EscalationOverdue)), Related{}, never, never},
		"expiry before overdue":   {waitingTicket(awaiting, offeredUntil(10)), Related{}, pastNoon(10), pastNoon(10)},
		"overdue before expiry":   {waitingTicket(awaiting, offeredUntil(40)), Related{}, pastNoon(30), pastNoon(30)},
		"overflow before overdue": {waitingTicket(awaiting), Related{Queue: overflows}, pastNoon(20), pastNoon(30)},
		"due":                     {waitingTicket(due), Related{}, pastNoon(50), pastNoon(50)},
		"overdue once":            {waitingTicket(due, func(t *Ticket) { t.Overdue = true }), Related{}, never, never},
		"not due while snoozed":   {waitingTicket(due, func(t *Ticket) { t.Status, t.ParkedUntil = TicketParked, new(pastNoon(70)) }), Related{}, pastNoon(70), pastNoon(70)},
		"its holder is away":      {waitingTicket(assigned), releasing(ReleaseAll, gone), pastNoon(15), never},
		"its holder is there":     {waitingTicket(assigned), releasing(ReleaseAll, ableMember()), never, never},
		"only offers go":          {waitingTicket(assigned), releasing(ReleaseOffers, gone), never, never},
		"an offer goes":           {waitingTicket(offeredUntil(40)), releasing(ReleaseOffers, gone), pastNoon(15), pastNoon(40)},
		"idle":                    {waitingTicket(assigned), idling, pastNoon(15), never},
		"idle through overdue":    {waitingTicket(assigned, func(t *Ticket) { t.TouchedAt = new(pastNoon(-5)) }), idling, pastNoon(10), never},
		"no heartbeat yet":        {ableMember(watched), Related{HeardAt: pastNoon(-5)}, pastNoon(30), pastNoon(30)},
		"a heartbeat":             {ableMember(watched), Related{HeardAt: pastNoon(5)}, pastNoon(35), pastNoon(30)},
		"absent already":          {ableMember(watched, func(a *Assignee) { a.Present = FlagOf(false) }), Related{}, never, never},
		"away until":              {ableMember(isAway, func(a *Assignee) { a.AwayUntil = new(pastNoon(9)) }), Related{}, pastNoon(9), pastNoon(9)},
		"on shift":                {ableMember(), office, pastNoon(5 * 3600), never},
		"late for a shift":        {ableMember(func(a *Assignee) { a.OnShift = FlagOf(false) }), office, noon, never},
		"it may yet be placed":    {waitingTicket(awaiting), Related{Queue: overflows, MayBePlaced: true}, pastNoon(30), pastNoon(30)},
	} {
		require.Equal(t, c.next, NextDeadline(c.entity, c.related), name)
		require.Equal(t, c.own, NextDeadline(c.entity, Related{}), name)
	}
}

// entityList is a State in which nothing else exists.
type entityList []Entity

func (entityList) Found(Ref) []Ref { return nil }

func (l entityList) Get(ref Ref) (Entity, bool) {
	for _, entity := range l {
		if entity.Ref() == ref {
			return entity, true
		}
	}
	return nil, true
}

func TestWakeActsOnWhatIsDue(t *testing.T) {
	awaiting := escalatedUntil(30, EscalationAwaiting)
	for name, c := range map[string]struct {
		ticket, review *Ticket
		now            time.Time
		want           []EventType
	}{
		"just before expiry":     {waitingTicket(offeredUntil(10)), waitingTicket(), pastNoon(10).Add(-1), nil},
		"at expiry":              {waitingTicket(offeredUntil(10)), waitingTicket(), pastNoon(10), []EventType{EventOfferExpired}},
		"just before overflow":   {waitingTicket(), waitingTicket(), pastNoon(20).Add(-1), nil},
		"at overflow":            {waitingTicket(), waitingTicket(), pastNoon(20), []EventType{EventTicketOverflowed}},
		"its review is on offer": {waitingTicket(awaiting, offeredUntil(60)), waitingTicket(offeredUntil(60)), pastNoon(30), nil},
		"all three": {
			waitingTicket(awaiting, offeredUntil(25)), waitingTicket(), pastNoon(30),
			[]EventType{EventOfferExpired, EventTicketOverflowed, EventEscalationChanged},
		},
	} {
		c.review.ID, c.review.ReviewOf = "R", "T"
		state := entityList{c.ticket, c.review, ableMember(), overflowingAfter(20), &Queue{ID: "spare"}}
		decision := Decide(&Wake{Refs: []Ref{{KindTicket, "gone"}, {KindAssignee, "A"}, c.ticket.Ref()}}, state, c.now, 0)
		require.Nil(t, decision.Refusal, name)
		var got []EventType
		for _, event := range decision.Events {
			require.Equal(t, "deadline", event.Command)
			got = append(got, event.Type)
		}
		require.Equal(t, c.want, got, name)
	}
}
