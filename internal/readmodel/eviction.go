package readmodel

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"allot/internal/desk"
)

// evictionsAge is how long one reading serves all of a node's workspaces.
const evictionsAge = 900 * time.Millisecond

type evictions struct {
	mu    sync.Mutex
	read  time.Time
	count int64
}

// Evictions returns how many keys Redis has evicted since it started, whoever's they were.
// While Redis doesn't say, it returns the last number known.
func (m *Model) Evictions(ctx context.Context) int64 {
	e := &m.server.evictions
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.read) < evictionsAge {
		return e.count
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var total atomic.Int64
	add := func(ctx context.Context, server redis.Cmdable) error {
		info, err := server.Info(ctx, "stats").Result()
		for line := range strings.Lines(info) {
			if text, ok := strings.CutPrefix(line, "evicted_keys:"); ok {
				count, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64) // Redis writes a number.
				total.Add(count)
			}
		}
		return err
	}
	var err error
	if cluster, ok := m.client.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error { return add(ctx, master) })
	} else {
		err = add(ctx, m.client)
	}
	if e.read = time.Now(); err == nil {
		e.count = total.Load()
	}
	return e.count
}

// Probe reports whether a sample of the live generation lacks any key. It asks only Redis, and costs about a
// millisecond. Calls that pass the cursor on, until it is 0 again, cover every index, and all of a small desk.
func (m *Model) Probe(ctx context.Context, cursor int64) (lacking bool, next int64, err error) {
	reply, err := m.run(ctx, probeScript, m.keys().live(), cursor, rand.Int32(), //nolint:gosec // It only picks a sample.
		filterIndex(desk.KindTicket, "", ""), filterIndex(desk.KindAssignee, "", ""), queuesIndex).Int64Slice()
	if err != nil {
		return false, cursor, err
	}
	return reply[0] == 1, reply[1], nil
}
