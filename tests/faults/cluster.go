package main

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync/atomic"

	_ "github.com/lib/pq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"allot/internal/desk"
	"allot/internal/local"
	"allot/tests/faults/wire"
	"allot/tests/internal/stack"
)

const nodeCount = 3

// node reaches each store through a link of its own.
type node struct {
	*stack.Node
	postgres, redis *wire.Link
}

// cluster is the deployment under test, with direct connections for the faults to use.
type cluster struct {
	*stack.Stack
	nodes []*node
	// db is replaced by a restore, during which nothing else uses it.
	db    *sql.DB
	cache *redis.Client
	// idler is the transaction that a fault has left open, if any.
	idler *sql.Tx
	disk  disk
	// format is that of the newest nodes.
	format atomic.Int64
}

func (d disk) postgresOptions() local.PostgresOptions {
	return local.PostgresOptions{TCP: true, Env: d.environment()}
}

func startCluster(ctx context.Context) (*cluster, error) {
	// Built later, it would take the processors from the clients.
	if _, err := stack.LaterRelease(); err != nil {
		return nil, err
	}
	d, err := newDisk(ctx)
	if err != nil {
		return nil, err
	}
	s, err := stack.Start(ctx, stack.Options{
		Nodes: -1, Env: []string{"ALLOT_WEBHOOK_ALLOW=127.0.0.0/8"}, Postgres: d.postgresOptions(), Redis: local.RedisOptions{TCP: true},
	})
	if err != nil {
		return nil, errors.Join(err, d.remove())
	}
	c := &cluster{Stack: s, disk: d, cache: redis.NewClient(&redis.Options{Addr: s.Redis.Addr(), Protocol: 2})}
	c.format.Store(desk.Format)
	if c.db, err = sql.Open("postgres", s.DatabaseURL); err != nil {
		return nil, errors.Join(err, s.Stop(), d.remove())
	}
	var starting errgroup.Group
	for range nodeCount {
		n, err := c.addNode()
		if err != nil {
			return nil, errors.Join(err, starting.Wait(), c.stop())
		}
		starting.Go(func() error { return n.Restart(ctx) })
	}
	if err := starting.Wait(); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

func (c *cluster) addNode() (n *node, err error) {
	n = new(node)
	if n.postgres, err = wire.Open(c.Postgres.Addr()); err != nil {
		return nil, err
	}
	if n.redis, err = wire.Open(c.Redis.Addr()); err != nil {
		n.postgres.Close()
		return nil, err
	}
	c.nodes = append(c.nodes, n)
	n.Node, err = c.NewNode("DATABASE_URL="+strings.Replace(c.DatabaseURL, c.Postgres.Addr(), n.postgres.Addr(), 1), "REDIS_URL=redis://"+n.redis.Addr())
	return n, err
}

// redisRequests are the taps on what each node sends to Redis, in the order of the nodes.
func (c *cluster) redisRequests() (taps []*wire.Tap) {
	for _, n := range c.nodes {
		taps = append(taps, n.redis.Requests)
	}
	return taps
}

func (c *cluster) stop() error {
	err := errors.Join(c.cache.Close(), c.db.Close(), c.Stop(), c.disk.remove())
	for _, n := range c.nodes {
		n.postgres.Close()
		n.redis.Close()
	}
	return err
}
