package main

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2/toxics"
	"golang.org/x/sync/errgroup"

	"allot/tests/faults/judge"
	"allot/tests/faults/wire"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// Messages of Postgres's protocol, by which a fault knows its moment.
var (
	readyIdle = []byte("Z\x00\x00\x00\x05I")
	// landing is in the answer of allot_commit, once for each batch, and names the event before it.
	landing = regexp.MustCompile(`"head":(\d+),"head_id":"([^"]+)"`)
)

// poolProbes is more queries at once than a node has connections for them.
const poolProbes = 16

// carries matches the batch of a command: only its events hold its request id.
func (t *trial) carries(command *judge.Command) func([]byte) bool {
	return func(data []byte) bool { return bytes.Contains(data, []byte(t.probes.requestsOf(command))) }
}

// loseCommitReply covers both ways to commit, each with and without a key: a
// lone statement, for a command and for an atomic batch, and the transaction that deleting a queue always takes.
func (t *trial) loseCommitReply() error {
	for i, keyed := range []bool{true, false} {
		queue := t.probes.id("q", i)
		t.probes.send(t.probes.command(model.CreateQueue, queue, model.Body{}), anywhere)
		for _, command := range []*judge.Command{t.newTicket(), t.newTickets(), t.probes.command(model.DeleteQueue, queue, model.Body{})} {
			command.Keyed = keyed
			if err := t.loseReplyTo(command, t.someNode()); err != nil {
				return err
			}
		}
	}
	return nil
}

// landsHere reports whether a reply is to a commit of the trial's workspace, which may share it with others.
func (t *trial) landsHere(reply []byte) bool {
	return slices.ContainsFunc(landing.FindAllSubmatch(reply, -1), func(head [][]byte) bool {
		return t.rowSays(`SELECT EXISTS (SELECT FROM allot_events WHERE workspace_id = $1 AND sequence = $2 AND id = $3)`, string(head[1]), string(head[2]))
	})
}

// loseReplyTo relies on a node having one batch of a workspace in flight, so that its next commit to succeed is the command's.
func (t *trial) loseReplyTo(command *judge.Command, node int) error {
	var (
		link       = t.nodes[node].postgres
		sent, lost atomic.Bool
		committing atomic.Pointer[toxics.ToxicStub]
	)
	defer link.Requests.Add(func(chunk wire.Chunk) wire.Fate {
		sent.CompareAndSwap(false, t.carries(command)(chunk.Data))
		return wire.Pass
	})()
	defer link.Replies.Add(func(chunk wire.Chunk) wire.Fate {
		if sent.Load() && !lost.Load() && t.landsHere(chunk.Data) {
			committing.Store(chunk.Conn)
		}
		if committing.Load() == chunk.Conn && bytes.HasSuffix(chunk.Data, readyIdle) && lost.CompareAndSwap(false, true) {
			return wire.Cut
		}
		return wire.Pass
	})()
	answer := t.probes.attempt(command, via(node))
	return cmp.Or(
		unless(lost.Load(), "%w: no reply was lost", errMissed),
		unless(answer.Succeeded() && !answer.Replayed, "%s committed, but was answered %d %q (replayed: %t)", command.Name, answer.Status, answer.Code, answer.Replayed))
}

// slowCommit holds a batch on its way while later ones commit and reach the read model.
func (t *trial) slowCommit() error {
	node, slow := t.someNode(), t.newTicket()
	trap := wire.Hold(t.carries(slow), t.nodes[node].postgres.Requests)
	defer trap.Release()
	answered := make(chan judge.Attempt, 1)
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { answered <- t.probes.send(slow, via(node)) })
	if _, err := t.spring(trap.Sprung); err != nil {
		trap.Release()
		return err
	}
	other := t.otherThan(node)
	token, _ := t.write(other)
	err := t.awaitWatermark(via(other), token)
	trap.Release()
	answer := <-answered
	return cmp.Or(err, t.awaitWatermark(anywhere, answer.Sequence),
		unless(answer.Sequence > token, "%w: the slow command was resent and came first", errMissed),
		t.await("the slow ticket", func() error { return shows(t.lookUp(slow.Target, client.Freshness{}, anywhere), client.FromReadModel) }))
}

// lateCommit delivers a batch, with a command that has no key, after its node has given up on that copy and answered.
func (t *trial) lateCommit() error {
	node, late := t.someNode(), t.newTicket()
	late.Keyed = false
	trap := wire.Hold(t.carries(late), t.nodes[node].postgres.Requests)
	defer trap.Release()
	answer := t.probes.attempt(late, via(node))
	trap.Release()
	t.write(node)
	return cmp.Or(
		unless(len(trap.Sprung) > 0, "%w: the batch was not held", errMissed),
		unless(answer.Succeeded() || answer.TurnedAway(), "%s was answered %d %q, although Postgres was in reach", late.Name, answer.Status, answer.Code))
}

// silence drops every reply on a link while on is true. A connection that has lost one stays silent for good.
func silence(link *wire.Link, on *atomic.Bool) (end func()) {
	return link.Replies.Add(func(wire.Chunk) wire.Fate {
		if on.Load() {
			return wire.Swallow
		}
		return wire.Pass
	})
}

// silencePostgres begins as a batch is sent, so that the batch may commit unheard.
func (t *trial) silencePostgres() error {
	node, command := t.someNode(), t.newTicket()
	link := t.nodes[node].postgres
	var silent atomic.Bool
	end := silence(link, &silent)
	defer end()
	trap := wire.Hold(t.carries(command), link.Requests)
	defer trap.Release()

	var (
		sending sync.WaitGroup
		answer  judge.Attempt
		read    judge.Read
	)
	sending.Go(func() { answer = t.probes.attempt(command, via(node)) })
	_, err := t.spring(trap.Sprung)
	silent.Store(err == nil)
	trap.Release()
	read = t.lookUp(command.Target, client.Strong, via(node))
	sending.Wait()
	end()
	if err != nil {
		return err
	}

	began := time.Now()
	retried := t.probes.send(command, via(node))
	if err := t.await("the pool of queries", func() error {
		var queries errgroup.Group
		for range poolProbes {
			queries.Go(func() error { return shows(t.lookUp(command.Target, client.Strong, via(node)), client.FromOwner) })
		}
		return queries.Wait()
	}); err != nil {
		return err
	}
	recovery := time.Since(began)
	return cmp.Or(
		unless(answer.Code == client.OutcomeUnknown || answer.Code == client.Unavailable, "the command was answered %d %q", answer.Status, answer.Code),
		unless(read.Code == client.Unavailable, "the query was answered %d %q", read.Status, read.Code),
		unless(retried.Succeeded(), "the retry was answered %d %q", retried.Status, retried.Code),
		errors.Join(t.within(commandEnds, answer.Return.Sub(answer.Call)), t.within(queryEnds, read.Return.Sub(read.Call)), t.within(poolRecovers, recovery)))
}

func (t *trial) silenceRedis() error {
	node, command := t.someNode(), t.newTicket()
	token := t.probes.send(command, anywhere).Sequence
	if err := t.awaitWatermark(via(node), token); err != nil {
		return err
	}
	var silent atomic.Bool
	silent.Store(true)
	end := silence(t.nodes[node].redis, &silent)
	read := t.lookUp(command.Target, client.Freshness{}, via(node))
	token, _ = t.write(node)
	end()
	return cmp.Or(shows(read, client.FromOwner), t.awaitWatermark(via(node), token), t.within(ownerStandsIn, read.Return.Sub(read.Call)))
}
