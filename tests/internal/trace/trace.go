// Package trace reads a helpdesk's history from CSV, in the format that
// docs/load-testing.md describes.
package trace

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"allot/tests/internal/client"
)

// Row is one change to a ticket.
type Row struct {
	Line   int
	At     time.Time
	Ticket string
	Team   string
	// Priority is "" where the trace gives none.
	Priority client.Priority
	State    client.TicketStatus
	// Assignee is set exactly when State is assigned.
	Assignee string
}

// Trace holds rows in time order, and its ids in byte order.
type Trace struct {
	Rows                      []Row
	Tickets, Assignees, Teams []string
}

// Open reads a file, through gzip if its name ends in .gz.
func Open(path string) (Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return Trace{}, err
	}
	defer func() { _ = file.Close() }()

	var source io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if source, err = gzip.NewReader(file); err != nil {
			return Trace{}, fmt.Errorf("%s is named .gz but is not gzip: %w", path, err)
		}
	}
	trace, err := Read(source)
	if err != nil {
		return Trace{}, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}

// Read checks the whole trace, so that a bad line stops a replay before it has sent anything.
func Read(source io.Reader) (Trace, error) {
	text, err := io.ReadAll(transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return Trace{}, fmt.Errorf("cannot be read to its end: %w", err)
	}
	table, err := findTable(string(text))
	if err != nil {
		return Trace{}, err
	}

	var rows []Row
	latest := map[string]Row{}
	for {
		cells, line, err := table.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return Trace{}, fmt.Errorf("line %d: %w", table.skipped+malformed.StartLine, malformed.Err)
		}
		var row Row
		if err == nil {
			row, err = parseRow(cells)
		}
		if err != nil {
			return Trace{}, fmt.Errorf("line %d: %w", line, err)
		}
		row.Line = line
		// Sorting can't mend this: rows of the same minute would stay reversed.
		if before, ok := latest[row.Ticket]; ok && row.At.Before(before.At) {
			return Trace{}, fmt.Errorf("line %d: at %q is earlier than line %d of ticket %q: list each ticket's changes oldest first",
				line, cells.at, before.Line, row.Ticket)
		}
		latest[row.Ticket] = row
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return Trace{}, errors.New("there are no rows under the header")
	}

	slices.SortStableFunc(rows, func(a, b Row) int { return a.At.Compare(b.At) })
	return Trace{
		Rows:      rows,
		Tickets:   distinct(rows, func(r Row) string { return r.Ticket }),
		Assignees: distinct(rows, func(r Row) string { return r.Assignee }),
		Teams:     distinct(rows, func(r Row) string { return r.Team }),
	}, nil
}

func distinct(rows []Row, field func(Row) string) []string {
	var values []string
	for _, row := range rows {
		if value := field(row); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Peaks gives the most tickets that each assignee held at once, with no capacity in force.
func (t Trace) Peaks() map[string]int {
	holder, load, peaks := map[string]string{}, map[string]int{}, map[string]int{}
	for _, row := range t.Rows {
		load[holder[row.Ticket]]--
		holder[row.Ticket] = row.Assignee
		if row.Assignee != "" {
			load[row.Assignee]++
			peaks[row.Assignee] = max(peaks[row.Assignee], load[row.Assignee])
		}
	}
	return peaks
}

// Lookalikes are pairs of ids that differ only in case, width or a final full
// stop. They stay distinct, as they are to Allot, but may be slips of the hand.
func (t Trace) Lookalikes() (pairs [][2]string) {
	for _, ids := range [][]string{t.Assignees, t.Teams, t.Tickets} {
		first := map[string]string{}
		for _, id := range ids {
			key := strings.TrimRight(strings.ToLower(norm.NFKC.String(id)), ".")
			if other, ok := first[key]; ok {
				pairs = append(pairs, [2]string{other, id})
			} else {
				first[key] = id
			}
		}
	}
	return pairs
}
