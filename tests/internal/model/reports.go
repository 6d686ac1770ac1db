package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"allot/tests/internal/client"
)

const (
	defaultWithin = 60
	// percentileError is what the contract allows. The other figures are exact, but for rounding to roundedTo.
	percentileError = 0.02
	roundedTo       = 1e-6
)

// Report works out the answer to a query that has From and To, in order of start and then of id.
func (f *Facts) Report(kind client.ReportKind, q client.ReportQuery) []client.ReportRow {
	zone, err := time.LoadLocation(q.Zone)
	if err != nil {
		panic(err)
	}
	type key struct {
		start           int64
		queue, assignee string
	}
	groups, starts := map[key][]fact{}, map[int64]int64{}
	for _, one := range f.facts {
		if (one.assignee != "") != (kind == client.ByAssignee) || one.at.Before(q.From) || !one.at.Before(q.To) || q.QueueID != "" && one.queue != q.QueueID {
			continue
		}
		k := key{start: q.From.Unix(), assignee: one.assignee}
		if kind == client.ByQueue {
			k.queue = one.queue
		}
		if q.Interval == client.ByHour || q.Interval == client.ByDay {
			at := one.at.Truncate(clockStep)
			if _, known := starts[at.Unix()]; !known {
				starts[at.Unix()] = periodStart(at.In(zone), q.Interval).Unix()
			}
			k.start = starts[at.Unix()]
		}
		groups[k] = append(groups[k], one)
	}
	var rows []client.ReportRow
	for _, k := range slices.SortedFunc(maps.Keys(groups), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.queue, b.queue), cmp.Compare(a.assignee, b.assignee))
	}) {
		row := rowOf(groups[k], time.Duration(*cmp.Or(q.WithinSeconds, new(int64(defaultWithin))))*time.Second)
		row.QueueID, row.AssigneeID, row.Start = k.queue, k.assignee, time.Unix(k.start, 0).UTC()
		rows = append(rows, row)
	}
	return rows
}

// clockStep divides the offset of every zone in use.
const clockStep = 15 * time.Minute

// periodStart walks back for as long as the clock shows the same day, or the same hour without having been set.
func periodStart(at time.Time, interval client.Interval) time.Time {
	layout := time.DateOnly
	if interval == client.ByHour {
		layout += " 15 -0700"
	}
	for at.Add(-clockStep).Format(layout) == at.Format(layout) {
		at = at.Add(-clockStep)
	}
	return at
}

func rowOf(facts []fact, within time.Duration) client.ReportRow {
	all := map[measure][]time.Duration{}
	for _, one := range facts {
		all[one.what] = append(all[one.what], one.took)
	}
	count := func(what measure) int64 { return int64(len(all[what])) }
	row := client.ReportRow{
		Created: count(created), Closed: count(closed), Offers: count(offers), Declined: count(declined), Expired: count(expired),
		Overdue: count(overdue), Assigned: count(assigned), WaitSeconds: summary(all[waited]), HandleSeconds: summary(all[handled]),
	}
	if waits := count(waited); waits > 0 {
		soon := slices.DeleteFunc(all[waited], func(wait time.Duration) bool { return wait > within })
		row.ServiceLevel = new(float64(len(soon)) / float64(waits))
	}
	return row
}

func summary(all []time.Duration) *client.Durations {
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	var sum float64
	for _, one := range all {
		sum += one.Seconds()
	}
	nearestRank := func(percent int) float64 { return all[(len(all)*percent+99)/100-1].Seconds() }
	return &client.Durations{Mean: sum / float64(len(all)), P50: nearestRank(50), P90: nearestRank(90), Max: nearestRank(100)}
}

// SameReport checks served rows against those that the facts give.
func (f *Finding) SameReport(name string, want, got []client.ReportRow) {
	if f.Fails(len(want) == len(got)) {
		f.Say("%s has %d rows, and the log gives %d", name, len(got), len(want))
	}
	for i := range min(len(want), len(got)) {
		if f.Fails(sameRow(want[i], got[i])) {
			served, _ := json.Marshal(got[i]) // Every field encodes.
			folded, _ := json.Marshal(want[i])
			f.Say("%s has %s, and the log gives %s", name, served, folded)
		}
	}
}

func sameRow(want, got client.ReportRow) bool {
	near := func(want, got, share float64) bool { return math.Abs(want-got) <= want*(share+1e-12)+roundedTo }
	same := func(want, got *client.Durations) bool {
		if want == nil || got == nil {
			return want == got
		}
		return near(want.Mean, got.Mean, 0) && near(want.Max, got.Max, 0) && near(want.P50, got.P50, percentileError) && near(want.P90, got.P90, percentileError)
	}
	if !same(want.WaitSeconds, got.WaitSeconds) || !same(want.HandleSeconds, got.HandleSeconds) || !want.Start.Equal(got.Start) ||
		!near(*cmp.Or(want.ServiceLevel, new(2.0)), *cmp.Or(got.ServiceLevel, new(2.0)), 0) {
		return false
	}
	got.WaitSeconds, got.HandleSeconds, got.ServiceLevel, got.Start = want.WaitSeconds, want.HandleSeconds, want.ServiceLevel, want.Start
	return want == got
}
