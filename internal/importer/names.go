package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
	"allot/internal/exporter"
	"allot/internal/sheet"
)

// names settles how queues and holders are spelt.
type names struct {
	queues, holders sheet.Names
	// onDesk has the desk's own queues and assignees. alone has the holders whom some cell names by themselves.
	onDesk, alone sheet.Names
}

// betweenNames is what helpdesks put between the names in one cell. A comma may also be part of one.
var betweenNames = regexp.MustCompile(`(?i)<br ?/?>|[\r\n;|]`)

func (j *job) split(cell string, atCommas func(parts []string) bool) (all []string) {
	if !strings.ContainsAny(cell, "<\r\n;|,") || j.names.onDesk.Has(cell) {
		return []string{sheet.Plain(cell)}
	}
	for _, part := range betweenNames.Split(cell, -1) {
		parts := strings.Split(part, ",")
		if len(parts) > 1 && (j.names.onDesk.Has(part) || !atCommas(parts)) {
			parts = []string{part}
		}
		for _, name := range parts {
			if name = sheet.Plain(name); name != "" {
				all = append(all, name)
			}
		}
	}
	return all
}

// arePeople tells "Ana Lima, Ben Okafor" from "Lima, Ana".
func (j *job) arePeople(parts []string) bool {
	known := func(part string) bool { return j.names.alone.Has(part) || j.names.onDesk.Has(part) }
	return slices.ContainsFunc(parts, known) || len(parts) > 2 ||
		!slices.ContainsFunc(parts, func(part string) bool { return !strings.ContainsAny(sheet.Plain(part), " @") })
}

func (j *job) readID(r *record, f *field, cell string) (_ jsontext.Value, err error) {
	text := sheet.Unguard(cell)
	if !j.layout.exact {
		if text, err = j.spell(r, f, cell); err != nil || text == "" {
			return nil, err
		}
	}
	id, err := desk.ParseID(strings.Clone(text)) // A cell would keep its whole row in memory.
	if err != nil {
		return nil, fmt.Errorf("%s %w", desk.Quote(text), err)
	}
	switch f.Name {
	case "id":
		r.id = id
	case "assignee_id":
		r.holder = id
	case "last_assignee_id":
		r.last = id
	case "queue_id":
		r.queues = append(r.queues, id)
	}
	return quote(id), nil
}

func (j *job) spell(r *record, f *field, cell string) (string, error) {
	names, atCommas := &j.names.holders, j.arePeople
	switch f.Name {
	case "id":
		id, err := sheet.ID(cell)
		if sheet.LooksFormatted(cell) {
			j.warn(r.line, f.header, "ids such as this one look like numbers that a spreadsheet has formatted: a final .0 is dropped, and other points and commas are kept")
		}
		if j.Kind == desk.KindAssignee {
			id = names.Spell(id)
		}
		return id, err
	case "queue_id":
		names, atCommas = &j.names.queues, func([]string) bool { return false }
	case "assignee_id", "last_assignee_id":
	default:
		return sheet.Plain(cell), nil
	}
	all := j.split(cell, atCommas)
	if len(all) == 0 {
		return "", nil
	}
	if len(all) > 1 {
		j.warn(r.line, f.header, "of several in one cell, the first was taken: %s, and not %s", desk.Quote(all[0]), listed(all[1:]))
	}
	id, err := sheet.ID(all[0])
	return names.Spell(id), err
}

func (j *job) readIDs(r *record, f *field, cell string) (jsontext.Value, error) {
	var texts []string
	if err := json.Unmarshal([]byte(cell), &texts); err != nil {
		if j.layout.exact {
			return nil, fmt.Errorf(`%s is not a JSON list such as ["billing","support"]`, desk.Quote(cell))
		}
		texts = j.split(cell, func([]string) bool { return f.several })
	}
	ids := make([]desk.ID, len(texts))
	for i, text := range texts {
		if f.Name == "queues" && !j.layout.exact {
			text = j.names.queues.Spell(text)
		}
		var err error
		if ids[i], err = desk.ParseID(text); err != nil {
			return nil, fmt.Errorf("%s %w", desk.Quote(text), err)
		}
	}
	switch f.Name {
	case "queues":
		r.queues = ids
	case exporter.DeletedQueues:
		r.deletedQueues = ids
	}
	return desk.MustMarshal(ids), nil
}
