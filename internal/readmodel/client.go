package readmodel

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/redis/go-redis/v9"
)

const poolSize = 32

// newClient returns a client for REDIS_URL, or advice. It doesn't connect.
func newClient(address string) (redis.UniversalClient, error) {
	client, err := clientFor(address)
	if err != nil {
		const advice = "REDIS_URL must look like redis://host:6379, redis+sentinel://host:26379?master_name=NAME or redis+cluster://host:6379"
		if _, quotesIt := errors.AsType[*url.Error](err); quotesIt || strings.Contains(address, "@") {
			// The cause could repeat the password.
			return nil, errors.New(advice + ", with special characters percent-encoded")
		}
		return nil, fmt.Errorf("%s: %w", advice, err)
	}
	return client, nil
}

// clientFor turns go-redis's retries off, so that a caller's timeout is the
// whole wait, and has it obey contexts, which it doesn't by default.
func clientFor(address string) (redis.UniversalClient, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	scheme, topology, _ := strings.Cut(scheme, "+")
	address = scheme + "://" + rest
	switch topology {
	case "":
		o, err := redis.ParseURL(address)
		if err != nil {
			return nil, err
		}
		o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled, o.PoolSize, o.Protocol = -1, 1, true, poolSize, 2
		return redis.NewClient(o), nil
	case "sentinel":
		o, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, err
		}
		if o.MasterName == "" {
			return nil, errors.New("master_name is missing")
		}
		o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled, o.PoolSize, o.Protocol = -1, 1, true, poolSize, 2
		return redis.NewFailoverClient(o), nil
	case "cluster":
		o, err := redis.ParseClusterURL(address)
		if err != nil {
			return nil, err
		}
		o.MaxRetries, o.DialerRetries, o.ContextTimeoutEnabled, o.PoolSize, o.Protocol = -1, 1, true, poolSize, 2
		return redis.NewClusterClient(o), nil
	}
	return nil, fmt.Errorf("unknown topology %q", topology)
}
