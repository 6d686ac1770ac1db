package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

const progressEvery = 5 * time.Second

// english groups thousands.
var english = message.NewPrinter(language.English)

// tally counts what a run did. The atomics are live; the rest covers the cells that have been judged.
type tally struct {
	commands, events, faults, streams             atomic.Int64
	workspaces, sleeps, alarms                    atomic.Int64
	erasures, prunings, pruned, dropped, searches atomic.Int64
	loadTime                                      time.Duration

	mu                                      sync.Mutex
	cells, applied, refused, unknown        int
	unkeyed, replays, reads, fromOwner      int
	puts, outdated, batched                 int
	atomics, atomicsRefused, atomicsUnknown int
	failures                                map[string]int
	routed                                  map[client.EventType]int
}

func (t *tally) add(history *judge.History) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cells++; t.cells == 1 {
		t.failures, t.routed = map[string]int{}, map[client.EventType]int{}
	}
	for _, command := range history.Commands {
		outcome := command.Outcome()
		t.addSync(command, outcome)
		switch {
		case outcome == nil:
			t.unknown++
		case outcome.Succeeded():
			t.applied++
		default:
			t.refused++
		}
		if !command.Keyed {
			t.unkeyed++
		}
		for _, attempt := range command.Attempts {
			switch {
			case attempt.Replayed:
				t.replays++
			case attempt.Unsent:
				t.failures["connection refused"]++
			case attempt.Status == 0:
				t.failures["no answer"]++
			case !attempt.Decided():
				t.failures[string(attempt.Code)]++
			}
		}
	}
	for _, read := range history.Reads {
		if t.reads++; !read.Freshness.Strong && read.Projection.Source == client.FromOwner {
			t.fromOwner++
		}
	}
	for _, event := range history.Events {
		if event.Actor == "router" {
			t.routed[event.Type]++
		}
	}
}

func (t *tally) addSync(command *judge.Command, outcome *judge.Attempt) {
	if command.Batch != "" {
		t.batched++
	}
	switch {
	case command.Verb.Puts():
		if t.puts++; outcome != nil && outcome.Outdated() {
			t.outdated++
		}
	case command.Verb == model.Atomic:
		if t.atomics++; outcome == nil {
			t.atomicsUnknown++
		} else if !outcome.Succeeded() {
			t.atomicsRefused++
		}
	}
}

// say writes a line of progress.
func (h *harness) say(format string, args ...any) {
	_, _ = fmt.Fprintf(h.status, "%6.1fs  %s\n", time.Since(h.began).Seconds(), english.Sprintf(format, args...))
}

func (h *harness) showProgress() (stop func()) {
	var showing sync.WaitGroup
	stopped := make(chan struct{})
	showing.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(progressEvery):
				h.say("%s commands, %s faults, %d violations",
					outOf(h.tally.commands.Load(), h.Commands), outOf(h.tally.faults.Load(), h.Faults), h.violations())
			}
		}
	})
	return func() {
		close(stopped)
		showing.Wait()
	}
}

func outOf(done, wanted int64) string {
	if wanted == 0 {
		return english.Sprint(done)
	}
	return english.Sprintf("%d of %d", done, wanted)
}

func (h *harness) violations() (n int) {
	for _, guarantee := range model.Guarantees {
		n += h.verdict.Of(guarantee).Violated
	}
	return n
}

func counted[K ~string](counts map[K]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, english.Sprintf("%d %s", counts[name], name))
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, ", ")
}

// report is for a harness that has finished.
func (h *harness) report(out io.Writer) {
	table, t := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), &h.tally
	line := func(format string, args ...any) { _, _ = english.Fprintf(table, format+"\n", args...) }

	line("\nSeed %s: %v of load, %v in all", fmt.Sprint(h.Seed), t.loadTime.Round(time.Second), time.Since(h.began).Round(time.Second))
	line("  Commands\t%d answered: %d succeeded, %d refused", t.applied+t.refused, t.applied, t.refused)
	line("  Without a key\t%d, of which %d have no known outcome", t.unkeyed, t.unknown)
	line("  PUTs\t%d, of which %d came too late", t.puts, t.outdated)
	line("  In plain batches\t%d", t.batched)
	line("  Atomic batches\t%d, of which %d were refused and %d have no known outcome", t.atomics, t.atomicsRefused, t.atomicsUnknown)
	line("  Failed requests\t%s", counted(t.failures))
	line("  Replayed answers\t%d", t.replays)
	line("  Reads\t%d, of which %d fell back to Postgres", t.reads, t.fromOwner)
	line("  Events\t%d, in %d cells", t.events.Load(), t.cells)
	line("  By the router\t%s", counted(t.routed))
	line("  Workspaces\t%d made; they slept %d times, and %d of those ended by a deadline", t.workspaces.Load(), t.sleeps.Load(), t.alarms.Load())
	line("  Erasures\t%d, and %d searches of both stores", t.erasures.Load(), t.searches.Load())
	line("  Prunings\t%d, which dropped %d events and %d tickets", t.prunings.Load(), t.pruned.Load(), t.dropped.Load())
	line("  Streams opened\t%d", t.streams.Load())

	line("\nFaults: %d", t.faults.Load())
	for _, name := range faultNames() {
		if n := h.nemesis.injected[name]; n > 0 {
			line("  %s\t%d", name, n)
		}
	}
	line("\nTime limits")
	for _, p := range promises {
		if took := slices.Sorted(slices.Values(h.nemesis.timings[p])); len(took) > 0 {
			onTime, _ := slices.BinarySearch(took, p.limit+1)
			line("  %s\twithin %v\t%d of %d times\tmedian %v, longest %v", p.what, p.limit, onTime, len(took),
				took[len(took)/2].Round(time.Millisecond), took[len(took)-1].Round(time.Millisecond))
		}
	}
	line("\nDeadlines")
	for _, kind := range h.verdict.Punctuality.Kinds() {
		line("  %s\twithin %v\t%d of %d times\tmedian %v, longest %v", kind.Name, kind.Limit, kind.OnTime, len(kind.Delays),
			kind.Delays[len(kind.Delays)/2].Round(time.Millisecond), kind.Delays[len(kind.Delays)-1].Round(time.Millisecond))
	}
	line("\nCheckers")
	for _, guarantee := range model.Guarantees {
		switch f := h.verdict.Of(guarantee); {
		case f.Violated > 0:
			line("  %s\tFAILED\t%d violations in %d checks", guarantee, f.Violated, f.Checked)
		case f.Checked == 0:
			line("  %s\tnot checked", guarantee)
		default:
			line("  %s\tok\t%d checks", guarantee, f.Checked)
		}
	}
	_ = table.Flush()
	for _, violation := range h.verdict.Violations() {
		_, _ = fmt.Fprintf(out, "\n%s\n", violation)
	}
	if h.evidence.dir != "" {
		_, _ = fmt.Fprintf(out, "\nThe logs, and the histories that failed, are in %s\n", h.evidence.dir)
	}
}
