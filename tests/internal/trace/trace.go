// Package trace reads a helpdesk's history from CSV, in the format that
// docs/load-testing.md describes.
package trace

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"allot/internal/sheet"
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

// Options are the flags that the reader's errors name.
type Options struct {
	Dates    sheet.Order `help:"dmy or mdy: which comes first in 03/04/2025, if no date in the file decides it." enum:",dmy,mdy" default:""`
	Encoding string      `help:"For a file that is neither UTF-8 nor marked by a byte-order mark." placeholder:"NAME"`
}

// Open reads a file, through gzip if its name ends in .gz.
func Open(path string, options Options) (Trace, error) {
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
	trace, err := Read(source, options)
	if err != nil {
		return Trace{}, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}

// Read checks the whole trace, so that a bad line stops a replay before it has sent anything.
func Read(source io.Reader, options Options) (Trace, error) {
	p, all, err := readRows(source, options)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return Trace{}, fmt.Errorf("cannot be read to its end: %w", err)
	} else if err != nil {
		return Trace{}, err
	}

	var rows []Row
	latest := map[string]Row{}
	for _, cells := range all {
		row, err := p.parse(cells)
		if err != nil {
			return Trace{}, fmt.Errorf("line %d: %w", cells.Line, err)
		}
		// Sorting can't mend this: rows of the same minute would stay reversed.
		if before, ok := latest[row.Ticket]; ok && row.At.Before(before.At) {
			return Trace{}, fmt.Errorf("line %d: at %q is earlier than line %d of ticket %q: list each ticket's changes oldest first",
				row.Line, p.cell(cells, "at"), before.Line, row.Ticket)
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

// readRows also decides the order of the dates, which takes the whole file.
func readRows(source io.Reader, options Options) (p *parser, all []sheet.Row, _ error) {
	file, err := sheet.Open(source, options.Encoding, known)
	if err != nil {
		return nil, nil, err
	}
	if p, err = newParser(file.Header); err != nil {
		return nil, nil, err
	}
	for dates := new(sheet.Orders); ; {
		row, err := file.Next()
		if errors.Is(err, io.EOF) {
			p.order = cmp.Or(options.Dates, dates.First)
			return p, all, nil
		} else if err != nil {
			return nil, nil, err
		}
		dates.Note(p.cell(row, "at"))
		all = append(all, row)
	}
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
