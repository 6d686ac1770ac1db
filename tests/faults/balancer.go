package main

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	anyNode = -1
	shunFor = 100 * time.Millisecond
)

// balancer spreads requests as a load balancer would, knowing nothing of the
// faults. A stalled node keeps its share of the clients, and doesn't collect the rest.
type balancer [nodeCount]struct{ busy, shunnedUntil atomic.Int64 }

// pick takes the less busy of two nodes, and avoids one that has just failed.
func (b *balancer) pick() int {
	x := rand.IntN(nodeCount)
	y := (x + 1 + rand.IntN(nodeCount-1)) % nodeCount
	now := time.Now().UnixNano()
	if b[x].shunnedUntil.Load() > now || b[y].shunnedUntil.Load() <= now && b[y].busy.Load() < b[x].busy.Load() {
		return y
	}
	return x
}

// first takes the same node for as long as it doesn't fail.
func (b *balancer) first() int {
	for node := range nodeCount - 1 {
		if b[node].shunnedUntil.Load() <= time.Now().UnixNano() {
			return node
		}
	}
	return nodeCount - 1
}

// use counts a request to a node for as long as it lasts.
func (b *balancer) use(node int, request func() (failed bool)) {
	b[node].busy.Add(1)
	defer b[node].busy.Add(-1)
	if request() {
		b[node].shunnedUntil.Store(time.Now().Add(shunFor).UnixNano())
	}
}
