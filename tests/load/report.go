package main

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"allot/tests/internal/audit"
	"allot/tests/internal/model"
)

var errAuditFailed = errors.New("the audit failed")

// number groups thousands.
func number[T int | int64](n T) string { return message.NewPrinter(language.English).Sprint(n) }

func rate(count int, elapsed time.Duration) string {
	return number(int(float64(count)/elapsed.Seconds())) + " a second"
}

// row is one line of a section, whose cells are aligned with its neighbours'.
type row []string

func (c console) section(title string, rows ...row) {
	table := tabwriter.NewWriter(c.out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintf(table, "\n%s\n", title)
	for _, cells := range rows {
		_, _ = fmt.Fprintf(table, "  %s\n", strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

func (t tally) rows() []row {
	return []row{
		{"Commands", fmt.Sprintf("%s: %s applied, %s at_capacity, %s stale_update_id",
			number(len(t.commands)), number(t.applied), number(t.atCapacity), number(t.stale))},
		{"Command latency", t.commands.String()},
		{"Reads", number(len(t.reads))},
		{"Read latency", t.reads.String()},
		{"Retries after an outage", number(t.retry)},
	}
}

// verdict prints an audit, and is errAuditFailed if a guarantee was broken.
func (c console) verdict(a *audit.Audit) error {
	type promise struct {
		guarantee model.Guarantee
		kept      string
	}
	checks := []promise{
		{model.Capacity, "nobody went over capacity; the highest load was " + number(a.PeakLoad())},
		{model.SingleHolder, "every load equals the tickets held, after every event"},
		{model.CheckThenAct, "every command applied to the update_id that it named"},
		{model.Durable, "every acknowledged command is in the log"},
		{model.OrderedLog, number(a.Events) + " events with no gap, which fold to what Postgres holds"},
		{model.Convergence, "Redis equals Postgres on " + number(a.Lists) + " lists"},
	}
	if a.Queues() > 0 {
		checks = append(checks, promise{model.NoIdleWait, fmt.Sprintf("the router gave out %s tickets; %s still wait, and nobody could take one", number(a.Routed), number(a.Waiting()))})
	}
	var rows []row
	for _, check := range checks {
		finding := a.Of(check.guarantee)
		if finding.Violated == 0 {
			rows = append(rows, row{string(check.guarantee), "ok", check.kept})
			continue
		}
		rows = append(rows, row{string(check.guarantee), "FAILED", "violations: " + number(finding.Violated)})
		for _, example := range finding.Examples {
			rows = append(rows, row{"", "", example})
		}
	}
	c.section("Audit", rows...)
	if len(a.Broken()) > 0 {
		return errAuditFailed
	}
	return nil
}
