package model

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Set is a list of ids that compares with ==. Each ends in a newline, which no id holds.
type Set string

// SetOf keeps the order of the ids, as the service does.
func SetOf(ids ...string) (s Set) {
	for _, id := range ids {
		s += Set(id + "\n")
	}
	return s
}

func (s Set) ids() iter.Seq[string] {
	return strings.FieldsFuncSeq(string(s), func(r rune) bool { return r == '\n' })
}

func (s Set) has(id string) bool {
	for member := range s.ids() {
		if member == id {
			return true
		}
	}
	return false
}

func (s Set) meets(other Set) bool {
	for id := range other.ids() {
		if s.has(id) {
			return true
		}
	}
	return false
}

// MarshalJSONTo writes a JSON array.
func (s Set) MarshalJSONTo(out *jsontext.Encoder) error {
	return json.MarshalEncode(out, slices.Collect(s.ids()))
}

// UnmarshalJSONFrom reads a JSON array.
func (s *Set) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	var ids []string
	err := json.UnmarshalDecode(in, &ids)
	*s = SetOf(ids...)
	return err
}

// Numbers is a map of ids to numbers that compares with ==. It has a line for each, in order.
type Numbers string

// NumbersOf copies a map.
func NumbersOf(from map[string]int) (n Numbers) {
	for _, id := range slices.Sorted(maps.Keys(from)) {
		n += Numbers(id + "\t" + strconv.Itoa(from[id]) + "\n")
	}
	return n
}

func (n Numbers) all() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for line := range Set(n).ids() {
			id, digits, _ := strings.Cut(line, "\t")
			if number, _ := strconv.Atoi(digits); !yield(id, number) {
				return
			}
		}
	}
}

func (n Numbers) of(id string) (number int, found bool) {
	for name, number := range n.all() {
		if name == id {
			return number, true
		}
	}
	return 0, false
}

// plus adds to one of the numbers, and drops it at zero.
func (n Numbers) plus(id string, more int) Numbers {
	numbers := maps.Collect(n.all())
	if numbers[id] += more; numbers[id] == 0 {
		delete(numbers, id)
	}
	return NumbersOf(numbers)
}

// MarshalJSONTo writes a JSON object.
func (n Numbers) MarshalJSONTo(out *jsontext.Encoder) error {
	return json.MarshalEncode(out, maps.Collect(n.all()), json.Deterministic(true))
}

// UnmarshalJSONFrom reads a JSON object.
func (n *Numbers) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	var numbers map[string]int
	err := json.UnmarshalDecode(in, &numbers)
	*n = NumbersOf(numbers)
	return err
}

// JSON is a value in one spelling, so that spacing, escapes and the order of members don't count. The zero value is null.
type JSON string

// Text is a string as JSON, or null if it is empty.
func Text(text string) JSON {
	if text == "" {
		return ""
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced.
	return JSON(quoted)
}

// MarshalJSON writes the value.
func (j JSON) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(j, "null")), nil }

// UnmarshalJSON respells the value. Numbers keep their digits.
func (j *JSON) UnmarshalJSON(doc []byte) error {
	value := jsontext.Value(doc).Clone()
	err := value.Format(jsontext.ReorderRawObjects(true))
	if *j = JSON(value); *j == "null" {
		*j = ""
	}
	return err
}
