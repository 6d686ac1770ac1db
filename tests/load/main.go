// Command load puts Allot under load and audits what it did. See docs/load-testing.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Race   raceCommand   `cmd:"" help:"Race clients for one assignee's slots, against naive count-then-assign and against Allot."`
	Route  routeCommand  `cmd:"" help:"Time the router: from routable to assigned, with and without a backlog, and a drain."`
	Duty   dutyCommand   `cmd:"" help:"Time routing, shifts, due times and /next on a desk with heartbeats, channels and steps."`
	Events eventsCommand `cmd:"" help:"Time events out: from commit to stream readers, and a webhook subscriber catching up."`
	Replay replayCommand `cmd:"" help:"Replay a helpdesk's history from CSV, then audit the log and the read model."`
	Bench  benchCommand  `cmd:"" help:"Measure Allot beside a textbook service and bare SQL, on a throwaway deployment."`

	Import   importCommand   `cmd:"" help:"Time the import and the export of a large file, and measure their memory."`
	Webhooks webhooksCommand `cmd:"" help:"Time a slow webhook receiver that takes events in batches."`
	Keys     keysCommand     `cmd:"" help:"Time requests and revocations with few keys and with many, on a throwaway deployment."`
	Prune    pruneCommand    `cmd:"" help:"Time commands while the log is pruned, and watch the stores under a steady load."`
	Upgrade  upgradeCommand  `cmd:"" help:"Upgrade a large database of format 1 under load, and time the pause in commands."`

	Textbook textbookCommand `cmd:"" hidden:""`
}

// console is where a subcommand writes: its report to out, and progress to status.
type console struct{ out, status io.Writer }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the tool at once.
	context.AfterFunc(ctx, stop)
	err := run(ctx, os.Args[1:], console{os.Stdout, os.Stderr})
	if err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, screen console) error {
	parser := kong.Must(&commands{},
		kong.Name("load"),
		kong.Description("Puts Allot under load and audits what it did. Without --url it starts a throwaway deployment."),
		kong.Writers(screen.out, screen.status),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(screen))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	chosen, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w (see --help)", err)
	}
	return chosen.Run()
}

// within checks the range of a flag.
func within(flag string, value, low, high int) error {
	if value < low || value > high {
		return fmt.Errorf("--%s is %d, but must be from %d to %d", flag, value, low, high)
	}
	return nil
}
