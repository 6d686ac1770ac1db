package desk

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// waitingTicket and ableMember only just fit each other until they are changed.
func waitingTicket(changes ...func(*Ticket)) *Ticket {
	ticket := &Ticket{
		ID: "T", Status: TicketOpen, Priority: PriorityNormal, QueueID: "q", Skills: []ID{"de", "vat"}, Weight: 2,
		CreatedAt: noon, QueuedAt: new(noon),
	}
	for _, change := range changes {
		change(ticket)
	}
	return ticket
}

func ableMember(changes ...func(*Assignee)) *Assignee {
	member := &Assignee{ID: "A", Status: AssigneeAvailable, Capacity: 4, Load: 2, Queues: []ID{"q"}, Skills: []ID{"vat", "fr", "de"}}
	for _, change := range changes {
		change(member)
	}
	return member
}

func isAway(a *Assignee)      { a.Status = AssigneeAway }
func lacksASkill(a *Assignee) { a.Skills = []ID{"de"} }
func lacksRoom(a *Assignee)   { a.Load = 3 }

func passedBy(id ID, ago time.Duration) func(*Ticket) {
	return func(t *Ticket) { t.PassedBy = append(t.PassedBy, Pass{id, noon.Add(-ago)}) }
}

func withSteps(steps ...Step) func(*Ticket) { return func(t *Ticket) { t.Steps = steps } }

// waitAtNoon is the ticket's wait in a queue with a pace of a minute, beside some other tickets.
func waitAtNoon(ticket *Ticket, others ...*Ticket) *Wait {
	return new(WaitOf(ticket, &Queue{ID: "q", Strategy: LeastLoaded, PaceSeconds: 60, HoldRoomAfterSeconds: 10}, func(id ID) *Ticket {
		if i := slices.IndexFunc(others, func(t *Ticket) bool { return t.ID == id }); i >= 0 {
			return others[i]
		}
		return nil
	}, noon))
}

func givenAgo(queue ID, ago time.Duration) func(*Assignee) {
	return func(a *Assignee) { a.Turns = []Turn{{QueueID: queue, GivenAt: noon.Add(-ago)}} }
}

func TestBlockers(t *testing.T) {
	plain, chat := waitingTicket(), waitingTicket(func(t *Ticket) { t.Channel = "chat" })
	chatting := func(n Int) func(*Assignee) {
		return func(a *Assignee) { a.ChannelLimits, a.ChannelLoads = Numbers{"chat": 2}, Numbers{"chat": n} }
	}
	elsewhere := func(a *Assignee) { a.Queues = []ID{"other"} }
	experts := waitingTicket(withSteps(Step{SkillLevels: Numbers{"de": 4}}))
	for name, c := range map[string]struct {
		ticket *Ticket
		change func(*Assignee)
		want   string
	}{
		"none":                   {plain, func(*Assignee) {}, ""},
		"away":                   {plain, isAway, "away"},
		"removed":                {plain, func(a *Assignee) { a.Status = AssigneeRemoved }, "not_member away"},
		"absent":                 {plain, func(a *Assignee) { a.Present = FlagOf(false) }, "absent"},
		"off shift":              {plain, func(a *Assignee) { a.OnShift = FlagOf(false) }, "off_shift"},
		"one skill of two":       {plain, lacksASkill, "missing_skills"},
		"a level is a skill":     {plain, func(a *Assignee) { a.Skills, a.SkillLevels = []ID{"de"}, Numbers{"vat": 1} }, ""},
		"some room, too small":   {plain, lacksRoom, "full"},
		"never enough room":      {plain, func(a *Assignee) { a.Load, a.Capacity = 0, 1 }, "too_heavy full"},
		"at a channel's limit":   {chat, chatting(2), "channel_full"},
		"under it":               {chat, chatting(1), ""},
		"another channel":        {plain, chatting(2), ""},
		"wrapping up":            {plain, func(a *Assignee) { a.WrapUpUntil = new(noon.Add(1)) }, "wrapping_up"},
		"wrapped up":             {plain, func(a *Assignee) { a.WrapUpUntil = &noon }, ""},
		"paced":                  {plain, givenAgo("q", time.Minute-1), "paced"},
		"no longer paced":        {plain, givenAgo("q", time.Minute), ""},
		"paced elsewhere":        {plain, givenAgo("other", 0), ""},
		"in another queue":       {plain, elsewhere, "not_member"},
		"which a step adds":      {waitingTicket(withSteps(Step{Queues: []ID{"other"}})), elsewhere, ""},
		"a step names another":   {waitingTicket(withSteps(Step{Assignees: []ID{"B"}})), func(*Assignee) {}, "not_preferred"},
		"named, but no member":   {waitingTicket(withSteps(Step{Assignees: []ID{"A"}})), elsewhere, "not_member"},
		"below a step's level":   {experts, func(a *Assignee) { a.SkillLevels = Numbers{"de": 3} }, "not_preferred"},
		"at it":                  {experts, func(a *Assignee) { a.SkillLevels = Numbers{"de": 4} }, ""},
		"cooling off":            {waitingTicket(passedBy("A", CoolOff-1)), func(*Assignee) {}, "cooling_off"},
		"cooled off":             {waitingTicket(passedBy("A", CoolOff)), func(*Assignee) {}, ""},
		"another cools off":      {waitingTicket(passedBy("B", 0)), func(*Assignee) {}, ""},
		"all that were released": {waitingTicket(passedBy("A", 0)), func(a *Assignee) { a.Status, a.Skills, a.Load = AssigneeAway, nil, 3 }, "away missing_skills full cooling_off"},
	} {
		wait, member := waitAtNoon(c.ticket), ableMember(c.change)
		require.Equal(t, c.want, join(wait.obstacles(member).blockers(), " "), name)
		require.Equal(t, c.want == "", wait.Admits(member), name)
		require.Equal(t, c.want == "" || c.want == "cooling_off", wait.MetBy(member, noon), name)
	}
}

func TestNobodyReviewsATicketOfTheirOwn(t *testing.T) {
	original := func(id, review ID, status TicketStatus, holder ID) *Ticket {
		return &Ticket{ID: id, Status: status, AssigneeID: holder, LastAssigneeID: "A", Escalation: &Escalation{State: EscalationAwaiting, ReviewTicketID: review}}
	}
	between := original("O", "T", TicketAssigned, "B")
	between.ReviewOf = "top"
	for name, c := range map[string]struct {
		above []*Ticket
		own   bool
	}{
		"they hold it":           {[]*Ticket{original("O", "T", TicketAssigned, "A")}, true},
		"they parked it":         {[]*Ticket{original("O", "T", TicketParked, "")}, true},
		"they released it":       {[]*Ticket{original("O", "T", TicketOpen, "")}, false},
		"it was transferred":     {[]*Ticket{original("O", "T", TicketAssigned, "B")}, false},
		"it has a later review":  {[]*Ticket{original("O", "later", TicketAssigned, "A")}, false},
		"the review of a review": {[]*Ticket{between, original("top", "O", TicketAssigned, "A")}, true},
	} {
		review := waitingTicket(func(t *Ticket) { t.ReviewOf = "O" })
		require.Equal(t, obstacleOwnTicket.when(c.own), waitAtNoon(review, c.above...).obstacles(ableMember()), name)
	}
}

func TestStepsApplyInTurn(t *testing.T) {
	timed := Steps{{Seconds: new(Int(30))}, {Seconds: new(Int(60))}}
	for name, c := range map[string]struct {
		own, queues Steps
		at, number  int
		end         time.Time
	}{
		"the first":                  {timed, nil, 29, 1, pastNoon(30)},
		"the second":                 {timed, nil, 30, 2, pastNoon(90)},
		"none after the last":        {timed, nil, 90, 0, time.Time{}},
		"a last one with no end":     {append(timed, Step{}), nil, 9000, 3, time.Time{}},
		"the queue's":                {nil, timed, 30, 2, pastNoon(90)},
		"not after the ticket's own": {timed[:1], timed, 30, 0, time.Time{}},
	} {
		_, number, end := waitingTicket(withSteps(c.own...)).stepAt(&Queue{Steps: c.queues}, pastNoon(c.at))
		require.EqualValues(t, c.number, number, name)
		require.Equal(t, c.end, end, name)
	}
}

func TestWhoKeepsRoom(t *testing.T) {
	member := func(id ID, load, capacity int64, changes ...func(*Assignee)) *Assignee {
		return ableMember(append(changes, func(a *Assignee) { a.ID, a.Load, a.Capacity = id, load, capacity })...)
	}
	aged := waitingTicket(func(t *Ticket) { t.QueuedAt = new(pastNoon(-10)) })
	for name, c := range map[string]struct {
		ticket  *Ticket
		members []*Assignee
		want    ID
	}{
		"the least to shed":        {aged, []*Assignee{member("A", 2, 2), member("B", 8, 9)}, "B"},
		"then id":                  {aged, []*Assignee{member("B", 2, 2), member("A", 9, 9)}, "A"},
		"not yet":                  {waitingTicket(), []*Assignee{member("A", 2, 2)}, ""},
		"it fits nobody":           {aged, []*Assignee{member("A", 0, 1)}, ""},
		"someone has room":         {aged, []*Assignee{member("A", 2, 2), member("B", 0, 2)}, ""},
		"they lack more than room": {aged, []*Assignee{member("A", 1, 2, isAway), member("B", 1, 2, lacksASkill), member("C", 2, 2)}, "C"},
	} {
		require.Equal(t, c.want, cmp.Or(waitAtNoon(c.ticket).RoomKeeper(slices.Values(c.members)), new(Assignee)).ID, name)
	}
}

func TestMayTakeMore(t *testing.T) {
	for name, c := range map[string]struct {
		was, is *Assignee
		want    bool
	}{
		"new":             {nil, ableMember(), true},
		"new and away":    {nil, ableMember(isAway), false},
		"back":            {ableMember(isAway), ableMember(), true},
		"more room":       {ableMember(lacksRoom), ableMember(), true},
		"less room":       {ableMember(), ableMember(lacksRoom), false},
		"less over limit": {ableMember(func(a *Assignee) { a.Load = 5 }), ableMember(func(a *Assignee) { a.Load = 4 }), false},
		"a skill":         {ableMember(lacksASkill), ableMember(), true},
		"another queue":   {ableMember(func(a *Assignee) { a.Queues = []ID{"other"} }), ableMember(), true},
		"in no queue":     {nil, ableMember(func(a *Assignee) { a.Queues = nil }), false},
	} {
		require.Equal(t, c.want, MayTakeMore(c.was, c.is), name)
	}
}

func TestEligibilityChangesAtTheEndOfEachCoolOff(t *testing.T) {
	ticket := waitingTicket(passedBy("A", 0), passedBy("B", 10*time.Second))
	first := ticket.NextEligibilityChange(nil, noon)
	require.Equal(t, noon.Add(20*time.Second), first)
	second := ticket.NextEligibilityChange(nil, first)
	require.Equal(t, noon.Add(30*time.Second), second)
	require.Zero(t, ticket.NextEligibilityChange(nil, second))
}

func explain(ticket *Ticket, members ...*Assignee) Explanation {
	contenders := make([]Contender, len(members))
	for i, member := range members {
		contenders[i].Assignee = member
	}
	return waitAtNoon(ticket).Explain(1, contenders, nil, new(Holds))
}

func TestExplainNamesWhatStopsTheNearestMember(t *testing.T) {
	ticket := waitingTicket(passedBy("P", 0), withSteps(Step{SkillLevels: Numbers{"fr": 1}}))
	require.Equal(t, ReasonNoMembers, explain(ticket).Reason)
	var members []*Assignee
	for _, nearer := range []struct {
		change func(*Assignee)
		want   WaitReason
	}{
		{func(a *Assignee) { a.OnShift = FlagOf(false) }, ReasonNoneAvailable},
		{lacksASkill, ReasonMissingSkills},
		{func(a *Assignee) { a.Capacity = 1 }, ReasonTooHeavy},
		{func(a *Assignee) { a.Skills = ticket.Skills }, ReasonPreferring},
		{lacksRoom, ReasonAllFull},
		{givenAgo("q", 0), ReasonResting},
		{func(a *Assignee) { a.ID = "P" }, ReasonCoolingOff},
		{func(*Assignee) {}, ReasonRoutable},
	} {
		members = append(members, ableMember(nearer.change))
		require.Equal(t, nearer.want, explain(ticket, members...).Reason)
	}
}

func TestExplainListsTheBestMembersFirst(t *testing.T) {
	var members []*Assignee
	for i := range MaxCandidates {
		members = append(members, ableMember(isAway, func(a *Assignee) { a.ID = ID(fmt.Sprint(i)) }))
	}
	e := explain(waitingTicket(), append(members, ableMember(), ableMember(func(a *Assignee) { a.ID, a.Load = "idle", 0 }))...)
	require.Len(t, e.Candidates, MaxCandidates)
	require.Equal(t, MaxCandidates+2, e.CandidatesTotal)
	require.Equal(t, []Candidate{{"idle", nil}, {"A", nil}, {"0", []Blocker{BlockedAway}}}, e.Candidates[:3])
}

func TestExplainNamesTheNearMatchOfASkill(t *testing.T) {
	ticket := waitingTicket(func(t *Ticket) { t.Skills = []ID{"spanish", "franc\u0327ais", "STRASSE", "espanol", "vat", "cobol"} })
	member := ableMember(func(a *Assignee) {
		a.Skills, a.SkillLevels = []ID{"Spanish", "français", "Straße", "vat"}, Numbers{"Español": 3}
	})
	require.Equal(t, []UnknownSkill{
		{"spanish", "Spanish"}, {"franc\u0327ais", "français"}, {"STRASSE", "Straße"}, {"espanol", "Español"}, {"cobol", ""},
	}, explain(ticket, member).UnknownSkills)
}
