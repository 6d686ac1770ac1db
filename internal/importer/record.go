package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
	"allot/internal/exporter"
	"allot/internal/fields"
	"allot/internal/sheet"
	"allot/internal/vocabulary"
)

// record is a row that has been understood.
type record struct {
	line int
	id   desk.ID
	// values has the members of its PUT.
	values map[string]jsontext.Value
	// queues, holder and last are what it names.
	queues       []desk.ID
	holder, last desk.ID
	// An export says which of those are gone.
	deletedQueues []desk.ID
	lastRemoved   bool
}

func quote[T ~string](text T) jsontext.Value { return fields.AppendText(nil, string(text)) }

// readRecord is nil for a row whose faults it has reported.
func (j *job) readRecord(row sheet.Row) *record {
	r, good := &record{line: row.Line, values: make(map[string]jsontext.Value, len(j.layout.fields))}, true
	for i := range j.layout.fields {
		f := &j.layout.fields[i]
		value, err := j.readField(r, f, row)
		if err == nil && value == nil && f.Name == "id" {
			err = fmt.Errorf("line %d has no id: fill it in or delete the row, or take the ids from another column with --column id=HEADER", row.Line)
		}
		if err != nil {
			j.fail(row.Line, f.header, "%v", err)
			good = false
		} else if value != nil {
			r.values[f.Name] = value
		}
	}
	if !good {
		return nil
	}
	if len(row.Cells) == 1 && len(j.layout.fields) > 1 {
		j.warn(row.Line, "", "%s stands alone on its line, and was taken for an id", desk.Quote(string(r.id)))
	}
	// A helpdesk calls a ticket assigned, or in progress, while only a group has it.
	if status := string(r.values["status"]); r.holder == "" && !j.layout.exact && (status == `"assigned"` || status == `"offered"`) {
		r.values["status"] = quote(desk.TicketOpen)
	}
	for _, name := range []string{"id", exporter.LastAssigneeRemoved, exporter.DeletedQueues} {
		delete(r.values, name)
	}
	return r
}

// readField is nil for a field that is to be left out.
func (j *job) readField(r *record, f *field, row sheet.Row) (jsontext.Value, error) {
	var cell string
	for _, column := range f.at {
		switch text := row.Cell(column); {
		case j.isEmpty(f, text) || text == cell:
		case cell == "":
			cell = text
		case f.Shape == exporter.IDs:
			cell += "\n" + text
		default:
			return nil, fmt.Errorf("columns %d and %d have this header, and differ: choose one, as with --column '%s=#%d'", f.at[0]+1, column+1, f.Name, column+1)
		}
	}
	if cell == "" {
		return nil, nil
	}
	switch f.Shape {
	case exporter.Text:
		if j.layout.exact {
			return quote(sheet.Unguard(cell)), nil
		}
		return quote(sheet.Lines(cell)), nil
	case exporter.ID:
		return j.readID(r, f, cell)
	case exporter.IDs:
		return j.readIDs(r, f, cell)
	case exporter.Word:
		return j.readWord(f, sheet.Plain(cell))
	case exporter.Time:
		return j.readTime(cell)
	case exporter.Number:
		n, err := sheet.Whole(sheet.Unguard(cell))
		return desk.MustMarshal(n), err
	case exporter.JSON:
	}
	return readJSON(r, f, sheet.Trim(cell))
}

// isEmpty takes no word for none where it could be meant: as an id, as text, as a status, or as a name that the desk has.
func (j *job) isEmpty(f *field, cell string) bool {
	if j.layout.exact || cell == "" {
		return cell == ""
	}
	const longestWord = 24
	switch cell = sheet.Trim(cell); {
	case cell == "":
		return true
	case len(cell) > longestWord:
		return false
	case f.Name == "id" || f.Shape == exporter.Text:
		return strings.Trim(cell, "-–—") == ""
	case f.Shape == exporter.Word && j.word(f, cell) != "":
		return false
	case cell == "NA" || cell == "NaN" || cell == "NaT":
		return f.Shape != exporter.ID && f.Shape != exporter.IDs // NA may be a region's queue.
	}
	return isNone(cell) && !j.names.onDesk.Has(cell)
}

func isNone(cell string) bool {
	return vocabulary.Other.Means(cell, vocabulary.None) || strings.EqualFold(strings.TrimPrefix(cell, "#"), "n/a")
}

func (j *job) word(f *field, cell string) string {
	ours := j.values[fieldWord{f.Name, vocabulary.Key(cell)}]
	if ours == "" && f.Name == "priority" && j.layout.ofGLPI {
		ours = vocabulary.PrioritiesOfGLPI.Value(cell)
	}
	return cmp.Or(ours, wordsOf(j.Kind, f.Name).Value(cell))
}

func (j *job) readWord(f *field, cell string) (jsontext.Value, error) {
	if ours := j.word(f, cell); ours != "" {
		return quote(ours), nil
	}
	return nil, fmt.Errorf("the %s %s is not known: say what it stands for with --value %s, where OURS is one of %s",
		f.Name, desk.Quote(cell), desk.Quote(f.Name+":"+cell+"=OURS"), strings.Join(wordsOf(j.Kind, f.Name).Ours(), ", "))
}

func (j *job) readTime(cell string) (jsontext.Value, error) {
	date, err := sheet.ParseDate(cell)
	if err != nil {
		return nil, err
	}
	at, err := date.Time(j.order, j.zone)
	if err != nil && date.Ambiguous() {
		j.order = cmp.Or(j.order, sheet.DayFirst) // The file is refused once for this, and its other faults are still found.
	}
	return quote(at.Format(time.RFC3339Nano)), err
}

func readJSON(r *record, f *field, cell string) (jsontext.Value, error) {
	value := jsontext.Value(cell)
	switch {
	case f.Name == exporter.LastAssigneeRemoved:
		r.lastRemoved = strings.EqualFold(cell, "true") // A spreadsheet saves it in capitals.
		return nil, nil
	case !value.IsValid():
		return nil, errors.New(desk.Quote(cell) + " is not JSON: correct it, or leave the column out with --column " + f.Name + "=")
	case f.Name == "steps":
		var steps desk.Steps
		_ = json.Unmarshal(value, &steps) // The PUT's own check names the fault.
		r.queues = append(r.queues, steps.Queues()...)
	}
	return value, nil
}

// body is the record's PUT. Where the ticket exists, the fields that name a deleted queue are left as they are.
func (j *job) body(r *record, withoutDeleted bool) []byte {
	body := append(make([]byte, 0, 256), `{"import":true`...)
	for _, f := range j.layout.fields {
		value := r.values[f.Name]
		namesDeleted := func(id desk.ID) bool { return strings.Contains(string(value), string(quote(id))) }
		if value != nil && (!withoutDeleted || f.Name != "queue_id" && f.Name != "steps" || !slices.ContainsFunc(r.deletedQueues, namesDeleted)) {
			body = append(append(append(append(body, `,"`...), f.Name...), `":`...), value...)
		}
	}
	return append(body, '}')
}
