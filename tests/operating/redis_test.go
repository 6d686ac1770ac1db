package operating

import (
	"fmt"
	"maps"
	"strings"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

// This file is all that the tests know of the layout in internal/readmodel.

func (d desk) liveKey() string { return d.KeyRoot() + "live" }
func (d desk) nextKey() string { return d.KeyRoot() + "next" }

// generation is the live one's name, or "" if there is none.
func (d desk) generation() string {
	if words := strings.Fields(d.Redis.Get(d.t.Context(), d.liveKey()).Val()); len(words) > 1 {
		return words[1]
	}
	return ""
}

// key names a key of the live generation.
func (d desk) key(name string) string { return d.KeyRoot() + d.generation() + ":" + name }

func (d desk) get(name string) string {
	return rig.Must(d.Redis.Get(d.t.Context(), d.key(name)).Result())
}

// do runs a command on a key of the live generation. A count of 0 means that the damage missed.
func (d desk) do(command, name string, args ...any) {
	d.t.Helper()
	reply, err := d.Redis.Do(d.t.Context(), append([]any{command, d.key(name)}, args...)...).Result()
	require.NoError(d.t, err)
	require.NotEqual(d.t, int64(0), reply, "%s %s changed nothing", command, name)
}

// contents is every key but the two that name the live generation. Its own keys go
// without its name, so a rebuilt one compares equal, while a leftover doesn't.
type contents map[string]string

func (c contents) equal(other contents) bool { return maps.Equal(c, other) }

func (d desk) contents() contents {
	ctx, all, live := d.t.Context(), contents{}, d.key("")
	for _, key := range d.Redis.Keys(ctx, "*").Val() {
		name := strings.TrimPrefix(key, live)
		switch kind := d.Redis.Type(ctx, key).Val(); kind {
		case "string":
			all[name] = d.Redis.Get(ctx, key).Val()
		case "zset":
			all[name] = fmt.Sprint(d.Redis.ZRangeWithScores(ctx, key, 0, -1).Val())
		case "hash":
			counts := d.Redis.HGetAll(ctx, key).Val()
			maps.DeleteFunc(counts, func(_, count string) bool { return count == "0" })
			all[name] = fmt.Sprint(counts)
		default:
			all[name] = kind
		}
	}
	delete(all, d.liveKey())
	delete(all, d.KeyRoot()+"tidy")
	return all
}

// info reads a number from INFO.
func (d desk) info(section, field string) (n int64) {
	rig.Must(fmt.Sscan(rig.Must(d.Redis.InfoMap(d.t.Context(), section).Result())[section][field], &n))
	return n
}

func (d desk) configure(name string, value any) {
	require.NoError(d.t, d.Redis.ConfigSet(d.t.Context(), name, fmt.Sprint(value)).Err())
}
