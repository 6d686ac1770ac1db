package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// latencies keeps every sample, so its percentiles are exact.
type latencies []time.Duration

func (l *latencies) add(sample time.Duration) { *l = append(*l, sample) }

// percentile is by nearest rank, and sorts l.
func (l latencies) percentile(p float64) time.Duration {
	if len(l) == 0 {
		return 0
	}
	slices.Sort(l)
	return l[max(int(math.Ceil(p*float64(len(l))/100)), 1)-1]
}

func (l latencies) String() string {
	if len(l) == 0 {
		return "none"
	}
	ms := func(p float64) float64 { return l.percentile(p).Seconds() * 1000 }
	return fmt.Sprintf("p50 %.1f ms, p99 %.1f ms, max %.1f ms", ms(50), ms(99), ms(100))
}
