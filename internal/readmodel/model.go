// Package readmodel is Allot's Redis: a disposable copy of the desk, stored with
// the watermark that says how much of the log it holds. No decision is made from it.
package readmodel

import (
	"context"
	"embed"
	"errors"
	"strconv"
	"strings"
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
	fenceScript   = script("fence")
	getScript     = script("get")
	inspectScript = script("inspect")
	listScript    = script("list")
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

// Model reads and writes the read model.
type Model struct {
	client redis.UniversalClient
	reader *Reader
}

// Open checks the URL. It doesn't connect: a node serves without Redis.
func Open(address string) (*Model, error) {
	client, err := newClient(address)
	if err != nil {
		return nil, err
	}
	return &Model{client, newReader(client)}, nil
}

// Reader returns the handle for queries.
func (m *Model) Reader() *Reader { return m.reader }

// Close closes every connection.
func (m *Model) Close() error {
	m.reader.stop()
	return m.client.Close()
}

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

// node returns the server that holds Allot's one slot, for commands that name no key.
func (m *Model) node(ctx context.Context) (redis.Cmdable, error) {
	if cluster, ok := m.client.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, string(Live))
	}
	return m.client, nil
}

// Evictions returns how many keys Redis has evicted since it started.
func (m *Model) Evictions(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	node, err := m.node(ctx)
	if err != nil {
		return 0, err
	}
	info, err := node.Info(ctx, "stats").Result()
	for line := range strings.Lines(info) {
		if count, ok := strings.CutPrefix(line, "evicted_keys:"); ok {
			return strconv.ParseInt(strings.TrimSpace(count), 10, 64)
		}
	}
	return 0, err
}

func arguments(words []string) []any {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = word
	}
	return args
}
