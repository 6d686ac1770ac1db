// Package simulate answers "what if" by running the rules in desk and the planner on a simulated
// clock. It has no rule of its own: it stands in for the store, the customers and the assignees.
package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
	"allot/internal/report"
)

// Limits on a scenario.
const (
	MaxScenarioBytes = 4 << 20
	MaxCopies        = 10_000
	maxEntries       = 10_000
	maxArrivals      = 1000
	maxHours         = 87_840
	maxTickets       = 20_000_000
)

const defaultBackSeconds = 300

// defaultStart is a Monday. It is fixed, or schedules would make a result depend on the day of the run.
var defaultStart = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// Input is a value that can check itself.
type Input = interface{ Check() error }

// Decoder reads and checks a JSON object as the API does a request's body.
type Decoder func(body []byte, into Input) error

// Scenario is a desk with its arrivals, or what to change in a History.
type Scenario struct {
	file                         scenarioFile
	decode                       Decoder
	schedules, queues, assignees []entry
	settings                     entry
	arrivals                     []arrival
}

type scenarioFile struct {
	Seed          desk.Int         `json:"seed"`
	Start         *desk.Time       `json:"start"`
	Hours         *number          `json:"hours"`
	WithinSeconds *desk.Int        `json:"within_seconds"`
	People        habits           `json:"people"`
	Settings      jsontext.Value   `json:"settings"`
	Schedules     []jsontext.Value `json:"schedules"`
	Queues        []jsontext.Value `json:"queues"`
	Assignees     []jsontext.Value `json:"assignees"`
	Arrivals      []jsontext.Value `json:"arrivals"`
}

func (f *scenarioFile) Check() error {
	atMost := func(field string, list []jsontext.Value, limit int) error {
		if len(list) > limit {
			return fmt.Errorf("%s must hold at most %d entries", field, limit)
		}
		return nil
	}
	if start := f.Start.Or(defaultStart); start.Year() < 1970 || start.Year() > 2200 {
		return errors.New("start must lie between the years 1970 and 2200")
	}
	return cmp.Or(
		f.Hours.check("hours", 0.001, maxHours), desk.CheckRange("within_seconds", f.WithinSeconds, 0, desk.MaxSeconds), f.People.check(),
		atMost("schedules", f.Schedules, maxEntries), atMost("queues", f.Queues, maxEntries),
		atMost("assignees", f.Assignees, maxEntries), atMost("arrivals", f.Arrivals, maxArrivals),
	)
}

// habits say how assignees treat offers. A field is nil unless it is given.
type habits struct {
	// AnswerSeconds is the mean of an exponential time.
	AnswerSeconds *number `json:"answer_seconds"`
	// Decline and Ignore are shares of all offers.
	Decline *number `json:"decline"`
	Ignore  *number `json:"ignore"`
	// BackSeconds is how long someone stays away once missed offers have made them so.
	BackSeconds *number `json:"back_seconds"`
}

func (h habits) check() error {
	err := cmp.Or(
		h.AnswerSeconds.check("people.answer_seconds", 0, desk.MaxSeconds), h.BackSeconds.check("people.back_seconds", 0, desk.MaxSeconds),
		h.Decline.check("people.decline", 0, 1), h.Ignore.check("people.ignore", 0, 1),
	)
	if err == nil && h.Decline.or(0)+h.Ignore.or(0) > 1 {
		return errors.New("people.decline and people.ignore must add up to at most 1")
	}
	return err
}

func (h habits) over(base habits) habits {
	return habits{cmp.Or(h.AnswerSeconds, base.AnswerSeconds), cmp.Or(h.Decline, base.Decline), cmp.Or(h.Ignore, base.Ignore), h.BackSeconds}
}

// arrival is a stream of tickets that are alike.
type arrival struct {
	desk.TicketFields
	Weight        *desk.Int `json:"weight"`
	Channel       desk.ID   `json:"channel"`
	PerHour       *number   `json:"per_hour"`
	HandleSeconds *number   `json:"handle_seconds"`
	// ScheduleID, if set, keeps the stream to that schedule's hours.
	ScheduleID desk.ID `json:"schedule_id"`

	source entry
}

func (a *arrival) Check() error {
	switch {
	case a.QueueID.Value == "":
		return errors.New("queue_id is required")
	case a.PerHour == nil:
		return errors.New("per_hour is required")
	case a.HandleSeconds == nil:
		return errors.New("handle_seconds is required")
	}
	create := a.ticket("trial")
	err := cmp.Or(a.PerHour.check("per_hour", 0, maxTickets), a.HandleSeconds.check("handle_seconds", 0.001, desk.MaxSeconds), create.Check())
	a.TicketFields = create.TicketFields
	return err
}

func (a *arrival) ticket(id desk.ID) *desk.CreateTicket {
	return &desk.CreateTicket{ID: id, TicketFields: a.TicketFields, Birth: desk.Birth{Weight: a.Weight, Channel: a.Channel}}
}

// staffing is an assignee, and how many of them there are.
type staffing struct {
	desk.CreateAssignee
	Copies *desk.Int `json:"copies"`
}

func (s *staffing) Check() error {
	return cmp.Or(desk.CheckRange("copies", s.Copies, 0, MaxCopies), s.CreateAssignee.Check())
}

// number is any finite number.
type number float64

func (n *number) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '0' {
		return errors.New("must be a number, without quotes")
	}
	value, err := strconv.ParseFloat(token.String(), 64)
	if *n = number(value); err != nil {
		return errors.New("is out of range")
	}
	return nil
}

func (n *number) or(fallback float64) float64 {
	if n == nil {
		return fallback
	}
	return float64(*n)
}

func (n *number) check(field string, low, high float64) error {
	if value := n.or(low); value < low || value > high {
		return fmt.Errorf("%s must be between %v and %.0f, not %v", field, low, high, value)
	}
	return nil
}

// Parse refuses all that is wrong with a scenario whatever desk it is for. An error names the field.
func Parse(text []byte, decode Decoder) (s *Scenario, err error) {
	if len(text) > MaxScenarioBytes {
		return nil, fmt.Errorf("a scenario must be at most %d MiB", MaxScenarioBytes>>20)
	}
	s = &Scenario{decode: decode}
	if err := decode(text, &s.file); err != nil {
		return nil, blame("", err)
	}
	if s.schedules, err = s.entries("schedules", s.file.Schedules, func() Input { return new(desk.CreateSchedule) }); err != nil {
		return nil, err
	}
	if s.queues, err = s.entries("queues", s.file.Queues, func() Input { return new(desk.CreateQueue) }); err != nil {
		return nil, err
	}
	if s.assignees, err = s.entries("assignees", s.file.Assignees, func() Input { return new(staffing) }); err != nil {
		return nil, err
	}
	if kind := s.file.Settings.Kind(); kind != 0 && kind != 'n' {
		if s.settings, err = s.entry("settings", s.file.Settings, new(desk.UpdateSettings)); err != nil {
			return nil, err
		}
	}
	s.arrivals = make([]arrival, len(s.file.Arrivals))
	for i, doc := range s.file.Arrivals {
		if s.arrivals[i].source, err = s.entry(fmt.Sprintf("arrivals[%d]", i), doc, &s.arrivals[i]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Within is the seconds of waiting that the service level allows.
func (s *Scenario) Within() int64 { return s.file.WithinSeconds.Or(report.DefaultWithin) }

// span checks what only a scenario that stands alone needs.
func (s *Scenario) span() (start, end time.Time, _ error) {
	if s.file.Hours == nil {
		return start, end, errors.New("hours is required, unless --from and --to take a span of history")
	}
	if len(s.arrivals) == 0 {
		return start, end, errors.New("arrivals is required, unless --from and --to take them from history")
	}
	start = s.file.Start.Or(defaultStart).Truncate(time.Microsecond)
	return start, start.Add(duration(s.file.Hours.or(0) * 3600)), nil
}

// duration is in whole microseconds, as a node's times are.
func duration(seconds float64) time.Duration {
	const longest = 100 * desk.MaxSeconds
	return time.Duration(min(seconds, longest)*1e6) * time.Microsecond
}
