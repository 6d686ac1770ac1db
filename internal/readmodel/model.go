// Package readmodel is Allot's Redis: a disposable copy of the desk, stored with
// the watermark that says how much of the log it holds. No decision is made from it.
package readmodel

import (
	"context"
	"embed"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const (
	// readTimeout is short because Postgres can answer instead.
	readTimeout  = 500 * time.Millisecond
	writeTimeout = 3 * time.Second
)

var (
	// ErrUnusable means that there is no generation to trust: Redis is empty, or a write died midway.
	ErrUnusable = errors.New("the read model is empty or dirty")
	// ErrMissing means that an entity isn't in Redis, which is no proof that it doesn't exist.
	ErrMissing = errors.New("the read model lacks the entity")
	// ErrDamaged means that something in Redis failed a check.
	ErrDamaged = errors.New("the read model is damaged")
	// ErrMoved means that a write was refused because Redis isn't as it was read.
	ErrMoved = errors.New("the read model has changed since it was read")
)

//go:embed lua
var lua embed.FS

var (
	advanceScript = script("advance")
	beginScript   = script("begin")
	countsScript  = script("counts")
	discardScript = script("discard")
	dropScript    = script("drop")
	shedScript    = script("shed")
	fenceScript   = script("fence")
	tidyScript    = script("tidy")
	unholdScript  = script("unhold")
	getScript     = script("get")
	inspectScript = script("inspect")
	listScript    = script("list")
	probeScript   = script("probe")
	repairScript  = script("repair")
	surplusScript = script("surplus")
	switchScript  = script("switch")
	trimScript    = script("trim")
)

func script(name string) *redis.Script {
	prelude, missingPrelude := lua.ReadFile("lua/prelude.lua")
	body, missingBody := lua.ReadFile("lua/" + name + ".lua")
	if err := errors.Join(missingPrelude, missingBody); err != nil {
		panic(err)
	}
	return redis.NewScript(string(prelude) + string(body))
}

// Every failure reaches a caller as an error, so go-redis needn't print it too.
func init() { logging.Disable() }

// Redis is a node's connection to the server or cluster.
type Redis struct {
	client      redis.UniversalClient
	identity    atomic.Pointer[string]
	evictions   evictions
	connections atomic.Int64
}

// Open checks the URL. It doesn't connect: a node serves without Redis.
func Open(address string) (*Redis, error) {
	r := new(Redis)
	client, err := newClient(address, func(context.Context, *redis.Conn) error {
		r.connections.Add(1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.client = client
	return r, nil
}

// Identify names the database whose read models these are. It must come before
// any other call, and again if the node finds itself on another database.
func (r *Redis) Identify(identity string) { r.identity.Store(&identity) }

// Close closes every connection.
func (r *Redis) Close() error { return r.client.Close() }

// Model reads and writes one workspace's read model, and can reach no other's.
type Model struct {
	server    *Redis
	client    redis.UniversalClient
	workspace int32
}

// Workspace returns a workspace's Model.
func (r *Redis) Workspace(number int32) *Model { return &Model{r, r.client, number} }

// keys is asked once for each call to Redis, so that all of its keys are of one database.
func (m *Model) keys() keys { return keysOf(*m.server.identity.Load(), m.workspace) }

// run loads the script again if Redis has lost it. Any script may safely run twice.
func (m *Model) run(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return script.Run(ctx, m.client, keys, args...)
}

// write runs a script that answers with a verdict.
func (m *Model) write(ctx context.Context, script *redis.Script, keys []string, args ...any) error {
	verdict, err := m.run(ctx, script, keys, args...).Text()
	switch verdict {
	case "moved":
		return ErrMoved
	case "unusable":
		return ErrUnusable
	}
	return err
}

func arguments(words []string) []any {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = word
	}
	return args
}
