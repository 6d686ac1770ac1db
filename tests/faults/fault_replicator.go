package main

import (
	"bufio"
	"bytes"
	"cmp"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lib/pq"

	"allot/tests/faults/wire"
)

const (
	stepsToRepeat = 8
	// maxWholeChunk is below what the proxy reads at once, so a shorter chunk wasn't cut by it.
	maxWholeChunk = 16 << 10
	// leaderChanges is how often the steps must alternate between nodes.
	leaderChanges = 10
)

// isStep matches the script that applies events to one of the workspace's generations, which alone names both its watermark and the hold.
func (t *trial) isStep(data []byte, watermark string) bool {
	return bytes.Contains(data, []byte("evalsha")) && bytes.Contains(data, []byte(t.keyRoot()+watermark)) && bytes.Contains(data, []byte(t.keyRoot()+"hold"))
}

// isLiveChange matches a step that has events for the live generation.
func (t *trial) isLiveChange(data []byte) bool {
	return t.isStep(data, "live") && bytes.Contains(data, []byte(`"id":`))
}

// watchSteps calls see for each live change that a node sends, one call at a time.
func (t *trial) watchSteps(see func(node int, data []byte)) (stop func()) {
	var (
		mu       sync.Mutex
		stopped  bool
		removers []func()
	)
	for node, tap := range t.redisRequests() {
		removers = append(removers, tap.Add(func(chunk wire.Chunk) wire.Fate {
			mu.Lock()
			defer mu.Unlock()
			if !stopped && t.isLiveChange(chunk.Data) {
				see(node, chunk.Data)
			}
			return wire.Pass
		}))
	}
	return func() {
		for _, remove := range removers {
			remove()
		}
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
}

// repeatEvents has Redis run some of the replicator's steps twice running, and then all of them again in another order.
func (t *trial) repeatEvents() error {
	var steps [][]byte
	enough := make(chan int, 1)
	stop := t.watchSteps(func(node int, data []byte) {
		if len(steps) == stepsToRepeat || len(data) > maxWholeChunk || data[0] != '*' {
			return
		}
		if verdict, _ := t.sendToRedis(data); verdict == "ok" {
			if steps = append(steps, slices.Clone(data)); len(steps) == stepsToRepeat {
				enough <- node
			}
		}
	})
	_, err := t.spring(enough)
	if stop(); err != nil {
		return err
	}
	t.dice.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		if verdict, err := t.sendToRedis(step); verdict != "moved" {
			return cmp.Or(err, unless(false, "a step that had been applied was answered %q", verdict))
		}
	}
	return t.awaitHealing()
}

// sendToRedis sends a captured script call, and returns the last line of its answer.
func (t *trial) sendToRedis(call []byte) (string, error) {
	conn, err := new(net.Dialer).DialContext(t.ctx, "tcp", t.Redis.Addr())
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(clientTimeout)) // A closed socket fails the write.
	if _, err := conn.Write(call); err != nil {
		return "", err
	}
	answer := bufio.NewReader(conn)
	line, err := answer.ReadString('\n')
	if strings.HasPrefix(line, "$") {
		line, err = answer.ReadString('\n')
	}
	return strings.TrimSpace(line), err
}

// twoReplicators gives the workspace's lease to each node just as it checks in, so that all believe in it at once.
// The router and the webhooks are doubled too.
func (t *trial) twoReplicators() error {
	var ids pq.StringArray
	if err := t.db.QueryRowContext(t.ctx, `SELECT array_agg(id) FROM allot_nodes`).Scan(&ids); err != nil {
		return err
	}
	err := t.awaitAlternation(func(chunk wire.Chunk) wire.Fate {
		// A node sends its id only about its leases.
		if at := slices.IndexFunc(ids, func(id string) bool { return bytes.Contains(chunk.Data, []byte(id)) }); at >= 0 {
			_, _ = t.db.ExecContext(t.ctx, `UPDATE allot_leases SET holder = $2 WHERE workspace_id = $1`, t.number, ids[at]) // The next check-in tries again.
		}
		return wire.Pass
	})
	if err == nil {
		_, err = t.replicator()
	}
	return err
}

// awaitAlternation filters what each node sends to Postgres, until the workspace's steps have come from several by turns.
func (t *trial) awaitAlternation(filter wire.Filter) error {
	for _, n := range t.nodes {
		defer n.postgres.Requests.Add(filter)()
	}
	last, changes := anyNode, 0
	alternated := make(chan int, 1)
	defer t.watchSteps(func(node int, _ []byte) {
		if node != last {
			if last, changes = node, changes+1; changes == leaderChanges {
				alternated <- node
			}
		}
	})()
	_, err := t.spring(alternated)
	return err
}
