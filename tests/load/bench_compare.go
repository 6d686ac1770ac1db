package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
)

// workload makes a number of clients for a system.
type workload func(*system, context.Context, int) ([]actor, error)

// rivals returns Allot and the textbook service under one workload.
func (b *bench) rivals(ctx context.Context, work workload, clients int) (contenders []contender, err error) {
	for _, s := range []*system{b.allot, b.textbook} {
		actors, err := work(s, ctx, clients)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, s.closedLoop(actors))
	}
	return contenders, nil
}

// compare measures the rivals and any others, and prints them.
func (b *bench) compare(ctx context.Context, title string, work workload, clients int, otherName string, others ...contender) ([]figure, error) {
	contenders, err := b.rivals(ctx, work, clients)
	if err != nil {
		return nil, err
	}
	title = fmt.Sprintf("%s, clients: %d", title, clients)
	figures, err := b.alternate(ctx, title, b.Round, append(contenders, others...)...)
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, f := range figures {
		rows = append(rows, f.row([]string{"Allot", "Textbook", otherName}[i]))
	}
	b.screen.section(title, rows...)
	return figures, nil
}

func (b *bench) commands(ctx context.Context) error {
	bare, bareName, err := b.bareSQL(ctx)
	if err != nil {
		return err
	}
	spread, err := b.compare(ctx, "Assign and release, each on its own assignee", (*system).spread, b.Clients, bareName, bare)
	if err != nil {
		return err
	}
	b.peak = spread[0].rate
	single, err := b.compare(ctx, "Assign and release", (*system).spread, 1, "")
	if err != nil {
		return err
	}
	crowded, err := b.compare(ctx, "Assign and release on one assignee, with if_room", (*system).crowded, b.Clients, "")
	if err != nil {
		return err
	}
	latency := single[0].p50.Seconds() / single[1].p50.Seconds()
	b.screen.section("Commands",
		atLeast("Spread out, against textbook", spread[0].rate/spread[1].rate, 4),
		atLeast("Spread out, against bare SQL", spread[0].rate/spread[2].rate, 2.6),
		judged("One client's p50, against textbook", fmt.Sprintf("%.2f×", latency), latency <= 1.2, "1.2× or less"),
		atLeast("One assignee, against textbook", crowded[0].rate/crowded[1].rate, 8),
	)
	return nil
}

// reading is clients that read any of 256 assignees.
func (s *system) reading(ctx context.Context, clients int) ([]actor, error) {
	c, err := s.cast(ctx, 256, 0, func() {})
	if err == nil && s.api != nil {
		err = s.settle(ctx)
	}
	paths := make([]string, c.assignees)
	for i := range paths {
		paths[i] = "/v1/assignees/" + c.assignee(i)
	}
	return readersOf(clients, func() string { return paths[rand.IntN(len(paths))] }), err
}

func (b *bench) reads(ctx context.Context) error {
	clients := b.Clients / 4
	health := b.allot.closedLoop(readersOf(clients, func() string { return "/healthz" }))
	figures, err := b.compare(ctx, "Read an assignee with its watermark", (*system).reading, clients, "Allot's /healthz", health)
	if err != nil {
		return err
	}
	b.screen.section("Reads", atLeast("Against textbook", figures[0].rate/figures[1].rate, 4), atLeast("Against /healthz", figures[0].rate/figures[2].rate, 0.7))
	return nil
}

// point is both rivals at one number of clients.
type point struct {
	clients int
	figures []figure
}

func (b *bench) curve(ctx context.Context) error {
	var (
		points []point
		rows   = []row{{"Clients", "Allot, a second", "p99", "Textbook, a second", "p99"}}
	)
	for clients := 1; clients <= 4*b.Clients; clients *= 4 {
		contenders, err := b.rivals(ctx, (*system).spread, clients)
		if err != nil {
			return err
		}
		f, err := b.alternate(ctx, fmt.Sprintf("The curve at %d clients", clients), b.Round/2, contenders...)
		if err != nil {
			return err
		}
		points = append(points, point{clients, f})
		rows = append(rows, row{number(clients), number(int(f[0].rate)), millis(f[0].p99), number(int(f[1].rate)), millis(f[1].p99)})
	}
	if b.screen.section("Assign and release, against clients", rows...); b.Plot == "" {
		return nil
	}
	return os.WriteFile(b.Plot, plot(points), 0o644) //nolint:gosec // It is a picture, for the docs.
}
