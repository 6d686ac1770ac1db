package trace

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	separators = ",;\t|"
	// maxPreamble is how many lines of titles and notes may precede the header.
	maxPreamble = 20
)

var (
	requiredColumns = []string{"at", "ticket", "state", "assignee"}
	optionalColumns = []string{"team", "priority"}
)

// cells are a row's values, trimmed but not yet understood.
type cells struct{ at, ticket, team, priority, state, assignee string }

// table is the CSV from its header on.
type table struct {
	reader  *csv.Reader
	columns []string
	// skipped is the number of lines above the header.
	skipped int
}

// findTable takes as header the first line that names the required columns, with
// whichever separator makes it do so.
func findTable(text string) (*table, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the file is empty")
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	closest := fmt.Errorf("found no header naming the columns %s; the file starts with %.60q (it must be CSV, or gzipped CSV named .gz)",
		strings.Join(requiredColumns, ", "), first)
	fewestMissing := len(requiredColumns) - 1

	for skipped := 0; skipped <= maxPreamble && text != ""; skipped++ {
		line, rest, _ := strings.Cut(text, "\n")
		for _, separator := range separators {
			columns, _ := newReader(line, separator).Read()
			for i, name := range columns {
				columns[i] = strings.ToLower(strings.TrimSpace(name))
			}
			missing := slices.DeleteFunc(slices.Clone(requiredColumns), func(name string) bool { return slices.Contains(columns, name) })
			if len(missing) == 0 {
				found := &table{newReader("\n"+rest, separator), columns, skipped}
				return found, found.checkColumns()
			}
			if len(missing) < fewestMissing {
				fewestMissing = len(missing)
				closest = fmt.Errorf("line %d: the header %q has no column %s", skipped+1, line, strings.Join(missing, " or "))
			}
		}
		text = rest
	}
	return nil, closest
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	// With tabs, trimming would swallow empty cells.
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

func (t *table) checkColumns() error {
	for _, name := range slices.Concat(requiredColumns, optionalColumns) {
		if i := slices.Index(t.columns, name); i >= 0 && slices.Contains(t.columns[i+1:], name) {
			return fmt.Errorf("line %d: the header has two columns named %s", t.skipped+1, name)
		}
	}
	return nil
}

// next passes over empty rows and repeats of the header, as in joined exports.
func (t *table) next() (_ cells, line int, _ error) {
	for {
		record, err := t.reader.Read()
		if err != nil {
			return cells{}, 0, err
		}
		line, _ = t.reader.FieldPos(0)
		line += t.skipped
		for i, value := range record {
			record[i] = strings.TrimSpace(value)
		}
		if strings.Join(record, "") == "" || slices.EqualFunc(record, t.columns, strings.EqualFold) {
			continue
		}
		if extra := strings.Join(record[min(len(record), len(t.columns)):], ""); extra != "" {
			return cells{}, line, fmt.Errorf("%q lies beyond the header's %d columns: put quotes around a value that contains %q",
				extra, len(t.columns), t.reader.Comma)
		}
		cell := func(name string) string {
			if i := slices.Index(t.columns, name); i >= 0 && i < len(record) {
				return record[i]
			}
			return ""
		}
		return cells{cell("at"), cell("ticket"), cell("team"), cell("priority"), cell("state"), cell("assignee")}, line, nil
	}
}
