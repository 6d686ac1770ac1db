package desk

import (
	"fmt"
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

func TestBlockers(t *testing.T) {
	for name, c := range map[string]struct {
		ticket *Ticket
		member *Assignee
		want   []Blocker
		meets  bool
	}{
		"none":                 {waitingTicket(), ableMember(), nil, true},
		"away":                 {waitingTicket(), ableMember(isAway), []Blocker{BlockedAway}, false},
		"removed":              {waitingTicket(), ableMember(func(a *Assignee) { a.Status = AssigneeRemoved }), []Blocker{BlockedAway}, false},
		"one skill of two":     {waitingTicket(), ableMember(lacksASkill), []Blocker{BlockedMissingSkills}, false},
		"some room, too small": {waitingTicket(), ableMember(lacksRoom), []Blocker{BlockedFull}, false},
		"cooling off":          {waitingTicket(passedBy("A", CoolOff-1)), ableMember(), []Blocker{BlockedCoolingOff}, true},
		"cooled off":           {waitingTicket(passedBy("A", CoolOff)), ableMember(), nil, true},
		"another cools off":    {waitingTicket(passedBy("B", 0)), ableMember(), nil, true},
		"all": {
			waitingTicket(passedBy("A", 0)), ableMember(isAway, lacksASkill, lacksRoom),
			[]Blocker{BlockedAway, BlockedMissingSkills, BlockedFull, BlockedCoolingOff},
			false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, Blockers(c.ticket, c.member, noon))
			require.Equal(t, c.want == nil, Eligible(c.ticket, c.member, noon))
			require.Equal(t, c.meets, c.ticket.Requirement().MetBy(c.member))
		})
	}
}

func TestOnlyAMemberIsEligibleAndOnlyForAWaitingTicket(t *testing.T) {
	require.False(t, Eligible(waitingTicket(), ableMember(func(a *Assignee) { a.Queues = []ID{"other"} }), noon))
	require.False(t, Eligible(waitingTicket(func(t *Ticket) { t.Status = TicketParked }), ableMember(), noon))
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
		"renamed":         {ableMember(), ableMember(func(a *Assignee) { a.Name = new("Ana") }), false},
	} {
		require.Equal(t, c.want, MayTakeMore(c.was, c.is), name)
	}
}

func TestEligibilityChangesAtTheEndOfEachCoolOff(t *testing.T) {
	ticket := waitingTicket(passedBy("A", 0), passedBy("B", 10*time.Second))
	first := ticket.NextEligibilityChange(noon)
	require.Equal(t, noon.Add(20*time.Second), first)
	second := ticket.NextEligibilityChange(first)
	require.Equal(t, noon.Add(30*time.Second), second)
	require.Zero(t, ticket.NextEligibilityChange(second))
}

func TestExplainNamesWhatStopsTheNearestMember(t *testing.T) {
	away, unskilled, full := ableMember(isAway), ableMember(lacksASkill, lacksRoom), ableMember(lacksRoom)
	other := ableMember(func(a *Assignee) { a.ID = "B" })
	for want, c := range map[WaitReason]struct {
		ticket  *Ticket
		members []*Assignee
	}{
		ReasonNotWaiting:    {waitingTicket(func(t *Ticket) { t.Status = TicketClosed }), nil},
		ReasonNoQueue:       {waitingTicket(func(t *Ticket) { t.QueueID = "" }), nil},
		ReasonNoMembers:     {waitingTicket(), nil},
		ReasonNoneAvailable: {waitingTicket(), []*Assignee{away}},
		ReasonMissingSkills: {waitingTicket(), []*Assignee{away, unskilled}},
		ReasonAllFull:       {waitingTicket(), []*Assignee{away, full, unskilled}},
		ReasonCoolingOff:    {waitingTicket(passedBy("B", 0)), []*Assignee{full, other}},
		ReasonRoutable:      {waitingTicket(passedBy("A", 0)), []*Assignee{ableMember(), other}},
	} {
		require.Equal(t, want, Explain(c.ticket, c.members, noon).Reason)
	}
}

func TestExplainListsTheNearestMembersFirst(t *testing.T) {
	var members []*Assignee
	for i := range MaxCandidates {
		members = append(members, ableMember(isAway, func(a *Assignee) { a.ID = ID(fmt.Sprint(i)) }))
	}
	candidates := Explain(waitingTicket(), append(members, ableMember()), noon).Candidates
	require.Len(t, candidates, MaxCandidates)
	require.Equal(t, []Candidate{{"A", nil}, {"0", []Blocker{BlockedAway}}}, candidates[:2])
}
