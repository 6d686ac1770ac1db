package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"allot/tests/faults/wire"
	"allot/tests/internal/model"
)

// maxRewritesBeforeKill is no more than the transactions in which a cell's jobs rewrite the log.
const maxRewritesBeforeKill = 3

// forgetAround fills a small cell and erases from it, calling before just ahead of the jobs, and after once they are done.
func (t *trial) forgetAround(before func(leaver string) error, after func() error) error {
	t.release()
	c := t.openCell()
	if c == nil {
		return t.ctx.Err()
	}
	p := player{c, c.random(0)}
	p.furnish()
	p.signIn()
	for i := range 2 {
		p.do(model.CreateTicket, p.id("t", i), model.Body{AssigneeID: p.leaver(), IfRoom: true})
	}
	p.condemn()
	var failed error
	c.doom.before = func() { failed = before(c.leaver()) }
	c.doom.after = func() { failed = cmp.Or(failed, after()) }
	c.finish()
	return failed
}

// killInJob kills a lease holder as it begins one of the transactions that rewrite the log. Another node must finish its jobs.
func (t *trial) killInJob() error {
	var (
		rewrites atomic.Int64
		fatal    = 1 + t.dice.Int64N(maxRewritesBeforeKill)
		done     = make(chan struct{})
		killed   = make(chan error, 1)
	)
	return t.forgetAround(func(string) error {
		trap := wire.Hold(func(data []byte) bool {
			return bytes.Contains(data, []byte("allot.forgetting")) && rewrites.Add(1) >= fatal
		}, t.postgresRequests()...)
		go func() {
			killed <- t.whileHeld(trap, done, func(victim int) error {
				err := t.nodes[victim].Kill()
				inJob := t.rowSays(`SELECT EXISTS (SELECT FROM allot_jobs WHERE workspace_id = $1 AND state = 'running')`)
				trap.Release()
				return cmp.Or(errors.Join(err, t.nodes[victim].Restart(t.ctx)), unless(inJob, "%w: the job was another workspace's", errMissed))
			})
		}()
		return nil
	}, func() error {
		close(done)
		return <-killed
	})
}

// unerasedSnapshot restarts Redis from before erasures whose jobs are done. No answer may show what it has again, and it must lose that.
func (t *trial) unerasedSnapshot() error {
	return t.forgetAround(func(string) error {
		head, err := t.head()
		if err != nil {
			return err
		}
		return cmp.Or(t.awaitWatermark(anywhere, head), t.cache.WithTimeout(patience).Save(t.ctx).Err())
	}, t.rollBackRedis)
}

// halfErasedSnapshot saves Redis just before an erasure repairs it, and restarts it from there before the job is done.
// The watermark is the same on both sides of that repair. Once the job is done Redis must be clean, with no time to notice.
func (t *trial) halfErasedSnapshot() error {
	var (
		done       = make(chan struct{})
		rolledBack = make(chan error, 1)
		erased     string
	)
	// hold stops the next query that has both texts.
	hold := func(one, other string) wire.Trap {
		return wire.Hold(func(data []byte) bool {
			return bytes.Contains(data, []byte(one)) && bytes.Contains(data, []byte(other))
		}, t.postgresRequests()...)
	}
	return t.forgetAround(func(leaver string) error {
		erased = leaver
		// The job reads what the repair is to write, and afterwards searches for whatever names the new id.
		reading := hold("SELECT id, sequence <= $3 OR greatest", leaver)
		go func() {
			var searching wire.Trap
			err := t.whileHeld(reading, done, func(int) error {
				searching = hold("allot_tickets", `"erased-`)
				return t.cache.WithTimeout(patience).Save(t.ctx).Err()
			})
			if searching.Sprung != nil {
				err = cmp.Or(err, t.whileHeld(searching, done, func(int) error {
					return cmp.Or(t.rollBackRedis(), unless(t.rowSays(
						`SELECT EXISTS (SELECT FROM allot_jobs WHERE workspace_id = $1 AND state = 'running' AND kind = 'erase_assignee')`),
						"%w: the job was another workspace's", errMissed))
				}))
			}
			rolledBack <- err
		}()
		return nil
	}, func() error {
		close(done)
		if err := <-rolledBack; err != nil {
			return err
		}
		return t.readRedis(func(where string, data []byte) {
			if bytes.Contains(data, []byte(strconv.Quote(erased))) {
				t.verdict.Note(model.Forgotten, fmt.Errorf("the job that erased %s is done, but they are in %s", erased, where))
			}
		})
	})
}

// whileHeld acts once a trap has sprung on a node, and then releases it. It misses if the jobs are done first.
func (t *trial) whileHeld(trap wire.Trap, done <-chan struct{}, act func(node int) error) error {
	defer trap.Release()
	select {
	case <-t.ctx.Done():
		return t.ctx.Err()
	case <-done:
		return errMissed
	case node := <-trap.Sprung:
		return act(node)
	}
}

func (t *trial) postgresRequests() (taps []*wire.Tap) {
	for _, n := range t.nodes {
		taps = append(taps, n.postgres.Requests)
	}
	return taps
}
