package desk

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const maxClosedDays = 1000

// Hours are worked on each of some days. If they end before they start, they run into the next day.
type Hours struct {
	Days []Weekday `json:"days" swaggertype:"array,string" enums:"mon,tue,wed,thu,fri,sat,sun"`
	// HH:MM or HH:MM:SS.
	From Clock `json:"from" swaggertype:"string" example:"22:00"`
	// The same, up to 24:00.
	To Clock `json:"to" swaggertype:"string" example:"06:00"`
}

// offsets are from the start of the day that the hours belong to.
func (h Hours) offsets() (from, to time.Duration) {
	if from, to = h.From.offset(), h.To.offset(); to < from {
		to += 24 * time.Hour
	}
	return from, to
}

// Week is all of a schedule's hours.
type Week []Hours

func (w *Week) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeGiven(dec, (*[]Hours)(w), []Hours{})
}

func (w Week) check() error {
	if len(w) > MaxListLength {
		return Invalid("hours must hold at most %d entries", MaxListLength)
	}
	for i, hours := range w {
		switch from, to := hours.offsets(); {
		case len(hours.Days) == 0 || len(hours.Days) > MaxListLength || slices.Contains(hours.Days, ""):
			return Invalid(`hours.%d.days must list some days, such as ["mon", "tue"]`, i)
		case hours.From == "" || hours.To == "":
			return Invalid("hours.%d needs both from and to", i)
		case from == to:
			return Invalid("hours.%d ends when it starts; a whole day is from 00:00 to 24:00", i)
		}
	}
	return nil
}

// Weekday is mon to sun.
type Weekday string

// weekdays is in the order of time.Weekday.
var weekdays = []Weekday{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// UnmarshalText also takes a day's whole name.
func (d *Weekday) UnmarshalText(text []byte) (err error) {
	for i, day := range weekdays {
		if strings.EqualFold(string(text), time.Weekday(i).String()) {
			text = []byte(day)
		}
	}
	*d, err = ParseEnum(string(text), weekdays)
	return err
}

// Clock is a time of day, as HH:MM or HH:MM:SS.
type Clock string

var clockSpelling = regexp.MustCompile(`^(?:([01]\d|2[0-3]):[0-5]\d(:[0-5]\d)?|24:00(:00)?)$`)

// UnmarshalText also takes an hour of one digit.
func (c *Clock) UnmarshalText(text []byte) error {
	if *c = Clock(text); strings.Index(string(text), ":") == 1 {
		*c = "0" + *c
	}
	if !clockSpelling.MatchString(string(*c)) {
		return fmt.Errorf("must be a time from 00:00 to 24:00, as HH:MM or HH:MM:SS, not %s", Quote(string(text)))
	}
	return nil
}

func (c Clock) offset() (total time.Duration) {
	for unit, i := time.Hour, 0; i < len(c); unit, i = unit/60, i+3 {
		total += unit * time.Duration((c[i]-'0')*10+c[i+1]-'0')
	}
	return total
}

// Dates are days, as YYYY-MM-DD.
type Dates []string

func (d *Dates) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeGiven(dec, (*[]string)(d), []string{})
}

func (d Dates) has(day time.Time) bool {
	return len(d) > 0 && slices.Contains(d, day.Format(time.DateOnly))
}

func (d Dates) check() error {
	if len(d) > maxClosedDays {
		return Invalid("closed must hold at most %d days", maxClosedDays)
	}
	for _, text := range d {
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return Invalid("closed must hold dates as YYYY-MM-DD, not %s", Quote(text))
		}
	}
	return nil
}
