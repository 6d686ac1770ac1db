package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"text/tabwriter"

	"allot/internal/desk"
	"allot/internal/simulate"
)

// maxTableRows keeps a large desk's table on a screen or two. --json has every row.
const maxTableRows = 20

func (c *simulateCommand) describe(answer simulate.Answer, within int64) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if answer.Staff != nil {
		_, _ = fmt.Fprintf(table, "Staff: %d of %q are the fewest that reach a service level of %v.\n\n", *answer.Staff, c.Staff, c.Goal)
	}
	if answer.Happened != nil {
		compareRuns(table, answer, within)
	} else {
		describeRun(table, answer.Result, within)
	}
	return table.Flush() // It reports any failure to write.
}

// runFigures are what the tables show of a queue. The service level comes last.
func runFigures(row simulate.QueueRow) []string {
	counts := []string{fmt.Sprint(row.Created), fmt.Sprint(row.Assigned), fmt.Sprint(row.Closed), fmt.Sprint(row.Waiting), fmt.Sprint(row.Overdue)}
	return append(append(counts, secondsCells(row.WaitSeconds)...), shareCell(row.ServiceLevel))
}

func runHeadings(within int64) []string {
	return []string{"Created", "Assigned", "Closed", "Left waiting", "Overdue", "Mean wait", "p50 wait", "p90 wait", "Max wait", fmt.Sprintf("Within %d s", within)}
}

func writeCells(table io.Writer, first string, rest ...string) {
	for _, cell := range rest {
		first += "\t" + cell
	}
	_, _ = fmt.Fprintln(table, first)
}

func describeRun(table io.Writer, result *simulate.Result, within int64) {
	writeCells(table, "Queue", runHeadings(within)...)
	for _, row := range result.Queues {
		writeCells(table, idCell(row.QueueID), runFigures(row)...)
	}
	if len(result.Queues) > 1 {
		writeCells(table, "(all)", runFigures(result.Total)...)
	}
	writeCells(table, "\nAssignee", "Assigned", "Closed", "Declined", "Expired", "Mean handling", "Occupancy")
	busiest := slices.Clone(result.Assignees)
	slices.SortStableFunc(busiest, func(a, b simulate.AssigneeRow) int { return cmp.Compare(b.Occupancy, a.Occupancy) })
	for _, row := range busiest[:min(len(busiest), maxTableRows)] {
		writeCells(table, idCell(row.AssigneeID), fmt.Sprint(row.Assigned), fmt.Sprint(row.Closed), fmt.Sprint(row.Declined), fmt.Sprint(row.Expired),
			secondsCells(row.HandleSeconds)[0], shareCell(&row.Occupancy))
	}
	noteMore(table, len(busiest))
}

func noteMore(table io.Writer, rows int) {
	if rows > maxTableRows {
		writeCells(table, fmt.Sprintf("These are the busiest %d of %d; --json has them all.", maxTableRows, rows))
	}
}

func compareRuns(table io.Writer, answer simulate.Answer, within int64) {
	runs, titles := [3]*simulate.Result{answer.Happened, answer.Unchanged, answer.Result}, []string{"Happened", "Unchanged", "Changed"}
	writeCells(table, "All queues", titles...)
	for i, heading := range runHeadings(within) {
		writeCells(table, heading, runFigures(runs[0].Total)[i], runFigures(runs[1].Total)[i], runFigures(runs[2].Total)[i])
	}
	queues := map[desk.ID][3]simulate.QueueRow{}
	for i, run := range runs {
		for _, row := range run.Queues {
			rows := queues[row.QueueID]
			rows[i] = row
			queues[row.QueueID] = rows
		}
	}
	busiest := slices.SortedFunc(maps.Keys(queues), func(a, b desk.ID) int {
		return cmp.Or(cmp.Compare(queues[b][0].Created, queues[a][0].Created), cmp.Compare(a, b))
	})
	writeCells(table, fmt.Sprintf("\nMean wait (within %d s)", within), titles...)
	for _, id := range busiest[:min(len(busiest), maxTableRows)] {
		cells := []string{"-", "-", "-"}
		for i, row := range queues[id] {
			if row.WaitSeconds != nil {
				cells[i] = fmt.Sprintf("%s (%.0f%%)", roughly(row.WaitSeconds.Mean), 100**row.ServiceLevel)
			}
		}
		writeCells(table, idCell(id), cells...)
	}
	noteMore(table, len(busiest))
	writeCells(table, "\nUnchanged and Changed are simulated: trust Changed no further than Unchanged matches Happened. They assume:\n"+answer.Assumes)
}
