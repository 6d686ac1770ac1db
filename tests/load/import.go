package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	maxImportRows     = 2_000_000
	importMemoryLimit = 300e6
	// importTimeLimit is for importGoalRows.
	importTimeLimit = time.Minute
	importGoalRows  = 200_000
)

type importCommand struct {
	Rows  int  `help:"Tickets in the file." default:"200000"`
	Again bool `help:"Import the file a second time too."`
}

func (c *importCommand) Validate() error { return within("rows", c.Rows, 20, maxImportRows) }

// helpdeskStatuses is gone through in turn, so each stands for 5% of the rows.
var helpdeskStatuses = [20]string{"In Progress", "New", "New", "Pending", "Pending"}

// writeFile has day-first dates, and a long column of several lines that the import ignores.
func (c *importCommand) writeFile(path string) (want map[client.TicketStatus]int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	out, want := bufio.NewWriter(file), map[client.TicketStatus]int64{}
	_, _ = out.WriteString("Ticket ID,Subject,Status,Priority,Agent,Group,Created time,Due by Time,Description\n") // Flush reports a failure.
	for i := range c.Rows {
		status, agent, ends := helpdeskStatuses[i%20], fmt.Sprintf("Agent %d", i/20%500), client.Parked
		switch status {
		case "":
			status, ends = "Resolved", client.Closed
		case "In Progress":
			ends = client.Assigned
		case "New":
			agent, ends = "No Agent", client.Open
		}
		want[ends]++
		const layout = "02/01/2006 15:04"
		created := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 2 * time.Minute)
		due := created.AddDate(20, 0, 0)
		_, _ = fmt.Fprintf(out, "%d,\"Cannot sign in, attempt %d\",%s,%s,%s,Group %d,%s,%s,\"Hello,\nsince this morning the page only says that something went wrong.\nThanks\"\n",
			100_000+i, i, status, []string{"Low", "Medium", "High"}[i%3], agent, i%37, created.Format(layout), due.Format(layout))
	}
	return want, errors.Join(out.Flush(), file.Close())
}

// lineCounter counts what is written to it.
type lineCounter struct{ lines int }

func (l *lineCounter) Write(p []byte) (int, error) {
	l.lines += bytes.Count(p, []byte("\n"))
	return len(p), nil
}

// measure runs a subcommand of Allot against the node.
func (c *importCommand) measure(ctx context.Context, screen console, t *target, title string, out io.Writer, args ...string) error {
	binary, err := stack.Binary()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"ALLOT_URL=" + t.node(0).URL(), "ALLOT_ADMIN_KEY=" + t.own.AdminKey}, out, screen.status
	began := time.Now()
	ofNode, err := (&system{stack: t.own, api: t.node(0)}).peakMemory(ctx, cmd.Run)
	elapsed := time.Since(began)
	if err != nil {
		return fmt.Errorf("allot %s: %w", args[0], err)
	}
	ofCommand := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		ofCommand *= 1024
	}
	took := row{"Time", fmt.Sprintf("%.1f s, which is %s", elapsed.Seconds(), rate(c.Rows, elapsed))}
	if c.Rows == importGoalRows && args[0] == "import" {
		took = judged(took[0], took[1], elapsed < importTimeLimit, fmt.Sprintf("under %.0f s", importTimeLimit.Seconds()))
	}
	screen.section(title, took, memory("Memory of the command", ofCommand, importMemoryLimit), memory("Memory of the node", ofNode, importMemoryLimit))
	return nil
}

func (c *importCommand) Run(ctx context.Context, screen console) error {
	return targetFlags{Nodes: 1}.use(ctx, screen, func(t *target) error {
		path := filepath.Join(t.own.Dir, "tickets.csv")
		want, err := c.writeFile(path)
		if err != nil {
			return err
		}
		args := []string{"import", "tickets", path, "--over-capacity", "raise", "--dates", "dmy"}
		if err := c.measure(ctx, screen, t, "Import of "+number(c.Rows)+" rows", io.Discard, args...); err != nil {
			return err
		}
		stats, err := t.node(0).Stats(ctx, client.Strong)
		if err != nil {
			return err
		}
		for status, n := range want {
			if stats.Tickets[status] != n {
				return fmt.Errorf("%d tickets are %s, and the file has %d", stats.Tickets[status], status, n)
			}
		}
		screen.section("The desk has every row", row{"Events", number(stats.Projection.Sequence)})
		if c.Again {
			if err := c.measure(ctx, screen, t, "The same import again", io.Discard, args...); err != nil {
				return err
			}
			if head, err := t.node(0).Head(ctx); err != nil || head != stats.Projection.Sequence {
				return errors.Join(err, errors.New("the second import wrote events"))
			}
		}
		var exported lineCounter
		if err := c.measure(ctx, screen, t, "Export", &exported, "export", "tickets"); err != nil {
			return err
		}
		if exported.lines != c.Rows+1 {
			return fmt.Errorf("the export has %d lines for %d tickets", exported.lines, c.Rows)
		}
		return nil
	})
}
