package rig

import (
	"sync"
	"testing"
)

// Together runs subtests at once and returns when all have ended. It is for tests
// that mostly wait, which t.Parallel would run only as many at a time as there are cores.
func Together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}
