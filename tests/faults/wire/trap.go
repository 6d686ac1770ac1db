package wire

import (
	"sync"
	"sync/atomic"
)

// Trap holds back the first chunk that matches, on any of its taps.
type Trap struct {
	// Sprung gets the index of the tap, once a chunk is held.
	Sprung <-chan int
	// Release lets the chunk go on and takes the trap away. It may be called again.
	Release func()
}

// Hold sets a trap.
func Hold(match func(data []byte) bool, taps ...*Tap) Trap {
	var (
		sprung   = make(chan int, 1)
		released = make(chan struct{})
		taken    atomic.Bool
		removers []func()
	)
	for i, tap := range taps {
		removers = append(removers, tap.Add(func(chunk Chunk) Fate {
			if !taken.Load() && match(chunk.Data) && taken.CompareAndSwap(false, true) {
				sprung <- i
				<-released
			}
			return Pass
		}))
	}
	return Trap{sprung, sync.OnceFunc(func() {
		for _, remove := range removers {
			remove()
		}
		close(released)
	})}
}
