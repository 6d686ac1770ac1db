package planner

import (
	"slices"
	"time"

	"github.com/google/btree"

	"allot/internal/desk"
)

var spareMemberNodes = btree.NewFreeListG[*member](btree.DefaultFreeListSize)

type member struct {
	// Contender runs ahead of the log while a plan is made.
	desk.Contender
	// heardAt is the last heartbeat that the board knows of. There may have been a later one.
	heardAt time.Time
	// held has the tickets of theirs that are in a queue.
	held set[*ticket]
	// These are the times that its timers are set for.
	deadline, eligibilityChange time.Time
}

// member makes a place for an assignee who is heard of as a holder first.
func (b *Board) member(id desk.ID) *member {
	m := b.members[id]
	if m == nil {
		m = &member{Contender: desk.Contender{Assignee: &desk.Assignee{ID: id, Status: desk.AssigneeAvailable}}}
		b.members[id] = m
	}
	return m
}

func (b *Board) putMember(is *desk.Assignee, lastGiven int64) {
	m := b.member(is.ID)
	was := m.Assignee
	if !slices.Equal(was.Queues, is.Queues) || was.Status != is.Status {
		for _, id := range was.Queues {
			delete(b.queue(id).members, m)
		}
		for _, id := range is.Queues {
			if is.Status != desk.AssigneeRemoved {
				b.queue(id).members.add(m)
			}
		}
	}
	b.rerank(m, desk.Contender{Assignee: is, LastGiven: max(m.LastGiven, lastGiven)})
	if desk.MayTakeMore(was, is) {
		b.freed.add(m)
	} else if !is.Free() {
		delete(b.freed, m)
	}
	b.setMemberDeadline(m)
	b.setMemberEligibility(m)
	if was.OnDuty() != is.OnDuty() {
		for t := range m.held {
			b.setTicketDeadline(t)
		}
	}
}

// rerank is the only way that a member changes, as their place in a queue's tree depends on what they are.
func (b *Board) rerank(m *member, next desk.Contender) {
	if m.Free() {
		for _, id := range m.Queues {
			b.queue(id).free.Delete(m)
		}
	}
	if m.Contender = next; m.Free() {
		for _, id := range m.Queues {
			b.queue(id).free.ReplaceOrInsert(m)
		}
	}
}

func (b *Board) setMemberEligibility(m *member) {
	b.eligibilityChanges.move(m.Ref(), &m.eligibilityChange, m.NextEligibilityChange(b.settingsOf, b.now))
}
