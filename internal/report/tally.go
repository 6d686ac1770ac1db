package report

import (
	"math"

	"github.com/DataDog/sketches-go/ddsketch/mapping"
)

const (
	// DefaultWithin is the seconds of waiting that the service level allows.
	DefaultWithin = 60

	microsPerSecond = 1_000_000
	// zeroBin holds what a logarithm can't.
	zeroBin = -1
)

// bins is DDSketch's mapping: a bin's value is within 1% of all that it holds. Bins are stored, so it must not change.
var bins, _ = mapping.NewLogarithmicMapping(0.01)

// Figures are one row's.
type Figures struct {
	Created  int64 `json:"created"`
	Closed   int64 `json:"closed"`
	Offers   int64 `json:"offers"`
	Declined int64 `json:"declined"`
	Expired  int64 `json:"expired"`
	Overdue  int64 `json:"overdue"`
	// For a queue, tickets assigned for the first time. For an assignee, every ticket that became assigned to them.
	Assigned int64 `json:"assigned"`
	// From created_at to the first assignment.
	WaitSeconds *Seconds `json:"wait_seconds" extensions:"x-nullable"`
	// The share of those waits that were at most within_seconds.
	ServiceLevel *float64 `json:"service_level" extensions:"x-nullable" example:"0.8"`
	// For each ticket closed, the time that it had spent assigned since it was last closed. An assignee's row has their part.
	HandleSeconds *Seconds `json:"handle_seconds" extensions:"x-nullable"`
}

// Seconds describes some durations. Percentiles are by nearest rank, and within 1%.
type Seconds struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	Max  float64 `json:"max"`
}

// durations is a sketch of them.
type durations struct {
	count, max int64
	sum        float64
	binned     histogram
}

func (d *durations) add(micros int64) {
	bin := zeroBin
	if micros > 0 {
		bin = bins.Index(float64(micros))
	}
	d.count, d.sum, d.max = d.count+1, d.sum+float64(micros), max(d.max, micros)
	d.binned.add(bin, 1)
}

func (d *durations) percentile(percent int64) float64 {
	rank := (percent*d.count + 99) / 100
	if rank == d.count {
		return float64(d.max)
	}
	if bin := d.binned.atRank(rank); bin != zeroBin {
		return min(bins.Value(bin), float64(d.max))
	}
	return 0
}

func (d *durations) seconds() *Seconds {
	if d.count == 0 {
		return nil
	}
	seconds := func(micros float64) float64 { return math.Round(micros) / microsPerSecond }
	return &Seconds{seconds(d.sum / float64(d.count)), seconds(d.percentile(50)), seconds(d.percentile(90)), seconds(float64(d.max))}
}

// Tally adds up the facts of one row.
type Tally struct {
	// Within is the seconds of waiting that the service level allows. Set it before anything is added.
	Within int64

	counts       [Waited]int64
	wait, handle durations
	prompt       int64
	// bySecond, in a tally that is to be stored, counts the waits by their seconds, rounded up. So any Within gets an exact answer later.
	bySecond map[int64]int64
}

// Add takes a fact, whatever its time and row.
func (t *Tally) Add(fact Fact) {
	switch fact.Measure {
	case Waited:
		t.wait.add(fact.Micros)
		t.addWaits((fact.Micros+microsPerSecond-1)/microsPerSecond, 1)
	case Handled:
		t.handle.add(fact.Micros)
	default:
		t.counts[fact.Measure]++
	}
}

func (t *Tally) addWaits(seconds, n int64) {
	if t.bySecond != nil {
		t.bySecond[seconds] += n
	} else if seconds <= t.Within {
		t.prompt += n
	}
}

// Figures returns what has been added so far.
func (t *Tally) Figures() Figures {
	c := t.counts
	f := Figures{
		Created: c[Created], Closed: c[Closed], Offers: c[Offers], Declined: c[Declined], Expired: c[Expired], Overdue: c[Overdue],
		Assigned: c[Assigned], WaitSeconds: t.wait.seconds(), HandleSeconds: t.handle.seconds(),
	}
	if t.wait.count > 0 {
		f.ServiceLevel = new(float64(t.prompt) / float64(t.wait.count))
	}
	return f
}
