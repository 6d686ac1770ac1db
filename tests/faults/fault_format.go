package main

import (
	"cmp"
	"fmt"
	"strconv"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

// newerFormat replaces the nodes one by one with a release of the next format, while the clients go on.
func (t *trial) newerFormat() error {
	binary, err := stack.LaterRelease()
	if err != nil {
		return err
	}
	former, first := t.keyRoot(), t.someNode()
	format := strconv.FormatInt(t.format.Add(1), 10)
	replace := func(node int) error {
		n := t.nodes[node]
		n.Binary, n.Env = binary, append(n.Env, stack.FormatVariable+"="+format)
		return n.Restart(t.ctx)
	}
	if err := replace(first); err != nil {
		return err
	}
	var unfenced error
	for i := 1; i < nodeCount; i++ {
		node, command := (first+i)%nodeCount, t.newTicket()
		answer := t.probes.attempt(command, via(node))
		unfenced = cmp.Or(unfenced,
			unless(answer.Code == client.Unavailable, "a node of the older format answered a command with %d %q", answer.Status, answer.Code),
			t.await("a node of the older format to turn unready", func() error { return unless(t.own(node).Ready(t.ctx) != nil, "it is ready") }))
		if err := replace(node); err != nil {
			return err
		}
		t.probes.send(command, via(node))
	}
	return cmp.Or(unfenced, t.awaitHealing(), t.await("the keys of the older format to go", func() error {
		keys := t.cache.Scan(t.ctx, 0, former+"*", scanPage).Iterator()
		if keys.Next(t.ctx) {
			return fmt.Errorf("%s is left", keys.Val())
		}
		return keys.Err()
	}))
}
