package main

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

func (t *trial) someNode() int { return t.dice.IntN(nodeCount) }

func (t *trial) otherThan(node int) int { return (node + 1 + t.dice.IntN(nodeCount-1)) % nodeCount }

// newTicket is a command that can only succeed.
func (t *trial) newTicket() *judge.Command {
	return t.probes.command(model.CreateTicket, t.probes.id("t", int(t.probes.serial.Add(1))), model.Body{})
}

// newTickets is an atomic batch that can only succeed.
func (t *trial) newTickets() *judge.Command {
	batch := t.probes.command(model.Atomic, "", model.Body{})
	batch.Parts = []model.Request{t.newTicket().Request, t.newTicket().Request}
	return batch
}

// write commits a command through a node, and returns its token and how long that took.
func (t *trial) write(node int) (token int64, took time.Duration) {
	began := time.Now()
	token = t.probes.send(t.newTicket(), via(node)).Sequence
	return token, time.Since(began)
}

// awaitWatermark returns once a node answers from a read model that has reached a token.
func (t *trial) awaitWatermark(to route, token int64) error {
	return t.await("the read model to catch up", func() error {
		stats, err := fetch[client.Stats](t.workspace, to, "/v1/stats")
		if err != nil {
			return err
		}
		at := stats.Projection
		return unless(at.Source == client.FromReadModel && at.Sequence >= token, "the %s answers at %d, and the token is %d", at.Source, at.Sequence, token)
	})
}

// awaitHealing returns once the read model holds a command that is sent now.
func (t *trial) awaitHealing() error {
	return t.awaitWatermark(anywhere, t.probes.send(t.newTicket(), anywhere).Sequence)
}

// replicator finds the one node that writes the workspace's read model, with that up to date.
func (t *trial) replicator() (leader int, err error) {
	err = t.await("one replicator", func() error {
		leaders := map[int]bool{}
		stop := t.watchSteps(func(node int, _ []byte) { leader, leaders[node] = node, true })
		err := t.awaitHealing()
		stop()
		return cmp.Or(err, unless(len(leaders) == 1, "there are %d", len(leaders)))
	})
	return leader, err
}

// lookUp reads one of the trial's own tickets.
func (t *trial) lookUp(id string, fresh client.Freshness, to route) judge.Read {
	return t.probes.read(client.TicketPath(id), judge.Read{Target: id, Freshness: fresh}, to)
}

// shows is nil if a read found its target in that source.
func shows(read judge.Read, source client.Source) error {
	if read.Status == http.StatusOK && read.Projection.Source == source {
		return nil
	}
	return fmt.Errorf("a read of %s got status %d from %q, not 200 from %q", read.Target, read.Status, read.Projection.Source, source)
}
