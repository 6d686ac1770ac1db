package desk

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Attributes is a JSON object kept as text, so that numbers keep every digit.
// The zero value is the empty object. No rule looks inside.
type Attributes string

// AppendJSON implements fields.Appender.
func (a Attributes) AppendJSON(out []byte) []byte { return append(out, cmp.Or(a, "{}")...) }

func (a Attributes) MarshalJSON() ([]byte, error) { return a.AppendJSON(nil), nil }

func (a *Attributes) UnmarshalJSON(doc []byte) error {
	if text := string(doc); text == "null" || text == "{}" {
		*a = ""
		return nil
	}
	value := jsontext.Value(slices.Clone(doc))
	if err := value.Format(); err != nil {
		return err
	}
	if *a = Attributes(value); *a == "{}" {
		*a = ""
	}
	return nil
}

func (a Attributes) check() error {
	if a == "" {
		return nil
	}
	if a[0] != '{' {
		return Invalid("attributes must be an object")
	}
	if len(a) > MaxAttributesBytes {
		return Invalid("attributes must be at most %d bytes, not %d", MaxAttributesBytes, len(a))
	}
	for dec := jsontext.NewDecoder(strings.NewReader(string(a))); dec.StackDepth() <= MaxAttributesDepth; {
		if _, err := dec.ReadToken(); err != nil || dec.StackDepth() == 0 {
			return err
		}
	}
	return Invalid("attributes must be nested at most %d levels deep", MaxAttributesDepth)
}

func (a Attributes) equal(b Attributes) bool {
	return a == b || bytes.Equal(Canonical([]byte(a)), Canonical([]byte(b)))
}

// Canonical respells valid JSON so that spacing, escapes and the order of
// members don't matter. Numbers keep their digits.
func Canonical(doc []byte) []byte {
	value := jsontext.Value(slices.Clone(doc))
	_ = value.Format(jsontext.ReorderRawObjects(true)) // Invalid JSON stays as it is.
	return value
}
