package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"allot/internal/pace"
)

const (
	softMemoryLimit = 150 << 20
	memoryStep      = 16 << 20
	memoryInterval  = 250 * time.Millisecond
)

// limitGarbage has the collector run sooner once the node is large, where Go would let the heap double.
// The limit rises with what is really in use: a fixed one would keep a node with a large backlog collecting without end.
func limitGarbage(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	for set := uint64(0); pace.Sleep(ctx, memoryInterval); {
		metrics.Read(samples)
		needed := samples[0].Value.Uint64()*3/2 + samples[1].Value.Uint64()
		if limit := max(softMemoryLimit, (needed/memoryStep+2)*memoryStep); limit != set {
			debug.SetMemoryLimit(int64(limit)) //nolint:gosec // It is a size of memory.
			set = limit
		}
	}
}
