package desk

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// WaitReason says why a ticket is where it is.
type WaitReason string

const (
	ReasonNotWaiting    WaitReason = "not_waiting"
	ReasonNoQueue       WaitReason = "no_queue"
	ReasonAwaitingPull  WaitReason = "awaiting_pull"
	ReasonNoMembers     WaitReason = "no_members"
	ReasonNoneAvailable WaitReason = "none_available"
	ReasonMissingSkills WaitReason = "missing_skills"
	ReasonOwnTicket     WaitReason = "own_ticket"
	ReasonTooHeavy      WaitReason = "too_heavy"
	ReasonPreferring    WaitReason = "preferring"
	ReasonAllFull       WaitReason = "all_full"
	ReasonResting       WaitReason = "resting"
	ReasonCoolingOff    WaitReason = "cooling_off"
	ReasonRoutable      WaitReason = "routable"
)

// MaxCandidates bounds an Explanation's list. Its reason counts every member.
const MaxCandidates = 100

// Explanation says why a ticket waits.
type Explanation struct {
	Reason WaitReason `json:"reason"`
	// From 1, among its queue's waiting tickets.
	Position *int64 `json:"position" extensions:"x-nullable"`
	// The step that applies, from 1.
	Step *int64 `json:"step" extensions:"x-nullable"`
	// Up to 100 members of its queue, best first.
	Candidates []Candidate `json:"candidates"`
	// How many members there are.
	CandidatesTotal int `json:"candidates_total"`
	// The skills that it requires and no member has.
	UnknownSkills []UnknownSkill `json:"unknown_skills"`
}

// Candidate is someone who might have a ticket.
type Candidate struct {
	AssigneeID ID        `json:"assignee_id"`
	BlockedBy  []Blocker `json:"blocked_by"`
}

// UnknownSkill is one that no member has.
type UnknownSkill struct {
	Skill ID `json:"skill" example:"spanish"`
	// A member's skill that differs only in letter case or accents.
	DidYouMean ID `json:"did_you_mean" example:"Spanish" extensions:"x-nullable"`
}

// ExplainOutside explains a ticket that is not waiting in a queue.
func ExplainOutside(ticket *Ticket) Explanation {
	return Explanation{Reason: either(ticket.Status == TicketOpen, ReasonNoQueue, ReasonNotWaiting)}
}

// Explain reports the first obstacle of the member who comes nearest to getting the ticket.
// With only, it lists that one assignee, who needn't be a member.
func (w *Wait) Explain(position int64, members []Contender, only *Assignee, holds *Holds) Explanation {
	obstaclesOf := func(a *Assignee) obstacles { return w.obstacles(a) | obstacleRoomHeld.when(holds.Bars(a.ID, w.Ticket)) }
	type judged struct {
		Contender
		found obstacles
	}
	ranked := make([]judged, len(members))
	for i, member := range members {
		ranked[i] = judged{member, obstaclesOf(member.Assignee)}
	}
	slices.SortFunc(ranked, func(a, b judged) int {
		if nearer := b.found.cleared() - a.found.cleared(); nearer != 0 {
			return nearer
		}
		return w.Rank(a.Contender, b.Contender)
	})

	e := Explanation{Reason: ReasonNoMembers, Position: &position, Step: w.step(), CandidatesTotal: len(members), UnknownSkills: unknownSkills(w.Skills, members)}
	if w.Queue.Mode == Pull {
		e.Reason = ReasonAwaitingPull
	} else if len(ranked) > 0 {
		e.Reason = ranked[0].found.reason()
	}
	if only != nil {
		ranked = []judged{{Contender{Assignee: only}, obstaclesOf(only)}}
	}
	for _, one := range ranked[:min(len(ranked), MaxCandidates)] {
		e.Candidates = append(e.Candidates, Candidate{one.ID, one.found.blockers()})
	}
	return e
}

func unknownSkills(required []ID, members []Contender) (unknown []UnknownSkill) {
	if len(required) == 0 {
		return nil
	}
	known, spellings := map[ID]bool{}, map[string]ID{}
	for _, member := range members {
		for _, skill := range member.AllSkills() {
			if !known[skill] {
				loose := looseSpelling(skill)
				known[skill], spellings[loose] = true, min(skill, cmp.Or(spellings[loose], skill))
			}
		}
	}
	for _, skill := range required {
		if !known[skill] {
			unknown = append(unknown, UnknownSkill{skill, spellings[looseSpelling(skill)]})
		}
	}
	return unknown
}

// looseSpelling is the same for ids that differ only in letter case, accents or characters that don't show.
func looseSpelling(id ID) string {
	return strings.Map(func(r rune) rune { return either(unicode.In(r, unicode.Mn, unicode.Cf), -1, r) }, norm.NFKD.String(cases.Fold().String(string(id))))
}
