package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"allot/internal/cadence"
)

const (
	gcPercent       = 400
	softMemoryLimit = 150 << 20
	memoryStep      = 16 << 20
	memoryInterval  = 250 * time.Millisecond
)

// paceCollector lets a small heap grow further between collections than Go would, and a large one only as far.
// The limit rises with what is really in use: a fixed one would keep a node with a large backlog collecting without end.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for set := uint64(0); cadence.Sleep(ctx, memoryInterval); {
		metrics.Read(samples)
		needed := samples[0].Value.Uint64()*2 + samples[1].Value.Uint64()
		if limit := max(softMemoryLimit, (needed/memoryStep+2)*memoryStep); limit != set {
			debug.SetMemoryLimit(int64(limit)) //nolint:gosec // It is a size of memory.
			set = limit
		}
	}
}
