package main

import (
	"bytes"
	"cmp"
	"errors"
	"sync/atomic"

	"allot/tests/faults/wire"
	"allot/tests/internal/model"
)

// maxRewritesBeforeKill is no more than the transactions in which a cell's jobs rewrite the log.
const maxRewritesBeforeKill = 3

// forgetAround fills a small cell and erases from it, calling before just ahead of the jobs, and after once they are done.
func (t *trial) forgetAround(before, after func() error) error {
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
	c.doom.before = func() { failed = before() }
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
		taps     []*wire.Tap
	)
	for _, n := range t.nodes {
		taps = append(taps, n.postgres.Requests)
	}
	return t.forgetAround(func() error {
		trap := wire.Hold(func(data []byte) bool {
			return bytes.Contains(data, []byte("allot.forgetting")) && rewrites.Add(1) >= fatal
		}, taps...)
		go func() {
			defer trap.Release()
			select {
			case <-t.ctx.Done():
				killed <- t.ctx.Err()
			case <-done:
				killed <- errMissed
			case victim := <-trap.Sprung:
				err := t.nodes[victim].Kill()
				inJob := t.rowSays(`SELECT EXISTS (SELECT FROM allot_jobs WHERE workspace_id = $1 AND state = 'running')`)
				trap.Release()
				killed <- cmp.Or(errors.Join(err, t.nodes[victim].Restart(t.ctx)), unless(inJob, "%w: the job was another workspace's", errMissed))
			}
		}()
		return nil
	}, func() error {
		close(done)
		return <-killed
	})
}

// unerasedSnapshot restarts Redis from before erasures whose jobs are done. No answer may show what it has again, and it must lose that.
func (t *trial) unerasedSnapshot() error {
	return t.forgetAround(func() error {
		head, err := t.head()
		if err != nil {
			return err
		}
		return cmp.Or(t.awaitWatermark(anywhere, head), t.cache.WithTimeout(patience).Save(t.ctx).Err())
	}, t.rollBackRedis)
}
