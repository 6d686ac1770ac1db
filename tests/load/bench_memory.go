package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const memoryLimit = 200e6

var highWater = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// gauge reads a series without labels, which is 0 if the node doesn't export it.
func (s *system) gauge(ctx context.Context, name string) (float64, error) {
	metrics, err := s.api.Metrics(ctx)
	for line := range strings.Lines(metrics) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, err
}

// peakMemory returns the node's largest resident size while work runs. Linux keeps the exact figure. Elsewhere it is sampled.
func (s *system) peakMemory(ctx context.Context, work func() error) (peak float64, err error) {
	process := "/proc/" + strconv.Itoa(s.stack.Nodes[0].PID())
	if os.WriteFile(process+"/clear_refs", []byte("5"), 0o600) != nil { // 5 resets the high-water mark.
		err = sample(ctx, 500*time.Millisecond, func() error {
			resident, err := s.gauge(ctx, "process_resident_memory_bytes")
			peak = max(peak, resident)
			return err
		}, work)
		return peak, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	status, err := os.ReadFile(process + "/status")
	if match := highWater.FindSubmatch(status); match != nil {
		peak, err = strconv.ParseFloat(string(match[1]), 64)
	}
	return peak * 1024, err
}

func memory(name string, bytes, limit float64) row {
	return judged(name, fmt.Sprintf("%.0f MB", bytes/1e6), bytes > 0 && bytes < limit, fmt.Sprintf("under %.0f MB", limit/1e6))
}
