package desk

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/fields"
)

// Limits on what commands take, and their defaults.
const (
	MaxTextLength      = 1000
	MaxAttributesBytes = 16 << 10
	MaxAttributesDepth = 32
	MaxCapacity        = 10_000
	MaxWeight          = 100
	MaxSkillLevel      = 10
	MaxListLength      = 100
	MaxSeconds         = 366 * 24 * 60 * 60

	maxYear = 9999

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

// Seconds takes the number for seconds.
func (n Int) Seconds() time.Duration { return time.Duration(n) * time.Second }

// Numbers has a whole number for each of some ids.
// In a request it is nil only if it was left out, and so are Targets, Steps, Week and Dates.
type Numbers map[ID]Int

func (n *Numbers) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeGiven(dec, (*map[ID]Int)(n), map[ID]Int{})
}

// AppendJSON implements fields.Appender. Every version of an assignee is written with three of these.
func (n *Numbers) AppendJSON(out []byte) []byte {
	ids := slices.AppendSeq(make([]ID, 0, 8), maps.Keys(*n))
	slices.Sort(ids)
	out = append(out, '{')
	for i, id := range ids {
		if i > 0 {
			out = append(out, ',')
		}
		out = strconv.AppendInt(append(fields.AppendText(out, string(id)), ':'), int64((*n)[id]), 10)
	}
	return append(out, '}')
}

// decodeGiven takes null for an empty list or map, so that a nil one tells of a field that was left out.
func decodeGiven[T any](dec *jsontext.Decoder, into *T, empty T) error {
	if *into = empty; dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	return json.UnmarshalDecode(dec, into)
}

func (n Numbers) check(field string, low, high int64) error {
	if len(n) > MaxListLength {
		return Invalid("%s must hold at most %d ids", field, MaxListLength)
	}
	for _, id := range slices.Sorted(maps.Keys(n)) {
		if err := CheckRange(field+"."+string(id), new(n[id]), low, high); err != nil {
			return err
		}
	}
	return nil
}

// applyTo replaces the field if these were given.
func (n Numbers) applyTo(field *Numbers) { Patch[Numbers]{n != nil, n}.ApplyTo(field) }

// applyNumber replaces a number if it was given. Null is the fallback.
func applyNumber[N ~int64](patch Patch[*Int], field *N, fallback int64) {
	if patch.Given {
		*field = N(patch.Value.Or(fallback))
	}
}

func applyTime(patch Patch[*Time], field **time.Time) {
	Patch[*time.Time]{patch.Given, (*time.Time)(patch.Value)}.ApplyTo(field)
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
	if parsed = parsed.UTC(); parsed.Year() < 1 || parsed.Year() > maxYear {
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
