// Package webhook delivers the log to subscribers: signed, in order, and at
// least once. Each has its own worker, so a slow one delays only itself.
package webhook

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/store"
)

const (
	// restartPause is how soon a worker that has stopped by itself is started again.
	restartPause = 250 * time.Millisecond
	// superviseEvery is how soon a change that came with no signal is picked up, as after a restore.
	superviseEvery = 5 * time.Second
)

// Service is one workspace's. Its methods work on any node. Run is for the one that holds the lease.
type Service struct {
	store   store.Workspace
	tail    *eventlog.Tail
	clients *Clients
	metrics *metrics.Metrics
	log     *slog.Logger
}

// New returns a workspace's Service.
func New(s store.Workspace, tail *eventlog.Tail, clients *Clients, m *metrics.Metrics, log *slog.Logger) *Service {
	return &Service{store: s, tail: tail, clients: clients, metrics: m, log: log}
}

type running struct {
	revision uuid.UUID
	stop     context.CancelFunc
	done     chan struct{}
}

// Run keeps one worker going for each subscription that isn't paused, until ctx is done.
func (s *Service) Run(ctx context.Context) {
	var all sync.WaitGroup
	defer all.Wait()
	workers, outage := map[desk.ID]running{}, cadence.Outage{Log: s.log, Of: "webhooks"}
	stopped := make(chan struct{}, 1)
	for ctx.Err() == nil {
		_, signalled := s.tail.Signal()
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
			cadence.Sleep(ctx, restartPause)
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
				s.work(working, sub)
				cadence.Sleep(working, restartPause)
				stop()
				close(w.done)
				select {
				case stopped <- struct{}{}:
				default:
				}
			})
		}
		for id, w := range workers {
			if revisions[id] != w.revision {
				w.stop()
			}
		}
		select {
		case <-signalled:
		case <-stopped:
		case <-time.After(superviseEvery):
		case <-ctx.Done():
		}
	}
}

// Redeliver sends one event again, outside its subscription's order. A rejection is the receiver's failure.
func (s *Service) Redeliver(ctx context.Context, id desk.ID, record *desk.Record) (rejection, err error) {
	sub, err := s.store.ForRequests().Subscription(ctx, id)
	if err != nil {
		return nil, err
	}
	switch failure := s.post(ctx, sub, record); {
	case failure == nil:
		return nil, s.store.ForRequests().SaveRedelivery(ctx, id, record.Sequence)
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
