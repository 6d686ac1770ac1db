// Demo runs a throwaway desk with simulated traffic, to look at in the console.
// It listens only on loopback, stops by itself, and deletes its data.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"allot/internal/app"
	"allot/tests/internal/client"
)

const (
	maxDuration  = 8 * time.Hour
	maxAssignees = 10_000
)

type demo struct {
	Port      uint16        `help:"The port on 127.0.0.1. The default is any free one."`
	For       time.Duration `default:"30m" help:"How long to run, up to 8h."`
	Assignees int           `default:"18" help:"The size of the team, up to 10000."`
}

// Validate is called by kong.
func (d demo) Validate() error {
	switch {
	case d.For <= 0 || d.For > maxDuration:
		return fmt.Errorf("--for must be above 0 and at most %v", maxDuration)
	case d.Assignees < 1 || d.Assignees > maxAssignees:
		return fmt.Errorf("--assignees must be from 1 to %d", maxAssignees)
	}
	return nil
}

func main() {
	// Signals stay caught to the end, so that a second Ctrl-C can't leave the data behind.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var d demo
	parsed := kong.Parse(&d, kong.Description("Runs a throwaway Allot with simulated traffic."))
	if err := d.run(ctx, os.Stdout); !errors.Is(err, context.Canceled) {
		parsed.FatalIfErrorf(err)
	}
}

func (d demo) run(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "allot-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	receiver := newReceiver()
	defer receiver.Close()
	// The environment is not read, so DATABASE_URL can't aim the traffic at a real desk.
	node, err := app.Start(ctx, app.Config{
		Stores: app.Stores{DataDir: dir}, Addr: fmt.Sprintf("127.0.0.1:%d", d.Port), WebhookAllow: "127.0.0.1",
	}, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Stop()) }()

	api, err := client.New(node.URL, "")
	if err != nil {
		return err
	}
	defer api.CloseIdle()
	if err := errors.Join(staff(ctx, api, d.Assignees), startShifts(ctx, api, d.For), subscribe(ctx, api, receiver.URL)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nThe demo is at %s/\nIt stops after %v or on Ctrl-C, and keeps nothing.\n\n", node.URL, d.For)
	if err != nil {
		return err
	}
	playing, ctx := errgroup.WithContext(ctx)
	playing.Go(func() error { return sendHeartbeats(ctx, api, d.Assignees, d.For) })
	playing.Go(func() error { return newTraffic(api, d.Assignees).run(ctx, d.For) })
	return playing.Wait()
}
