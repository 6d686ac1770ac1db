package judge

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"allot/tests/internal/model"
)

const (
	// MaxLate is how often a time limit may be exceeded before that is a violation.
	// A busy machine makes one try late; a defect makes them all late.
	MaxLate = 3
	// calmLimit is how late a deadline may act, and faultLimit how long after a fault.
	calmLimit  = time.Second
	faultLimit = 5 * time.Second
	// promptCommit leaves room within calmLimit for the few round trips to Postgres that a deadline takes.
	promptCommit = 250 * time.Millisecond
)

type kind struct {
	timer model.Timer
	limit time.Duration
}

// delay is how long a deadline took to act, and when it did.
type delay struct {
	kind
	took  time.Duration
	ended time.Time
	// excused means that it was late while commands were slow too.
	excused bool
}

// Punctuality gathers a run's delays. It is safe for concurrent use.
type Punctuality struct {
	mu    sync.Mutex
	kinds map[kind]*Timing
}

// Timing is that of one timer, under one limit.
type Timing struct {
	Name   string
	Limit  time.Duration
	OnTime int
	Delays []time.Duration
	// late leaves out those that are excused.
	late []delay
}

func (p *Punctuality) add(delays []delay) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kinds == nil {
		p.kinds = map[kind]*Timing{}
	}
	for _, d := range delays {
		timing := p.kinds[d.kind]
		if timing == nil {
			timing = &Timing{Name: string(d.timer), Limit: d.limit}
			if p.kinds[d.kind] = timing; d.limit == faultLimit {
				timing.Name += ", after a fault"
			}
		}
		if timing.Delays = append(timing.Delays, d.took); d.took <= d.limit {
			timing.OnTime++
		} else if !d.excused {
			timing.late = append(timing.late, d)
		}
	}
}

// Kinds is for when every cell has been judged. Each has its delays in order.
func (p *Punctuality) Kinds() []*Timing {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, timing := range p.kinds {
		slices.Sort(timing.Delays)
	}
	return slices.SortedFunc(maps.Values(p.kinds), func(a, b *Timing) int { return cmp.Or(cmp.Compare(a.Limit, b.Limit), cmp.Compare(a.Name, b.Name)) })
}

// lateTries counts as one the deadlines that waited together, since one stall of the machine holds up them all.
func (t *Timing) lateTries() (tries int) {
	var last time.Time
	for _, d := range slices.SortedFunc(slices.Values(t.late), func(a, b delay) int { return a.ended.Compare(b.ended) }) {
		if d.ended.Add(-d.took).After(last) {
			tries, last = tries+1, d.ended
		}
	}
	return tries
}

// Lateness takes each deadline for another try of its timer. A timer fails if it was late,
// while commands were prompt, in MaxLate separate tries and more often than it was on time.
func (v *Verdict) Lateness() {
	for _, t := range v.Punctuality.Kinds() {
		v.Check(model.OnTime, func(f *model.Finding) {
			if f.Fails(t.lateTries() < MaxLate || len(t.late) <= t.OnTime) {
				f.Say("%s: %d of %d acted later than %v, the slowest after %v", t.Name, len(t.late), len(t.Delays), t.Limit, t.Delays[len(t.Delays)-1])
			}
		})
	}
}
