package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"allot/internal/desk"
	"allot/tests/faults/judge"
	"allot/tests/faults/wire"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
	"allot/tests/internal/rig"
)

const scanPage = 5000

// keyFamily starts the workspace's keys of every format, as internal/readmodel lays them out. A restore changes it.
func (w *workspace) keyFamily() string { return *w.family.Load() }

// keyRoot starts those of the newest format.
func (w *workspace) keyRoot() string { return fmt.Sprint(w.keyFamily(), w.format.Load(), ":") }

func (w *workspace) findKeyFamily() error {
	root, err := rig.KeyRoot(w.ctx, w.DatabaseURL, w.number)
	w.family.Store(new(strings.TrimSuffix(root, fmt.Sprint(desk.Format, ":"))))
	return err
}

// generation is the prefix of the live generation's keys.
func (t *trial) generation() (prefix string, err error) {
	mark, err := t.cache.Get(t.ctx, t.keyRoot()+"live").Result()
	if words := strings.Fields(mark); len(words) > 1 {
		return t.keyRoot() + words[1] + ":", nil
	}
	return "", errors.Join(errMissed, err)
}

// damage plants an assignee who holds a ticket, harms Redis once they are in
// it, and waits until the read model serves their list again. Each read on the way is judged.
func (t *trial) damage(harm func(generation, assignee, ticket string) error) error {
	assignee, ticket := t.probes.id("a", 0), t.probes.id("t", 0)
	t.probes.send(t.probes.command(model.CreateAssignee, assignee, model.Body{Capacity: new(1)}), anywhere)
	token := t.probes.send(t.probes.command(model.CreateTicket, ticket, model.Body{AssigneeID: assignee, IfRoom: true}), anywhere).Sequence
	if err := t.awaitWatermark(anywhere, token); err != nil {
		return err
	}
	generation, err := t.generation()
	if err != nil {
		return err
	}
	if err := harm(generation, assignee, ticket); err != nil {
		return err
	}
	if err := t.await("the read model to be mended", func() error {
		return shows(t.probes.read("/v1/tickets", judge.Read{Target: assignee, Held: true}, anywhere), client.FromReadModel)
	}); err != nil {
		return err
	}
	return t.awaitHealing()
}

func (t *trial) flushRedis() error {
	return t.damage(func(_, _, _ string) error { return t.cache.FlushAll(t.ctx).Err() })
}

// flushMidStep empties Redis after the replicator has read its watermark, and before its write arrives.
func (t *trial) flushMidStep() error {
	return t.damage(func(_, _, _ string) error {
		trap := wire.Hold(t.isLiveChange, t.redisRequests()...)
		defer trap.Release()
		if _, err := t.spring(trap.Sprung); err != nil {
			return err
		}
		return t.cache.FlushAll(t.ctx).Err()
	})
}

func (t *trial) flushScripts() error {
	return t.damage(func(_, _, _ string) error { return t.cache.ScriptFlush(t.ctx).Err() })
}

// oldSnapshot restarts Redis from before a change that it has served.
func (t *trial) oldSnapshot() error {
	if err := t.awaitHealing(); err != nil {
		return err
	}
	if err := t.cache.WithTimeout(patience).Save(t.ctx).Err(); err != nil {
		return err
	}
	return t.damage(func(_, _, _ string) error { return t.rollBackRedis() })
}

func (t *trial) rollBackRedis() error {
	t.rollbacks.Add(1)
	defer t.rollbacks.Add(1)
	return cmp.Or(t.Redis.Crash(), t.Redis.Restart(t.ctx))
}

func (t *trial) evictIndex() error {
	return t.damage(func(generation, assignee, _ string) error {
		deleted, err := t.cache.Del(t.ctx, generation+"index:held:"+assignee, generation+"index:tickets:open:").Result()
		return cmp.Or(err, unless(deleted > 0, "%w: there was no index", errMissed))
	})
}

// evictKeys has Redis itself evict keys at random, by lowering its memory limit for a moment.
func (t *trial) evictKeys() error {
	return t.damage(func(_, _, _ string) error {
		before, err := t.redisFigure("Stats", "evicted_keys")
		if err != nil {
			return err
		}
		limit, err := t.redisFigure("Memory", "used_memory")
		if err := cmp.Or(err, t.cache.ConfigSet(t.ctx, "maxmemory-policy", "allkeys-random").Err()); err != nil {
			return err
		}
		err = t.await("evictions", func() error {
			limit -= limit / 50
			err := t.cache.ConfigSet(t.ctx, "maxmemory", strconv.FormatInt(limit, 10)).Err()
			after, statErr := t.redisFigure("Stats", "evicted_keys")
			return cmp.Or(err, statErr, unless(after > before, "there were none"))
		})
		return errors.Join(err, t.cache.ConfigSet(t.ctx, "maxmemory", "0").Err())
	})
}

func (t *trial) redisFigure(section, name string) (int64, error) {
	info := t.cache.InfoMap(t.ctx, section)
	if info.Err() != nil {
		return 0, info.Err()
	}
	return strconv.ParseInt(info.Item(section, name), 10, 64)
}

// wrongType makes a list of an entity and of one more key: one that only queries meet, or one that kills the replicator's script midway.
func (t *trial) wrongType() error {
	return t.damage(func(generation, assignee, ticket string) error {
		other := oneOf(t.dice, "index:held:"+assignee, "index:tickets:open:", "counts")
		var deleted *redis.IntCmd
		_, err := t.cache.TxPipelined(t.ctx, func(tx redis.Pipeliner) error {
			deleted = tx.Del(t.ctx, generation+"ticket:"+ticket, generation+other)
			tx.RPush(t.ctx, generation+"ticket:"+ticket, "wrong")
			tx.RPush(t.ctx, generation+other, "wrong")
			return nil
		})
		return cmp.Or(err, unless(deleted.Val() > 0, "%w: the keys were not there", errMissed))
	})
}
