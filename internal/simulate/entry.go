package simulate

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
)

// everyone is the id of an entry that changes all the others of its list.
const everyone = "*"

// members are a JSON object's. Entries merge by them, before they are decoded as commands.
type members map[string]jsontext.Value

func (m members) json() []byte { return desk.MustMarshal(m, json.Deterministic(true)) }

// with returns a copy in which those of other have replaced its own.
func (m members) with(other members) members {
	merged := members{}
	maps.Copy(merged, m)
	maps.Copy(merged, other)
	return merged
}

// settable returns those of an entity's fields that a command's fields, F, can set.
func settable[F any](entity desk.Entity) members {
	var all members
	_ = json.Unmarshal(desk.JSON(entity), &all) // It is an object.
	kept := members{}
	for field := range reflect.TypeFor[F]().Fields() {
		if name := field.Tag.Get("json"); all[name] != nil {
			kept[name] = all[name]
		}
	}
	return kept
}

// entry is one object of a scenario.
type entry struct {
	// path is such as queues[1].
	path    string
	id      desk.ID
	members members
}

func (s *Scenario) entry(path string, doc jsontext.Value, into Input) (entry, error) {
	e := entry{path: path}
	if doc.Kind() != '{' {
		return e, fmt.Errorf("%s must be an object", path)
	}
	if err := s.decode(doc, into); err != nil {
		return e, blame(path, err)
	}
	return e, json.Unmarshal(doc, &e.members)
}

// entries requires ids, as a generated one would differ from run to run.
func (s *Scenario) entries(list string, docs []jsontext.Value, input func() Input) (entries []entry, _ error) {
	first := map[desk.ID]string{}
	for i, doc := range docs {
		e, err := s.entry(fmt.Sprintf("%s[%d]", list, i), doc, input())
		if err != nil {
			return nil, err
		}
		if json.Unmarshal(e.members["id"], &e.id) != nil || e.id == "" {
			return nil, fmt.Errorf("%s.id is required", e.path)
		}
		if other := first[e.id]; other != "" {
			return nil, fmt.Errorf("%s.id %q is that of %s too", e.path, e.id, other)
		}
		first[e.id], entries = e.path, append(entries, e)
	}
	return entries, nil
}

var listIndex = regexp.MustCompile(`\.(\d+)\b`)

// blame puts a path before the field that a message of the API starts with.
func blame(path string, err error) error {
	text := err.Error()
	if rest, found := strings.CutPrefix(text, "the body"); found {
		return errors.New("the scenario" + rest)
	}
	const unknown = "unknown field "
	lead := ""
	if rest, found := strings.CutPrefix(text, unknown); found {
		lead, text = unknown, rest
	}
	if path != "" {
		lead += path + "."
	}
	field, _, _ := strings.Cut(text, " ")
	return errors.New(lead + listIndex.ReplaceAllString(field, "[$1]") + text[len(field):])
}

// refused names the field that made the rules refuse an entry's command.
func (e entry) refused(refusal *desk.Error) error {
	if refusal.Code == desk.CodeNotFound {
		for _, name := range slices.Sorted(maps.Keys(e.members)) {
			if strings.Contains(name, refusal.Resource) || name == "steps" {
				if mentions(e.members[name], refusal) {
					return fmt.Errorf("%s.%s: %w", e.path, name, refusal)
				}
			}
		}
	} else if field, _, _ := strings.Cut(refusal.Detail, " "); e.members[field] != nil {
		return blame(e.path, refusal)
	}
	return fmt.Errorf("%s: %w", e.path, refusal)
}

// mentions reports whether a value holds the id that was not found.
func mentions(value jsontext.Value, notFound *desk.Error) bool {
	for dec := jsontext.NewDecoder(bytes.NewReader(value)); ; {
		token, err := dec.ReadToken()
		if err != nil {
			return false
		}
		if desk.NotFound(notFound.Resource, token.String()).Detail == notFound.Detail {
			return true
		}
	}
}
