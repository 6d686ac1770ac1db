package importer

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"allot/internal/desk"
	"allot/internal/exporter"
	"allot/internal/sheet"
)

// fullDate keeps a version such as 1.20.30, in a column that we know nothing of, from passing for a date.
var fullDate = regexp.MustCompile(`^\s*\d\d?[/.-]\d\d?[/.-](\d{4}|\d\d,? \d\d?:\d\d)`)

// survey counts the rows, and finds what only the whole file can say: the order of its dates, and who its holders are.
func (j *job) survey(ctx context.Context) error {
	var own, others sheet.Orders
	err := j.eachRow(ctx, func(_ int, row sheet.Row) error {
		j.report.Rows++
		for _, f := range j.layout.fields {
			switch cell := row.Cell(f.at[0]); {
			case cell == "":
			case f.Shape == exporter.Time && own.First == "" && j.order == "":
				own.Note(cell)
			case f.Name == "assignee_id" && !strings.Contains(cell, ",") && !j.names.alone.Has(cell):
				j.names.alone.Add(sheet.Plain(cell))
			}
		}
		return nil
	})
	if err == nil && own.Needed && own.First == "" {
		err = j.eachRow(ctx, func(_ int, row sheet.Row) error {
			for _, column := range j.layout.ignored {
				if cell := row.Cell(column); fullDate.MatchString(cell) {
					others.Note(cell)
				}
			}
			return nil
		})
	}
	if j.order = cmp.Or(j.order, own.First); j.order == "" && !others.Mixed {
		j.order = others.First
	}
	if err != nil || j.Kind == desk.KindTicket {
		return err
	}
	return j.gatherPeople(ctx)
}

// gatherPeople makes one record of an assignee's rows, which may differ only in their queues.
func (j *job) gatherPeople(ctx context.Context) error {
	byID := map[desk.ID]*record{}
	err := j.eachRow(ctx, func(_ int, row sheet.Row) error {
		r := j.readRecord(row)
		if r == nil {
			return j.tooManyErrors()
		}
		first := byID[r.id]
		if first == nil {
			byID[r.id], j.people = r, append(j.people, r)
			return nil
		}
		for _, f := range j.layout.fields {
			if f.Name != "queues" && !strings.EqualFold(sheet.Plain(string(first.values[f.Name])), sheet.Plain(string(r.values[f.Name]))) {
				j.fail(r.line, j.layout.headerOf("id"), "the id %q is on line %d too, with another %q: make the rows agree, or take the ids from another column with --column id=HEADER",
					r.id, first.line, f.header)
				return j.tooManyErrors()
			}
		}
		if first.queues = append(first.queues, r.queues...); r.values["queues"] != nil {
			first.values["queues"] = r.values["queues"]
		}
		return nil
	})
	for _, r := range j.people {
		if r.values["queues"] != nil {
			r.values["queues"] = desk.MustMarshal(j.inOrder(r))
		}
	}
	return err
}

// inOrder makes the order of a person's rows no reason for a change.
func (j *job) inOrder(r *record) []desk.ID {
	if j.layout.exact {
		return r.queues
	}
	queues := slices.Compact(slices.Sorted(slices.Values(r.queues)))
	if known := j.desk.assignees[r.id]; known != nil && slices.Equal(queues, slices.Sorted(slices.Values(known.Queues))) {
		return known.Queues
	}
	return queues
}
