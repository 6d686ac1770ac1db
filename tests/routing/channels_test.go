package routing

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var (
	chat    = client.NewTicket{Channel: "chat"}
	oneChat = client.NewAssignee{ChannelLimits: map[string]int{"chat": 1}}
)

func TestChannelLimits(t *testing.T) {
	play(t, map[string]func(*scene){
		"a full channel holds up no other": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 4, oneChat)
			s.submit("C1", chat)
			s.submit("C2", chat)
			s.submit("E", client.NewTicket{Channel: "email"})
			s.submitAll("plain")
			s.expect(held{"C1": "A", "C2": "", "E": "A", "plain": "A"})
			require.Equal(s, map[string]int{"chat": 1, "email": 1}, s.assignee("A").ChannelLoads)
			s.waits("C2", client.AllFull)
			s.blocked("C2", "A", "channel_full")
			s.close("C1")
			s.expect(held{"C2": "A"})
		},
		"a limit counts tickets, not weight, and may change": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 9, client.NewAssignee{ChannelLimits: map[string]int{"chat": 0}})
			for _, name := range []string{"C1", "C2", "C3"} {
				s.submit(name, client.NewTicket{Channel: "chat", Weight: 3})
			}
			s.expect(held{"C1": ""})
			for _, limit := range []int{2, 1} {
				s.change("A", client.AssigneePatch{ChannelLimits: client.Set(map[string]int{"chat": limit})})
				s.expect(held{"C1": "A", "C2": "A", "C3": ""})
			}
			s.change("A", client.AssigneePatch{ChannelLimits: client.Null[map[string]int]()})
			s.expect(held{"C3": "A"})
		},
		"it binds on every path": func(s *scene) {
			ctx, toA := s.Context(), client.IfRoom(s.id("A"))
			s.queue("q", client.NewQueue{Mode: client.Pull})
			s.member("A", 4, oneChat)
			s.member("B", 4, available)
			s.submit("parked", client.NewTicket{Channel: "chat", Holder: client.IfRoom("A")})
			s.ok(s.api.Park(ctx, s.id("parked"), client.Change{}))
			s.submit("B's", client.NewTicket{Channel: "chat", Holder: client.IfRoom("B")})
			s.submit("offered", chat)
			s.submit("open", chat)
			s.offer("offered", "A", long)

			before, full := s.assignee("A"), s.refused(client.AtCapacity)
			full(s.api.CreateTicket(ctx, client.NewTicket{Channel: "chat", Holder: toA}))
			full(s.api.Assign(ctx, s.id("open"), client.Give{Holder: client.AsRead(before)}))
			full(s.api.Assign(ctx, s.id("parked"), client.Give{Holder: toA}))
			full(s.api.Offer(ctx, s.id("open"), client.Offer{Holder: toA}))
			full(s.api.Transfer(ctx, s.id("B's"), client.Give{Holder: toA}))
			require.Equal(s, client.Open, s.ok(s.api.Reopen(ctx, s.id("parked"), client.Reopen{})).Ticket.Status)
			woken := s.ok(s.api.Park(ctx, s.id("parked"), client.Change{Until: in(0)})).Ticket.Version + 1
			rig.Await(s, "the snooze to end", func() bool { return s.ticket("parked").Version == woken })
			require.Empty(s, s.next("A", ""))
			require.Equal(s, before, s.assignee("A"))

			s.ok(s.api.Accept(ctx, s.id("offered"), s.answer("A")))
			moved := s.ok(s.api.Transfer(ctx, s.id("offered"), client.Give{Holder: client.IfRoom(s.id("B"))}))
			require.Equal(s, map[string]int{}, moved.PreviousAssignee.ChannelLoads)
			require.Equal(s, map[string]int{"chat": 2}, moved.Assignee.ChannelLoads)
		},
	})
}

func TestRacersOnTwoNodesKeepToAChannelsLimit(t *testing.T) {
	d, other := twoNodes(t)
	s := newScene(t, d.Node)
	s.queue("q", client.NewQueue{})
	s.member("A", 100, client.NewAssignee{ChannelLimits: map[string]int{"chat": 3}})
	s.many(60, func(i int) (client.Result, error) {
		node, ticket := []*rig.Node{d.Node, other}[i%2], client.NewTicket{Channel: "chat", QueueID: s.id("q")}
		switch i % 3 {
		case 0:
			return node.Next(t.Context(), s.id("A"), client.OfQueue{})
		case 1:
			ticket.Holder = client.IfRoom(s.id("A"))
		}
		result, err := node.CreateTicket(t.Context(), ticket)
		if client.CodeOf(err) == client.AtCapacity {
			err = nil
		}
		return result, err
	})
	s.quiet()
	require.Equal(t, 3, s.load("A"))
	d.RequireSound()
}

func TestWrapUp(t *testing.T) {
	play(t, map[string]func(*scene){
		"a close rests them, from every queue": func(s *scene) {
			s.queue("q", client.NewQueue{WrapUpSeconds: 1})
			s.queue("other", client.NewQueue{})
			s.member("A", 1, client.NewAssignee{Queues: []string{"q", "other"}})
			s.hand("A", "T1")
			s.submit("T2", client.NewTicket{QueueID: "other"})
			closed := s.ok(s.api.Close(s.Context(), s.id("T1"), client.Change{}))
			require.Equal(s, new(closed.Ticket.UpdatedAt.Add(time.Second)), closed.Assignee.WrapUpUntil)
			s.notBefore(*closed.Assignee.WrapUpUntil, s.first("T2", client.EventTicketAssigned))
		},
		"a PATCH moves or clears it, and it bars nothing by name": func(s *scene) {
			s.queue("q", client.NewQueue{WrapUpSeconds: long})
			s.member("A", 4, available)
			for i, until := range []func() client.Field[time.Time]{client.Null[time.Time], func() client.Field[time.Time] { return client.Set(in(time.Second)) }} {
				first, second := fmt.Sprint("parked", i), fmt.Sprint("next", i)
				s.hand("A", first)
				s.ok(s.api.Park(s.Context(), s.id(first), client.Change{}))
				s.submitAll(second)
				s.waits(second, client.Resting)
				s.blocked(second, "A", "wrapping_up")
				require.Empty(s, s.next("A", ""))
				s.submit(fmt.Sprint("named", i), client.NewTicket{Holder: client.Holder{AssigneeID: "A", IfRoom: true, IfEligible: true}})
				s.change("A", client.AssigneePatch{WrapUpUntil: until()})
				s.first(second, client.EventTicketAssigned)
			}
		},
		"a release, a transfer or a closed offer sets none": func(s *scene) {
			s.queue("q", client.NewQueue{WrapUpSeconds: long, Mode: client.Pull})
			s.member("A", 4, available)
			s.member("B", 4, available)
			s.hand("A", "T1", "T2")
			s.ok(s.api.Release(s.Context(), s.id("T1"), client.Change{}))
			s.ok(s.api.Transfer(s.Context(), s.id("T2"), client.Give{Holder: client.IfRoom(s.id("B"))}))
			s.offer("T1", "A", long)
			s.close("T1")
			require.Nil(s, s.assignee("A").WrapUpUntil)
		},
	})
}
