// Package webhook delivers the log to subscribers: signed, in order, and at
// least once. Each has its own worker, so a slow one delays only itself.
package webhook

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/pace"
	"allot/internal/store"
)

// superviseEvery is how soon a change made on another node is picked up.
const superviseEvery = 250 * time.Millisecond

// Service's methods work on any node. Run is for the one that holds the lease.
type Service struct {
	store   *store.Store
	tail    *eventlog.Tail
	client  *http.Client
	metrics *metrics.Metrics
	log     *slog.Logger
	changed chan struct{}
}

// New returns a Service that reaches public addresses, and those that are allowed.
func New(s *store.Store, tail *eventlog.Tail, allowed []netip.Prefix, m *metrics.Metrics, log *slog.Logger) *Service {
	return &Service{store: s, tail: tail, client: newClient(allowed), metrics: m, log: log, changed: make(chan struct{}, 1)}
}

func (s *Service) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

type running struct {
	revision uuid.UUID
	stop     context.CancelFunc
	done     chan struct{}
}

// Run keeps one worker going for each subscription that isn't paused, until ctx is done.
func (s *Service) Run(ctx context.Context) {
	defer s.client.CloseIdleConnections()
	var all sync.WaitGroup
	defer all.Wait()
	workers, outage := map[desk.ID]running{}, pace.Outage{Log: s.log, Of: "webhooks"}
	for ; ctx.Err() == nil; pace.Wait(ctx, superviseEvery, s.changed) {
		// Reaped before the read, so that a new worker starts from all that the last one saved.
		for id, w := range workers {
			select {
			case <-w.done:
				delete(workers, id)
			default:
			}
		}
		subscriptions, err := s.store.Subscriptions(ctx, "", 2*MaxSubscriptions)
		if outage.Note(ctx, err) {
			continue
		}
		revisions := make(map[desk.ID]uuid.UUID, len(subscriptions))
		for _, sub := range subscriptions {
			revisions[sub.ID] = sub.Revision
			if _, busy := workers[sub.ID]; busy || sub.Paused {
				continue
			}
			working, stop := context.WithCancel(ctx)
			w := running{sub.Revision, stop, make(chan struct{})}
			workers[sub.ID] = w
			all.Go(func() {
				defer close(w.done)
				defer stop()
				s.work(working, sub)
			})
		}
		for id, w := range workers {
			if revisions[id] != w.revision {
				w.stop()
			}
		}
	}
}

// Redeliver sends one event again, outside its subscription's order. A rejection is the receiver's failure.
func (s *Service) Redeliver(ctx context.Context, id desk.ID, record *desk.Record) (rejection, err error) {
	sub, err := s.store.Subscription(ctx, id)
	if err != nil {
		return nil, err
	}
	defer s.wake()
	switch failure := s.post(ctx, sub, record); {
	case failure == nil:
		return nil, s.store.SaveRedelivery(ctx, id, record.Sequence)
	case failure.gone:
		return failure, s.pause(ctx, sub, failure)
	default:
		return failure, nil
	}
}

// pause stops a subscription whose receiver is gone. It keeps its position, so resuming loses nothing.
func (s *Service) pause(ctx context.Context, sub store.Subscription, why *failure) error {
	s.log.Warn("pausing a subscription", "subscription", sub.ID, "because", why)
	return s.store.PauseSubscription(ctx, sub, why.Error())
}
