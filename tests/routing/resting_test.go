package routing

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	writes "allot/internal/command"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/router"
	"allot/internal/store"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// secondRouter runs a router beside the desk's own, which is safe, so that a test can call its methods.
func secondRouter(t *testing.T, d *rig.Desk) (r *router.Router, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	db := rig.Must(store.Open(ctx, d.Config.DatabaseURL))
	poller := eventlog.NewPoller(db)
	r = &router.Router{Store: db.Workspace(store.Default), Tail: rig.Must(poller.Open(ctx, store.Default)), ServingSince: func() (time.Time, bool) { return time.Time{}, true }, Metrics: metrics.New(), Log: slog.New(slog.DiscardHandler)}
	r.Commands = writes.NewBatcher(r.Store, r.Tail, r.Metrics, r.Log)
	var running sync.WaitGroup
	for _, loop := range []func(context.Context){poller.Run, r.Commands.Run, r.Run} {
		running.Go(func() { loop(ctx) })
	}
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		require.NoError(t, db.Close())
	})
	t.Cleanup(stop)
	return r, stop
}

func TestARestingRouterSaysUntilWhen(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := newScene(t, d.Node)
	r, stop := secondRouter(t, d)
	restsUntil := func(sequence int64) (until time.Time) {
		rig.Await(t, "the router to rest", func() bool {
			at, next, ok := r.Resting()
			until = next
			return ok && at == sequence
		})
		return until
	}
	require.Zero(t, restsUntil(0))

	s.queue("q", client.NewQueue{OfferTimeoutSeconds: 600})
	s.member("A", 1, available)
	s.submitAll("T")
	offer := s.first("T", client.EventTicketOffered)
	require.WithinDuration(t, *offer.Ticket.OfferExpiresAt, restsUntil(offer.Sequence), 0)

	declined := s.ok(s.api.Decline(t.Context(), s.id("T"), s.answer("A")))
	require.WithinDuration(t, declined.Ticket.UpdatedAt.Add(30*time.Second), restsUntil(declined.Sequence), 0)

	require.Zero(t, restsUntil(s.ok(s.api.Close(t.Context(), s.id("T"), client.Change{})).Sequence))
	stop()
	_, _, ok := r.Resting()
	require.False(t, ok, "a router that isn't running follows nothing")
}
