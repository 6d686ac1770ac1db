package importer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"allot/internal/desk"
	"allot/internal/exporter"
	"allot/internal/sheet"
	"allot/internal/vocabulary"
)

const maxMappings = 200

// What to do about a holder whose tickets are more than they have room for.
const (
	refuse = "refuse"
	raise  = "raise"
	keep   = "keep"
)

// Options are the command's flags and the route's parameters, as they were typed.
type Options struct {
	DryRun       bool     `help:"Report only."`
	Zone         string   `placeholder:"ZONE" help:"For times without one, such as Europe/Madrid. The default is UTC."`
	Dates        string   `placeholder:"dmy|mdy" help:"Which comes first in 03/04/2025, if no date in the file decides it."`
	Column       []string `placeholder:"FIELD=HEADER" sep:"none" help:"The column that has a field, by its header or as #3. With nothing after =, the field is left out."`
	Value        []string `placeholder:"FIELD:TEXT=OURS" sep:"none" help:"What a status or a priority stands for, as in status:Triage=open."`
	OverCapacity string   `placeholder:"refuse|raise|keep" help:"For a holder with too many tickets: refuse the file (the default), raise their capacity, or keep it and leave them over it."`
	Encoding     string   `placeholder:"NAME" help:"For a file that is neither UTF-8 nor marked by a byte-order mark, such as windows-1252."`
}

// settings are Options that have been checked.
type settings struct {
	zone         *time.Location
	order        sheet.Order
	overCapacity string
	// columns has a header for each field that was given one.
	columns map[string]string
	values  map[fieldWord]string
}

// fieldWord has a word as its vocabulary.Key.
type fieldWord struct{ field, word string }

func (o Options) check(kind desk.Kind) (s settings, err error) {
	s.columns, s.values = map[string]string{}, map[fieldWord]string{}
	if s.zone, err = desk.ParseZone(cmp.Or(o.Zone, "UTC")); err != nil {
		return s, desk.Invalid("--%v", err)
	}
	if o.Dates != "" {
		if s.order, err = desk.ParseEnum(o.Dates, []sheet.Order{sheet.DayFirst, sheet.MonthFirst}); err != nil {
			return s, desk.Invalid("--dates %v", err)
		}
	}
	if s.overCapacity, err = desk.ParseEnum(cmp.Or(o.OverCapacity, refuse), []string{refuse, raise, keep}); err != nil {
		return s, desk.Invalid("--over-capacity %v", err)
	}
	if err := sheet.CheckEncoding(o.Encoding); err != nil {
		return s, desk.Invalid("--encoding %v", err)
	}
	if len(o.Column)+len(o.Value) > maxMappings {
		return s, desk.Invalid("--column and --value may be given %d times in all", maxMappings)
	}
	for _, option := range o.Column {
		name, header, found := strings.Cut(option, "=")
		field := fieldNamed(kind, name)
		if !found || field == "" {
			return s, desk.Invalid("--column must be FIELD=HEADER, with one of the fields %s, not %s", strings.Join(headersOf(kind).Ours(), ", "), desk.Quote(option))
		}
		if other, given := s.columns[field]; given && other != sheet.Plain(header) {
			return s, desk.Invalid("--column gives %s two headers", field)
		}
		s.columns[field] = sheet.Plain(header)
	}
	for _, option := range o.Value {
		name, rest, _ := strings.Cut(option, ":")
		field, at := fieldNamed(kind, name), strings.LastIndex(rest, "=")
		words := wordsOf(kind, field)
		if words == "" || at < 0 {
			return s, desk.Invalid("--value must be FIELD:TEXT=OURS, for a status or a ticket's priority, not %s", desk.Quote(option))
		}
		if s.values[fieldWord{field, vocabulary.Key(rest[:at])}], err = desk.ParseEnum(sheet.Trim(rest[at+1:]), words.Ours()); err != nil {
			return s, desk.Invalid("in --value %s, what follows = %v", desk.Quote(option), err)
		}
	}
	return s, nil
}

// fieldNamed takes a field's own name, or any header that stands for it, such as assignee.
func fieldNamed(kind desk.Kind, name string) string {
	meanings := headersOf(kind).Meanings(name)
	if i := slices.IndexFunc(meanings, func(m vocabulary.Meaning) bool { return vocabulary.Key(m.Ours) == vocabulary.Key(name) }); i >= 0 {
		return meanings[i].Ours
	} else if len(meanings) > 0 {
		return meanings[0].Ours
	}
	return ""
}

func headersOf(kind desk.Kind) vocabulary.Section {
	if kind == desk.KindTicket {
		return vocabulary.TicketHeaders
	}
	return vocabulary.AssigneeHeaders
}

// wordsOf is "" unless the field is an exporter.Word.
func wordsOf(kind desk.Kind, field string) vocabulary.Section {
	switch {
	case !slices.Contains(exporter.Columns[kind], exporter.Column{Name: field, Shape: exporter.Word}):
		return ""
	case field == "priority":
		return vocabulary.Priorities
	case kind == desk.KindTicket:
		return vocabulary.TicketStatuses
	}
	return vocabulary.AssigneeStatuses
}
