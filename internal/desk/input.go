package desk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Limits on what commands take, and their defaults.
const (
	MaxTextLength      = 1000
	MaxAttributesBytes = 16 << 10
	MaxAttributesDepth = 32
	MaxCapacity        = 10_000
	MaxWeight          = 100
	MaxListLength      = 100
	MaxSeconds         = 366 * 24 * 60 * 60

	DefaultCapacity        = 4
	DefaultOfferSeconds    = 120
	DefaultDeadlineSeconds = 3600
)

// Patch is a field of a PATCH. Absent, it changes nothing; null is the zero T.
type Patch[T any] struct {
	Given bool
	Value T
}

// Set returns a Patch that replaces its field.
func Set[T any](value T) Patch[T] { return Patch[T]{true, value} }

func (p *Patch[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	p.Given = true
	return json.UnmarshalDecode(dec, &p.Value)
}

// ApplyTo replaces the field if the patch was given.
func (p Patch[T]) ApplyTo(field *T) {
	if p.Given {
		*field = p.Value
	}
}

// Int is a whole number, however JSON spells it: 4, 4.0 or 4e0.
type Int int64

func (n *Int) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '0' {
		return errors.New("must be a whole number, without quotes")
	}
	if value, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
		*n = Int(value)
		return nil
	}
	const exact = 1 << 53
	value, err := strconv.ParseFloat(token.String(), 64)
	if err != nil || value < -exact || value > exact {
		return errors.New("is out of range")
	}
	if *n = Int(value); float64(*n) != value {
		return errors.New("must be a whole number")
	}
	return nil
}

// Or returns the number, or fallback if it was absent.
func (n *Int) Or(fallback int64) int64 {
	if n == nil {
		return fallback
	}
	return int64(*n)
}

// Time is a time with a zone, held in UTC: RFC 3339, or one of the spellings near it that common libraries print.
type Time time.Time

// timeSpelling captures the date, the hour and minute, the seconds, and the offset's hours and minutes.
// A zone's name in brackets, as Java appends it, adds nothing to the offset.
var timeSpelling = regexp.MustCompile(
	`^(?i)(\d{4}-\d\d-\d\d)[T ](\d\d?:\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?)(?:\[[^\]]+\])?$`)

// asRFC3339 respells a time. What it doesn't recognize, it leaves for time.Parse to refuse.
func asRFC3339(text string) string {
	part := timeSpelling.FindStringSubmatch(text)
	if part == nil {
		return text
	}
	return part[1] + "T" + part[2] + ":" + cmp.Or(part[3], "00") + cmp.Or(part[4], "+00") + ":" + cmp.Or(part[5], "00")
}

func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		parsed, err = time.Parse(time.RFC3339, asRFC3339(string(text)))
	}
	if err != nil {
		return fmt.Errorf("must be an RFC 3339 time with a zone, such as 2026-03-01T09:30:00Z, not %s", Quote(string(text)))
	}
	if parsed = parsed.UTC(); parsed.Year() < 1 || parsed.Year() > 9999 {
		return errors.New("must lie between the years 1 and 9999")
	}
	*t = Time(parsed)
	return nil
}

// Or returns the time, or fallback if it was absent.
func (t *Time) Or(fallback time.Time) time.Time {
	if t == nil {
		return fallback
	}
	return time.Time(*t)
}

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

// CheckText refuses a name or subject that is too long.
func CheckText(field string, text *string) error {
	if text != nil && utf8.RuneCountInString(*text) > MaxTextLength {
		return Invalid("%s must be at most %d characters", field, MaxTextLength)
	}
	return nil
}

// CheckRange refuses a number that was given and lies outside low to high.
func CheckRange(field string, n *Int, low, high int64) error {
	if value := n.Or(low); value < low || value > high {
		return Invalid("%s must be between %d and %d, not %d", field, low, high, value)
	}
	return nil
}

func checkRevision(field string, n *Int) error {
	if n.Or(0) < 0 {
		return Invalid("%s must not be negative", field)
	}
	return nil
}

func checkGiven(field string, id ID) error {
	if id == "" {
		return Invalid("%s is required", field)
	}
	return nil
}

// checkSet drops repeats from a list of ids, keeping the caller's order.
func checkSet(field string, ids *[]ID) error {
	if len(*ids) > MaxListLength {
		return Invalid("%s must hold at most %d ids", field, MaxListLength)
	}
	var distinct []ID
	for _, id := range *ids {
		if id == "" {
			return Invalid("%s must not hold null", field)
		}
		if !slices.Contains(distinct, id) {
			distinct = append(distinct, id)
		}
	}
	*ids = distinct
	return nil
}
