package readmodel

import (
	"context"

	"github.com/redis/go-redis/v9"
)

const scanPage = 1000

// scan visits the keys that start with a prefix, which must hold their hash tag, a page at a time.
func (r *Redis) scan(ctx context.Context, prefix string, visit func(keys []string) error) error {
	for cursor := uint64(0); ; {
		keys, next, err := r.scanFrom(ctx, prefix, cursor)
		if err != nil {
			return err
		}
		if err := visit(keys); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

func (r *Redis) scanFrom(ctx context.Context, prefix string, cursor uint64) ([]string, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var server redis.Cmdable = r.client
	if cluster, ok := r.client.(*redis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, prefix)
		if err != nil {
			return nil, 0, err
		}
		server = master
	}
	return server.Scan(ctx, cursor, prefix+"*", scanPage).Result()
}

// unlink deletes keys of one slot.
func (r *Redis) unlink(ctx context.Context, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return r.client.Unlink(ctx, keys...).Err()
}
