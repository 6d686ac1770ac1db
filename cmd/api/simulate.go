package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
	"allot/internal/exporter"
	"allot/internal/httpapi"
	"allot/internal/simulate"
)

type simulateCommand struct {
	Scenario string  `arg:"" help:"A JSON file, or - for standard input."`
	From     string  `and:"span" placeholder:"TIME" help:"Take the desk and its tickets from a running node's history, from this date or RFC 3339 time. The scenario then holds only what to change."`
	To       string  `and:"span" placeholder:"TIME" help:"The end of that history."`
	Staff    string  `and:"staff" placeholder:"ID" help:"Find the fewest copies of this assignee that reach --goal."`
	Goal     float64 `and:"staff" placeholder:"SHARE" help:"The service level to reach, such as 0.8."`
	Plot     string  `placeholder:"FILE.svg" help:"Draw waits and backlog over time."`
	Remote
}

func (c *simulateCommand) Run(ctx context.Context) error {
	go paceCollector(ctx)
	work, err := c.question()
	if err != nil {
		return err
	}
	following, stop := context.WithCancel(ctx)
	var shown sync.WaitGroup
	shown.Go(func() {
		_ = follow(following, "simulate", func() (progress, error) { // It ends only by stop.
			done, total := work.Progress()
			return progress{done: done, total: total}, nil
		})
	})
	answer, err := work.Run(ctx)
	stop()
	shown.Wait()
	if ctx.Err() != nil {
		return errors.New("interrupted")
	} else if err != nil {
		return err
	}
	if err := report(&c.Remote, answer, func() error { return c.describe(answer, work.Scenario.Within()) }); err != nil {
		return err
	}
	for _, warning := range answer.Warnings {
		fmt.Fprintln(os.Stderr, warning)
	}
	if c.Plot == "" {
		return nil
	}
	return os.WriteFile(c.Plot, answer.Plot(), 0o644) //nolint:gosec // It is a picture to share.
}

func (c *simulateCommand) question() (work *simulate.Simulation, err error) {
	file := os.Stdin
	if c.Scenario != "-" {
		if file, err = os.Open(c.Scenario); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	text, err := io.ReadAll(io.LimitReader(file, simulate.MaxScenarioBytes+1))
	if err != nil {
		return nil, err
	}
	work = &simulate.Simulation{Staff: desk.ID(c.Staff), Goal: c.Goal}
	if work.Scenario, err = simulate.Parse(text, httpapi.Decode); err != nil || c.From+c.To == "" {
		return work, err
	}
	work.Node = remoteNode{&c.Remote}
	if work.From, err = typedTime("--from", c.From, time.UTC); err == nil {
		work.To, err = typedTime("--to", c.To, time.UTC)
	}
	return work, err
}

// Desk implements simulate.Node.
func (n remoteNode) Desk(ctx context.Context) ([]desk.Entity, error) {
	view, err := patiently(ctx, func() (desk.Entities, error) {
		return fetch[desk.Entities](ctx, n.Remote, quickCall, http.MethodGet, "/v1/settings?consistency=strong")
	})
	if err != nil {
		return nil, err
	}
	if view.Settings == nil {
		return nil, fmt.Errorf("%s answered with no settings; is it Allot?", n.URL)
	}
	all := []desk.Entity{view.Settings}
	list := exporter.Lister(func(ctx context.Context, listing desk.Listing) (desk.Page, error) {
		return patiently(ctx, func() (desk.Page, error) { return n.List(ctx, listing) })
	})
	for _, kind := range []desk.Kind{desk.KindSchedule, desk.KindQueue, desk.KindAssignee} {
		var unreadable error
		err := list.Each(ctx, desk.Listing{Kind: kind}, func(item desk.Item) {
			entity, err := desk.DecodeEntity(kind, item.JSON)
			all, unreadable = append(all, entity), errors.Join(unreadable, err)
		})
		if err = errors.Join(err, unreadable); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Events implements simulate.Node.
func (n remoteNode) Events(ctx context.Context, after int64) (simulate.EventPage, error) {
	type list struct {
		Items     []jsontext.Value `json:"items"`
		NextAfter int64            `json:"next_after"`
		Head      int64            `json:"head"`
		Floor     int64            `json:"floor"`
	}
	served, err := patiently(ctx, func() (list, error) {
		return fetch[list](ctx, n.Remote, quickCall, http.MethodGet, fmt.Sprintf("/v1/events?limit=1000&after=%d", after))
	})
	page := simulate.EventPage{NextAfter: served.NextAfter, Head: served.Head, Floor: served.Floor}
	for _, item := range served.Items {
		var record desk.Record
		record.Decode(item)
		event, err := record.Event()
		if err != nil {
			var unreadable desk.Event
			_ = json.Unmarshal(item, &unreadable) // Only its sequence is wanted.
			return page, fmt.Errorf("event %d can't be read, so the history is not whole: %w", unreadable.Sequence, err)
		}
		page.Events = append(page.Events, event)
	}
	return page, err
}
