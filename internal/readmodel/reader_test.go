package readmodel

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/internal/local"
)

// BenchmarkGet compares ways for 64 concurrent readers to get an entity with the watermark and the clock.
func BenchmarkGet(b *testing.B) {
	ctx := context.Background()
	server, err := local.StartRedis(ctx, b.TempDir(), local.RedisOptions{})
	require.NoError(b, err)
	defer func() { require.NoError(b, server.Stop()) }()
	opened, err := Open(server.URL())
	require.NoError(b, err)
	defer func() { require.NoError(b, opened.Close()) }()
	opened.Identify("test")
	model := opened.Workspace(0)
	reader := model.NewReader()
	defer reader.Close()

	ana, err := desk.DecodeEntity(desk.KindAssignee, []byte(`{"id":"ana","name":"Ana","status":"available","capacity":4,"load":3,"update_id":7}`))
	require.NoError(b, err)
	generation, err := model.Begin(ctx, desk.Position{}, 0, 0)
	require.NoError(b, err)
	mark, err := model.Watermark(ctx, Next)
	require.NoError(b, err)
	step := NewStep(mark)
	step.Fill([]desk.Entity{ana})
	require.NoError(b, model.Advance(ctx, step))
	require.NoError(b, model.Switch(ctx, mark))
	key := model.keys().prefix(generation) + entityKey(ana.Ref())

	auto, err := model.client.(*redis.Client).AsyncAutoPipeline()
	require.NoError(b, err)
	for name, get := range map[string]func() error{
		"shared MGET": func() error {
			_, _, err := reader.Get(ana.Ref())
			return err
		},
		"round trip each": func() error {
			_, _, err := readKeys(ctx, model.client, model.keys(), Live, key)
			return err
		},
		"AutoPipeline": func() error {
			values, clock := auto.MGet(ctx, key, model.keys().slot(Live)), auto.Time(ctx)
			return errors.Join(values.Err(), clock.Err())
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetParallelism(max(1, 64/runtime.GOMAXPROCS(0)))
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := get(); err != nil {
						b.Error(err)
						return
					}
				}
			})
		})
	}
}
