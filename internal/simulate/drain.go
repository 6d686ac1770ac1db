package simulate

import (
	"fmt"
	"slices"
	"strings"

	"allot/internal/desk"
)

const (
	// maxReasons bounds the queues that one warning explains.
	maxReasons = 10
	// A backlog counts as growing only once it stays above this.
	leastBacklog = 25
)

// overloads names the arrivals that bring more work than all who could ever get it can hold.
// It is arithmetic on means, so it holds however short the run. It can miss an overload, but never imagines one.
func (w *world) overloads(arrivals []arrival) (warnings []string) {
	reaches := make([]map[desk.ID]bool, len(arrivals))
	for i := range arrivals {
		reaches[i] = w.reach(&arrivals[i])
	}
	told := map[int]bool{}
	for i, reach := range reaches {
		if told[i] || len(warnings) == maxReasons {
			continue
		}
		var (
			demand float64
			within []int
			paths  []string
		)
		for j := range arrivals {
			if a := &arrivals[j]; a.ScheduleID == "" && contains(reach, reaches[j]) {
				demand += a.PerHour.or(0) * a.HandleSeconds.or(0) / 3600 * float64(a.Weight.Or(1))
				within, paths = append(within, j), append(paths, a.source.path)
			}
		}
		var capacity int64
		for _, p := range w.byTurn {
			if slices.ContainsFunc(p.Queues, func(id desk.ID) bool { return reach[id] }) {
				capacity += p.Capacity
			}
		}
		if demand > 0 && demand >= float64(capacity) {
			warnings = append(warnings, fmt.Sprintf("The desk is overloaded and can never drain: the mean load of %s is %.1f, and the capacity of all members is %d. Waits grow with hours.",
				strings.Join(paths[:min(len(paths), maxReasons)], ", "), demand, capacity))
			for _, j := range within {
				told[j] = true
			}
		}
	}
	return warnings
}

// reach has the queues whose members may get an arrival's tickets, by steps or overflow.
func (w *world) reach(a *arrival) map[desk.ID]bool {
	reach := map[desk.ID]bool{}
	for _, id := range a.Steps.Queues() {
		reach[id] = true
	}
	for queue := w.queue(a.QueueID.Value); queue != nil; queue = w.queue(queue.OverflowQueueID) {
		for _, id := range append(queue.Steps.Queues(), queue.ID) {
			reach[id] = true
		}
	}
	return reach
}

func contains(all, some map[desk.ID]bool) bool {
	for id := range some {
		if !all[id] {
			return false
		}
	}
	return true
}

// growing reports whether the backlog's low point rose in each quarter of the span. One that rises and falls with shifts doesn't.
func growing(timeline []period) bool {
	var lows []float64
	for quarter := range slices.Chunk(timeline, periods/4) {
		low := quarter[0].backlog
		for _, p := range quarter {
			low = min(low, p.backlog)
		}
		if len(lows) > 0 && low < lows[len(lows)-1]+1 {
			return false
		}
		lows = append(lows, low)
	}
	return lows[3] >= leastBacklog && lows[3] > 1.5*lows[1]
}

// reasons says why each queue's first ticket waits now, as /routing would.
func (w *world) reasons() string {
	var reasons []string
	for _, id := range w.queueIDs {
		if w.waiting[id] == 0 || len(reasons) == maxReasons {
			continue
		}
		explanation, _ := w.board.Explain(w.board.InOrder(id, nil, 1)[0].ID, nil, w.now)
		reasons = append(reasons, fmt.Sprintf("In queue %q, %d wait: %s.", id, w.waiting[id], reasonOf(explanation)))
	}
	if len(reasons) == 0 {
		return "They are all held, or offered and not accepted."
	}
	return strings.Join(reasons, " ")
}

func reasonOf(e desk.Explanation) string {
	switch {
	case e.CandidatesTotal == 0:
		return "it has no members (no_members)"
	case len(e.UnknownSkills) > 0:
		unknown := e.UnknownSkills[0]
		reason := fmt.Sprintf("no member has the skill %q (missing_skills)", unknown.Skill)
		if unknown.DidYouMean != "" {
			reason += fmt.Sprintf(", though one has %q", unknown.DidYouMean)
		}
		return reason
	}
	return fmt.Sprintf("the member who comes nearest is blocked by %v (%s)", e.Candidates[0].BlockedBy, e.Reason)
}
