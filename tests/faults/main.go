// Command faults breaks a three-node deployment under load, and judges what its clients saw. See docs/faults.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

const (
	defaultDuration = 30 * time.Second
	// gcPercent leaves more of the processors to the service.
	gcPercent     = 250
	maxClients    = 1024
	maxBulk       = 64
	maxWorkspaces = 64
)

var errViolated = errors.New("the run did not pass")

// options end a run once all of its minimums are met.
type options struct {
	Seed       uint64        `default:"1" help:"Chooses the order of the faults, their victims and the clients' commands."`
	Duration   time.Duration `help:"Run at least this long. With no minimum at all, 30s."`
	Commands   int64         `help:"Run until at least this many commands have been answered. Retries don't count."`
	Faults     int64         `help:"Inject at least this many faults. With --commands, they are spread evenly over those."`
	Clients    int           `default:"192" help:"Concurrent clients, in groups of four."`
	Workspaces int           `default:"4" help:"Busy workspaces that share the clients, with one group each at least. Two more sleep and wake beside them."`
	Bulk       int           `help:"More clients, in a workspace of their own, who send one node batches of 100 commands."`
	Think      time.Duration `help:"How long a client rests between requests."`
	Only       []string      `placeholder:"FAULT" help:"Inject only these: ${faults}."`
}

// Validate is called by kong.
func (o *options) Validate() error {
	switch {
	case o.Duration < 0 || o.Commands < 0 || o.Faults < 0 || o.Think < 0:
		return errors.New("--duration, --commands, --faults and --think can't be negative")
	case o.Clients < clientsPerCell || o.Clients > maxClients:
		return fmt.Errorf("--clients is %d, but must be from %d to %d", o.Clients, clientsPerCell, maxClients)
	case o.Bulk < 0 || o.Bulk > maxBulk:
		return fmt.Errorf("--bulk is %d, but must be from 0 to %d", o.Bulk, maxBulk)
	case o.Workspaces < 2 || o.Workspaces > maxWorkspaces:
		return fmt.Errorf("--workspaces is %d, but must be from 2 to %d", o.Workspaces, maxWorkspaces)
	case o.Duration == 0 && o.Commands == 0 && o.Faults == 0:
		o.Duration = defaultDuration
	}
	for _, name := range o.Only {
		if !slices.Contains(faultNames(), name) {
			return fmt.Errorf("--only names %q, but the faults are %s", name, strings.Join(faultNames(), ", "))
		}
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	debug.SetGCPercent(gcPercent)
	// A second Ctrl-C ends the tool at once.
	context.AfterFunc(ctx, stop)
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "faults:", err)
		os.Exit(1)
	}
}

// run writes its report to out, and progress to status.
func run(ctx context.Context, args []string, out, status io.Writer) error {
	var o options
	parser := kong.Must(&o, kong.Name("faults"), kong.Writers(out, status), kong.Vars{"faults": strings.Join(faultNames(), ", ")},
		kong.Description("Starts three nodes on throwaway stores, breaks them under load, and checks every guarantee."))
	if _, err := parser.Parse(args); err != nil {
		return fmt.Errorf("%w (see --help)", err)
	}
	_, _ = fmt.Fprintln(status, "Starting Postgres, Redis and three nodes")
	h, err := start(ctx, o, status)
	if err != nil {
		return err
	}
	stopProgress := h.showProgress()
	h.injectAtRandom()
	err = h.finish()
	stopProgress()
	if ctx.Err() != nil {
		return errors.New("interrupted, so nothing is proved")
	}
	h.report(out)
	if err == nil && len(h.verdict.Violations()) > 0 {
		return errViolated
	}
	return err
}
