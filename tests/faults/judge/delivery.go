package judge

import (
	"slices"
	"sync"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// Feed pairs what one stream reader or webhook subscriber got with what the log
// owes it, keeping only what one side has and the other doesn't yet. It is safe for concurrent use.
type Feed struct {
	Name  string
	Types []client.EventType
	// Repeats is true of a webhook, which is at least once.
	Repeats bool

	mu        sync.Mutex
	owed, got []mark
	last      int64
	finding   model.Finding
}

type mark struct {
	sequence int64
	id       string
}

// Logged takes every event of the log, in order.
func (f *Feed) Logged(event model.Event) {
	if !slices.Contains(f.Types, event.Type) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.owed = append(f.owed, mark{event.Sequence, event.ID})
	f.pair()
}

// Received takes each delivery as it arrives. An event that first comes after a
// later one passes here for a repeat, and is then found to have been skipped.
func (f *Feed) Received(sequence int64, id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if sequence > f.last {
		f.last, f.got = sequence, append(f.got, mark{sequence, id})
		f.pair()
	} else if !f.Repeats {
		f.finding.Say("%s got event %d after %d", f.Name, sequence, f.last)
	}
}

func (f *Feed) pair() {
	for len(f.owed) > 0 && len(f.got) > 0 {
		owed, got := f.owed[0], f.got[0]
		if f.finding.Fails(owed == got) {
			f.finding.Say("%s got event %d (%s) when %d (%s) was due", f.Name, got.sequence, got.id, owed.sequence, owed.id)
		}
		if owed.sequence <= got.sequence {
			f.owed = f.owed[1:]
		}
		if got.sequence <= owed.sequence {
			f.got = f.got[1:]
		}
	}
}

// Owed is how many events have yet to arrive.
func (f *Feed) Owed() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.owed)
}

// Taken is as much of a sequence as the feed has had all events up to, if the log has been read that far.
func (f *Feed) Taken(sequence int64) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.owed) > 0 {
		return min(sequence, f.owed[0].sequence-1)
	}
	return sequence
}

// Feed judges a feed once the log has ended and the feed has had time to catch up.
func (v *Verdict) Feed(f *Feed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.owed) > 0 {
		f.finding.Say("%s never got %d events, from %d on", f.Name, len(f.owed), f.owed[0].sequence)
	}
	if len(f.got) > 0 {
		f.finding.Say("%s got event %d, which the log doesn't have for it", f.Name, f.got[0].sequence)
	}
	v.Add(model.Delivery, f.finding)
}
