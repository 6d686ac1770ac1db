package local

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/alicebob/miniredis/v2"
)

const expiryTick = 100 * time.Millisecond

type inProcessRedis struct {
	url  string
	stop func() error
}

// startMiniredis keeps other users out with a password that exists only in
// this process, as miniredis cannot listen on a unix socket.
func startMiniredis() (inProcessRedis, error) {
	password := rand.Text()
	mini := miniredis.NewMiniRedis()
	mini.RequireAuth(password)
	if err := mini.StartAddr(loopback(0)); err != nil {
		return inProcessRedis{}, fmt.Errorf("start miniredis: %w", err)
	}

	// Keys in miniredis expire only when it is told that time has passed.
	stopped := make(chan struct{})
	go func() {
		ticker := time.NewTicker(expiryTick)
		defer ticker.Stop()
		for last := time.Now(); ; {
			select {
			case <-stopped:
				return
			case now := <-ticker.C:
				mini.FastForward(now.Sub(last))
				last = now
			}
		}
	}()

	return inProcessRedis{
		url: "redis://:" + password + "@" + mini.Addr(),
		stop: func() error {
			close(stopped)
			mini.Close()
			return nil
		},
	}, nil
}
