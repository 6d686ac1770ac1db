package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"allot/internal/desk"
	"allot/internal/exporter"
	"allot/internal/vocabulary"
)

// layout is where a file has each field.
type layout struct {
	fields []field
	// ignored has the numbers of the other columns, from 0.
	ignored []int
	// exact means that the header is an export's.
	exact  bool
	ofGLPI bool
}

type field struct {
	exporter.Column
	header string
	// at has several columns where the header is repeated.
	at []int
	// several means that commas in a cell part the items of a list.
	several bool
}

// headerOf is "" for a field that the file lacks.
func (l *layout) headerOf(name string) string {
	if i := slices.IndexFunc(l.fields, func(f field) bool { return f.Name == name }); i >= 0 {
		return l.fields[i].header
	}
	return ""
}

// columnsFor finds the header that --column gives for a field, or else the best of those that stand for it.
func (j *job) columnsFor(name string, header []string) (at []int) {
	if given, found := j.columns[name]; found {
		if n, err := strconv.Atoi(strings.TrimPrefix(given, "#")); err == nil && given[0] == '#' && n >= 1 && n <= len(header) {
			return []int{n - 1}
		}
		if at = indexesOf(header, func(cell string) bool { return cell == given }); at == nil {
			at = indexesOf(header, func(cell string) bool { return vocabulary.Key(cell) == vocabulary.Key(given) })
		}
		return at
	}
	best := 0
	for i, cell := range header {
		for _, meaning := range headersOf(j.Kind).Meanings(cell) {
			switch {
			case meaning.Ours != name || j.taken(i, cell, name):
			case at == nil || meaning.Rank < best:
				at, best = []int{i}, meaning.Rank
			case meaning.Rank == best:
				at = append(at, i)
			}
		}
	}
	return at
}

// taken reports whether --column has given a column to another field. An assignee's id may be their name too.
func (j *job) taken(column int, header, name string) bool {
	for other, given := range j.columns {
		if (vocabulary.Key(given) == vocabulary.Key(header) || given == "#"+strconv.Itoa(column+1)) && (other != "id" || name != "name") {
			return true
		}
	}
	return false
}

func indexesOf(header []string, matches func(string) bool) (at []int) {
	for i, cell := range header {
		if cell != "" && matches(cell) {
			at = append(at, i)
		}
	}
	return at
}

// known counts the cells of a line that could be a header of ours.
func (j *job) known(cells []string) (n int) {
	seen := map[string]bool{"": true}
	for _, cell := range cells {
		key := vocabulary.Key(cell)
		found := headersOf(j.Kind).Meanings(cell) != nil
		for _, given := range j.columns {
			found = found || vocabulary.Key(given) == key
		}
		if found && !seen[key] {
			n, seen[key] = n+1, true
		}
	}
	return n
}

func (j *job) readHeader() error {
	file, err := j.open()
	if err != nil {
		return err
	}
	line, header, columns := file.Header.Line, file.Header.Cells, exporter.Columns[j.Kind]
	own := func(name string) []int {
		return indexesOf(header, func(cell string) bool { return strings.EqualFold(cell, name) })
	}
	j.layout = &layout{exact: !slices.ContainsFunc(columns, func(c exporter.Column) bool { return own(c.Name) == nil })}
	j.layout.ofGLPI = slices.ContainsFunc(header, func(cell string) bool { return vocabulary.Other.Means(cell, vocabulary.OfGLPI) })
	for _, column := range columns {
		given, chosen := j.columns[column.Name]
		at := j.columnsFor(column.Name, header)
		if j.layout.exact && !chosen {
			at = own(column.Name)
		}
		switch {
		case at != nil:
			name := header[at[0]]
			j.report.Columns[column.Name] = name
			j.layout.fields = append(j.layout.fields, field{column, name, at, len(at) == 1 && vocabulary.Other.Means(name, vocabulary.Several)})
		case given != "":
			j.fail(line, given, "--column %s=%s names no column: the header has %s", column.Name, given, listed(header))
		case column.Name == "id":
			j.fail(line, "", "no column is known to be the id: name it with --column id=HEADER. The header has %s", listed(header))
		}
	}
	for i, name := range header {
		if !slices.ContainsFunc(j.layout.fields, func(f field) bool { return slices.Contains(f.at, i) }) {
			if j.layout.ignored = append(j.layout.ignored, i); name != "" && !slices.Contains(j.report.IgnoredColumns, name) {
				j.report.IgnoredColumns = append(j.report.IgnoredColumns, name)
			}
		}
	}
	if _, chosen := j.columns["status"]; j.Kind == desk.KindTicket && !chosen && j.layout.headerOf("status") == "" && j.report.IgnoredColumns != nil {
		j.warn(line, "", "no column is known to be the status, so no ticket is parked or closed: name one with --column status=HEADER")
	}
	return j.anyErrors()
}

func listed(header []string) string {
	const shown = 40
	quoted := make([]string, min(len(header), shown))
	for i := range quoted {
		quoted[i] = desk.Quote(header[i])
	}
	if len(header) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(header)-shown))
	}
	return strings.Join(quoted, ", ")
}
