package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
)

const (
	early, late = "early", "late"
	// firstHandover comes soon, so that a visitor sees one.
	firstHandover = 5 * time.Second
	// maxShifts keeps a long demo's shifts within what a schedule holds.
	maxShifts = 100

	// maxWatched bounds those who send heartbeats.
	maxWatched      = 50
	presenceSeconds = 4
	heartbeatEvery  = time.Second
	// The laptop of the member at forgetful is open only for this part of each minute.
	forgetful, opensAt, closesAt = 1, 8 * time.Second, 40 * time.Second
)

// createShifts leaves the early shift at work until startShifts.
func createShifts(ctx context.Context, api *client.Client) error {
	now := time.Now().UTC()
	_, first := api.CreateSchedule(ctx, client.NewSchedule{ID: early, Hours: []client.Hours{client.Daily(now.Add(-time.Hour), now.Add(time.Hour))}})
	_, second := api.CreateSchedule(ctx, client.NewSchedule{ID: late})
	return errors.Join(first, second)
}

// startShifts has the two take turns, a minute each unless the demo is long.
func startShifts(ctx context.Context, api *client.Client, duration time.Duration) error {
	length, now := max(time.Minute, duration/maxShifts), time.Now().UTC()
	var hours [2][]client.Hours
	for i, from := 0, now.Add(firstHandover-length); from.Before(now.Add(duration)); i, from = i+1, from.Add(length) {
		hours[i%2] = append(hours[i%2], client.Daily(from, from.Add(length)))
	}
	_, first := api.UpdateSchedule(ctx, early, client.SchedulePatch{Hours: client.Set(hours[0])})
	_, second := api.UpdateSchedule(ctx, late, client.SchedulePatch{Hours: client.Set(hours[1])})
	return errors.Join(first, second)
}

func sendHeartbeats(ctx context.Context, api *client.Client, size int, duration time.Duration) error {
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	for started := time.Now(); time.Since(started) < duration; <-ticker.C {
		var beats errgroup.Group
		for i := range min(size, maxWatched) {
			if at := time.Since(started) % time.Minute; i != forgetful || opensAt <= at && at < closesAt {
				beats.Go(func() error {
					_, err := api.Heartbeat(ctx, member(i).ID)
					return unlessRefused(err)
				})
			}
		}
		if err := errors.Join(beats.Wait(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
