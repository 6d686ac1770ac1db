package sheet

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"allot/internal/desk"
)

// Order says which of day and month comes first in a date such as 03/04/2025.
type Order string

const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

// months has each one's names in English, Spanish and Portuguese. Three letters or more of a name stand for it.
var months = [12]string{
	"january enero janeiro", "february febrero fevereiro", "march marzo março marco", "april abril", "may mayo maio", "june junio junho",
	"july julio julho", "august agosto", "september septiembre setiembre setembro", "october octubre outubro",
	"november noviembre novembro", "december diciembre dezembro",
}

const (
	weekdays = "monday tuesday wednesday thursday friday saturday sunday lunes martes miércoles miercoles jueves viernes sábado sabado domingo " +
		"segunda terça terca quarta quinta sexta"
	// fillers are the words of a date that say nothing.
	fillers = " t at of the st nd rd th de del a la las às as à o feira h hs hrs "

	maxDateBytes = 100
	// A two-digit year below this is of the 2000s, as in POSIX.
	centuryPivot = 69
)

var (
	// clock captures the hour, minute, second and fraction, the half of the day, a zone's name, and an offset.
	clock = regexp.MustCompile(`(?:^|[^\d:])(\d\d?)(?:[:h](\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([ap])\.? ?m\b\.?)?| ?([ap])\.? ?m\b\.?)` +
		`(?: ?(z|utc|gmt)\b)?(?: ?([+-])(\d\d?)(?::?(\d\d))?\b)?`)
	dottedClock = regexp.MustCompile(`(\d{4},? \d\d?)\.(\d\d)(?:\.(\d\d))?$`)
	compact     = regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)(?:[t ]?(\d\d):?(\d\d):?(\d\d)?(z|[+-][\d:]+)?)?$`)
	serial      = regexp.MustCompile(`^[2-7]\d{4}([.,]\d+)?$`)
	unix        = regexp.MustCompile(`^1\d{9}(\d{3})?$`)
	aside       = regexp.MustCompile(`\[[^\]]*\]$|\([^)]* [^)]*\)$`)
	datePart    = regexp.MustCompile(`\d+|\pL+`)
)

// Date is a cell that has been read as far as it can be without the rest of its file.
type Date struct {
	text             string
	year, month, day int
	// loose means that month and day are as written, and may have to change places.
	loose                      bool
	hour, minute, second, nano int
	// zone is nil if the cell gives no offset. It may then name its zone by an abbreviation.
	zone         *time.Location
	abbreviation string
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // What is absent is 0, and what is too long is out of range.
	return n
}

// ParseDate reads the usual spellings of a date, with a time or without.
func ParseDate(cell string) (Date, error) {
	d := Date{text: Trim(cell)}
	if at, err := time.Parse(time.RFC3339, d.text); err == nil {
		return d.from(at.UTC(), time.UTC), nil
	}
	if len(d.text) <= maxDateBytes {
		switch text := strings.ToLower(norm.NFKC.String(Plain(d.text))); {
		case unix.MatchString(text):
			return d.from(time.UnixMilli(int64(number((text + "000")[:13]))).UTC(), time.UTC), nil
		case serial.MatchString(text):
			days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // The pattern has checked it.
			return d.from(time.Date(1899, 12, 30, 0, 0, int(math.Round(days*24*60*60)), 0, time.UTC), nil), nil
		case d.read(text):
			return d, nil
		}
	}
	return Date{}, fmt.Errorf("%.60q is not a date, such as 2025-03-31 09:30, 31/03/2025 09:30 or 31 Mar 2025 9:30 AM", d.text)
}

func (d Date) from(at time.Time, zone *time.Location) Date {
	d.year, d.month, d.day, d.nano, d.zone = at.Year(), int(at.Month()), at.Day(), at.Nanosecond(), zone
	d.hour, d.minute, d.second = at.Clock()
	return d
}

func (d *Date) read(text string) bool {
	if part := compact.FindStringSubmatch(text); part != nil {
		text = fmt.Sprintf("%s-%s-%s %s:%s:%s%s", part[1], part[2], part[3], cmp.Or(part[4], "00"), cmp.Or(part[5], "00"), cmp.Or(part[6], "00"), part[7])
	} else if !strings.Contains(text, ":") {
		text = strings.TrimSuffix(dottedClock.ReplaceAllString(text, "$1:$2:$3"), ":")
	}
	if strings.HasSuffix(text, "]") || strings.HasSuffix(text, ")") {
		// A zone's full name in brackets adds nothing to an offset, and without one it can't be dropped.
		if bare := aside.ReplaceAllString(text, ""); bare != text {
			return d.readClockAndDay(bare) && d.zone != nil
		}
	}
	return d.readClockAndDay(text)
}

func (d *Date) readClockAndDay(text string) bool {
	at := clock.FindStringSubmatchIndex(text)
	if at == nil {
		return d.readDay(text, len(text))
	}
	part := func(i int) string { return text[max(0, at[2*i]):max(0, at[2*i+1])] }
	d.hour, d.minute, d.second, d.nano = number(part(1)), number(part(2)), number(part(3)), number((part(4) + "000000000")[:9])
	if half := part(5) + part(6); half != "" {
		if d.hour > 12 {
			return false
		}
		if d.hour %= 12; half == "p" {
			d.hour += 12
		}
	}
	hours, minutes := number(part(9)), number(part(10))
	if part(7)+part(8) != "" {
		d.zone = time.FixedZone("", number(part(8)+"1")*(hours*60+minutes)*60)
	}
	return d.hour < 24 && d.minute < 60 && d.second < 60 && hours <= 14 && minutes < 60 && d.readDay(text[:at[2]]+" "+text[at[1]:], at[2])
}

func abbreviates(word, names string) bool {
	return len(word) >= 3 && (strings.HasPrefix(names, word) || strings.Contains(names, " "+word))
}

// readDay takes the text without its time, which stood at clockAt.
func (d *Date) readDay(text string, clockAt int) bool {
	var numbers []string
	for _, at := range datePart.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		if unicode.IsDigit(rune(word[0])) {
			numbers = append(numbers, word)
			continue
		}
		switch month := slices.IndexFunc(months[:], func(names string) bool { return abbreviates(word, names) }) + 1; {
		// Spanish shortens Tuesday and March alike, so a second month may replace a leading "mar".
		case month > 0 && (d.month == 0 || strings.HasPrefix(text, "mar") && d.month == 3):
			d.month = month
		case abbreviates(word, weekdays) || strings.Contains(fillers, " "+word+" "):
		case at[0] > clockAt && d.abbreviation == "" && len(word) >= 3 && len(word) <= 5:
			d.abbreviation = word
		default:
			return false
		}
	}
	if len(numbers) == 3 && d.month == 3 && strings.HasPrefix(text, "mar") {
		d.month = 0
	}
	var year string
	switch named := d.month > 0; {
	case named && len(numbers) == 2 && len(numbers[0]) == 4:
		year, d.day = numbers[0], number(numbers[1])
	case named && len(numbers) == 2:
		year, d.day = numbers[1], number(numbers[0])
	case named || len(numbers) != 3:
		return false
	case len(numbers[0]) == 4:
		year, d.month, d.day = numbers[0], number(numbers[1]), number(numbers[2])
	default:
		year, d.month, d.day, d.loose = numbers[2], number(numbers[0]), number(numbers[1]), true
	}
	if d.year = number(year); len(year) == 2 {
		if d.year += 1900; number(year) < centuryPivot {
			d.year += 100
		}
	}
	return (len(year) == 2 || len(year) == 4) && d.year > 0 && (d.exists(d.month, d.day) || d.loose && d.exists(d.day, d.month))
}

func (d Date) exists(month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && day <= time.Date(d.year, time.Month(month)+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// Decides returns the only order in which the date exists, or "" if it says nothing of the order.
func (d Date) Decides() Order {
	switch {
	case d.loose && d.month > 12:
		return DayFirst
	case d.loose && d.day > 12:
		return MonthFirst
	}
	return ""
}

// Ambiguous reports whether the date is another day in each order.
func (d Date) Ambiguous() bool { return d.loose && d.Decides() == "" && d.day != d.month }

// Time returns the moment. The order may be "" unless the date is Ambiguous, and the zone is for a date that names none.
func (d Date) Time(order Order, zone *time.Location) (time.Time, error) {
	switch own := d.Decides(); {
	case order == "" && d.Ambiguous():
		return time.Time{}, fmt.Errorf("%q may have the day or the month first, and no date in the file decides it: say which with --dates dmy or --dates mdy", d.text)
	case own != "" && order != "" && own != order:
		return time.Time{}, fmt.Errorf("%q can only be %s, but --dates or the dates above it say %s: write them all one way", d.text, own, order)
	case d.loose && cmp.Or(own, order) == DayFirst:
		d.month, d.day = d.day, d.month
	}
	at := desk.Instant(time.Date(d.year, time.Month(d.month), d.day, d.hour, d.minute, d.second, d.nano, time.UTC), cmp.Or(d.zone, zone))
	if d.zone != nil || d.abbreviation == "" {
		return at.UTC(), nil
	}
	// In the hour that a clock change repeats, the abbreviation says which of the two is meant.
	for _, local := range []time.Time{at.In(zone), at.Add(time.Hour).In(zone)} {
		if name, _ := local.Zone(); strings.EqualFold(name, d.abbreviation) && local.Hour() == d.hour {
			return local.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is in %s, which is not the time of %s: name its zone with --zone, such as America/Chicago", d.text, strings.ToUpper(d.abbreviation), zone)
}

// Orders finds the order of a file's dates. The zero value is ready.
type Orders struct {
	// First is that of the first date to decide one.
	First Order
	// Mixed means that another decides the other, and Needed that some date is Ambiguous.
	Mixed, Needed bool
}

// Note takes a cell into account. One that is no date says nothing.
func (o *Orders) Note(cell string) {
	if d, err := ParseDate(cell); err == nil {
		o.First, o.Needed = cmp.Or(o.First, d.Decides()), o.Needed || d.Ambiguous()
		o.Mixed = o.Mixed || cmp.Or(d.Decides(), o.First) != o.First
	}
}
