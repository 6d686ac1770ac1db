package main

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxRestoreEvents keeps restores to the start of a long run, as a dump takes time in step with the log.
	maxRestoreEvents = 100_000
	// maxCalm is the longest rest before a fault, when no minimum sets the pace.
	maxCalm = 500 * time.Millisecond
)

// laneLocks has a lock for each lane.
type laneLocks [2]sync.Mutex

// each visits those of a fault's lanes, always in the same order.
func (l *laneLocks) each(f fault, do func(*sync.Mutex)) {
	for i, lane := range []lanes{nodeLane, redisLane} {
		if f.lanes&lane != 0 {
			do(&l[i])
		}
	}
}

// injectAtRandom deals the faults like a deck, reshuffled when it runs out, so
// that each comes equally often. It returns once the run's minimums are met.
func (h *harness) injectAtRandom() {
	var (
		dice      = h.random(0)
		injecting sync.WaitGroup
		deck      []fault
		held      laneLocks
	)
	defer injecting.Wait()
	for dealt := int64(0); h.rest(time.Duration(dice.Int64N(int64(maxCalm)))) && h.awaitTurn(dealt); {
		if len(deck) == 0 {
			deck = slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return h.Only != nil && !slices.Contains(h.Only, f.name) })
			dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
			// A long run would outgrow a restore before the end of its first deck.
			if at := slices.IndexFunc(deck, isRestore); at > 1 && dealt == 0 && h.Commands > maxRestoreEvents {
				deck[1], deck[at] = deck[at], deck[1]
			}
		}
		f := deck[0]
		if deck = deck[1:]; isRestore(f) && h.tally.events.Load() > maxRestoreEvents && h.Only == nil {
			continue
		}
		held.each(f, (*sync.Mutex).Lock)
		if h.minimumsMet(dealt) {
			return
		}
		dealt++
		own := h.random(uint64(dealt) << 48)
		injecting.Go(func() {
			defer held.each(f, (*sync.Mutex).Unlock)
			if err := h.inject(f, own); err != nil {
				// The cluster may not be whole, so whatever followed would be noise.
				h.ending.Store(true)
			}
		})
	}
}

func isRestore(f fault) bool { return f.name == "restore-postgres" }

func (h *harness) minimumsMet(dealt int64) bool {
	return h.ending.Load() || time.Since(h.began) >= h.Duration && h.tally.commands.Load() >= h.Commands && dealt >= h.Faults
}

// awaitTurn keeps the faults from running ahead of the commands. It is false if the run is over.
func (h *harness) awaitTurn(dealt int64) bool {
	for !h.minimumsMet(dealt) {
		if h.Faults == 0 || h.tally.commands.Load() >= h.Commands*dealt/h.Faults {
			return true
		}
		if !h.rest(pollEvery) {
			break
		}
	}
	return false
}
