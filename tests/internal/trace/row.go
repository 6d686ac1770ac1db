package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"allot/internal/desk"
	"allot/internal/sheet"
	"allot/tests/internal/client"
)

// MaxIDLength leaves room, within the API's 128 characters, for the prefix of a run.
const MaxIDLength = 112

var (
	requiredColumns = []string{"at", "ticket", "state", "assignee"}
	allColumns      = append([]string{"team", "priority"}, requiredColumns...)

	states     = []client.TicketStatus{client.Open, client.Assigned, client.Parked, client.Closed}
	priorities = []client.Priority{client.Low, client.Normal, client.High, client.Urgent}
)

// parser turns a file's rows into Rows.
type parser struct {
	header           []string
	order            sheet.Order
	teams, assignees sheet.Names
}

func lower(header []string) (names []string) {
	for _, cell := range header {
		names = append(names, strings.ToLower(sheet.Plain(cell)))
	}
	return names
}

func known(header []string) int {
	return len(slices.DeleteFunc(lower(header), func(name string) bool { return !slices.Contains(allColumns, name) }))
}

func newParser(header sheet.Row) (*parser, error) {
	p := &parser{header: lower(header.Cells)}
	for _, name := range allColumns {
		if i := slices.Index(p.header, name); i >= 0 && slices.Contains(p.header[i+1:], name) {
			return nil, fmt.Errorf("line %d: the header has two columns named %s", header.Line, name)
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(requiredColumns), func(name string) bool { return slices.Contains(p.header, name) }); len(missing) > 0 {
		return nil, fmt.Errorf("line %d: the header %.100q has no column %s (the file must be CSV, or gzipped CSV named .gz)",
			header.Line, strings.Join(header.Cells, ","), strings.Join(missing, " or "))
	}
	return p, nil
}

func (p *parser) cell(row sheet.Row, column string) string {
	return sheet.Trim(row.Cell(slices.Index(p.header, column)))
}

func (p *parser) parse(cells sheet.Row) (row Row, _ error) {
	var atErr, stateErr, priorityErr, ticketErr, teamErr, assigneeErr error
	row.Line = cells.Line
	row.At, atErr = p.time(p.cell(cells, "at"))
	row.State, stateErr = oneOf("state", p.cell(cells, "state"), states)
	if priority := p.cell(cells, "priority"); priority != "" {
		row.Priority, priorityErr = oneOf("priority", priority, priorities)
	}
	row.Ticket, ticketErr = p.id(cells, "ticket")
	row.Team, teamErr = p.id(cells, "team")
	// Exports often keep the last holder on a parked or closed ticket.
	if row.State == client.Assigned {
		row.Assignee, assigneeErr = p.id(cells, "assignee")
	}
	row.Team, row.Assignee = p.teams.Spell(row.Team), p.assignees.Spell(row.Assignee)
	switch err := cmp.Or(atErr, stateErr, priorityErr, ticketErr, teamErr, assigneeErr); {
	case err != nil:
		return Row{}, err
	case row.Ticket == "":
		return Row{}, errors.New("ticket is empty")
	case row.State == client.Assigned && row.Assignee == "":
		return Row{}, fmt.Errorf("ticket %q is assigned, but assignee is empty", row.Ticket)
	}
	return row, nil
}

func oneOf[T ~string](column, value string, allowed []T) (T, error) {
	if lower := T(strings.ToLower(value)); slices.Contains(allowed, lower) {
		return lower, nil
	}
	return "", fmt.Errorf("%s %q is not one of %v", column, value, allowed)
}

func (p *parser) id(row sheet.Row, column string) (string, error) {
	id, err := sheet.ID(p.cell(row, column))
	if err != nil {
		return "", fmt.Errorf("%s %w", column, err)
	}
	if err := desk.CheckLabel(id, MaxIDLength); err != nil {
		return "", fmt.Errorf("%s %q %w", column, id, err)
	}
	return id, nil
}

func (p *parser) time(cell string) (at time.Time, _ error) {
	date, err := sheet.ParseDate(cell)
	if err == nil {
		at, err = date.Time(p.order, time.UTC)
	}
	if err != nil {
		return at, fmt.Errorf("at %w", err)
	}
	return at, nil
}
