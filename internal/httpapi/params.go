package httpapi

import (
	"cmp"
	"encoding/base64"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"allot/internal/desk"
	"allot/internal/query"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	maxWait      = 30 * time.Second
)

// params reads a query string, keeping the first fault for done. Fiber's own
// readers would turn a bad value into the default. An empty value is an absent one.
type params struct {
	left url.Values
	err  error
}

func (c *call) params() *params {
	p, raw := new(params), c.Request().URI().QueryString()
	if len(raw) > 0 {
		var err error
		if p.left, err = url.ParseQuery(string(raw)); err != nil {
			p.err = desk.Invalid("the query string is not percent-encoded properly: %v", err)
		}
	}
	return p
}

// done refuses any parameter that nothing has read.
func (p *params) done() error {
	if len(p.left) > 0 {
		p.fail("unknown query parameter %s", desk.Quote(slices.Min(slices.Collect(maps.Keys(p.left)))))
	}
	return p.err
}

func (p *params) fail(format string, args ...any) {
	p.err = cmp.Or(p.err, error(desk.Invalid(format, args...)))
}

func (p *params) all(name string) []string {
	values := p.left[name]
	delete(p.left, name)
	return values
}

func (p *params) text(name string) string {
	values := slices.Compact(p.all(name))
	if len(values) > 1 {
		p.fail("%s is given more than once", name)
	}
	return cmp.Or(values...)
}

func (p *params) id(name string) desk.ID { return p.parseID(name, p.text(name)) }

func (p *params) parseID(name, text string) desk.ID {
	if text == "" {
		return ""
	}
	id, err := desk.ParseID(text)
	if err != nil {
		p.fail("%s %v", name, err)
	}
	return id
}

func (p *params) time(name string) *time.Time {
	text, at := p.text(name), new(desk.Time)
	if text == "" {
		return nil
	}
	if err := at.UnmarshalText([]byte(text)); err != nil {
		p.fail("%s %v; a + in a URL is written %%2B", name, err)
	}
	return (*time.Time)(at)
}

// ids reads a parameter that may be repeated.
func (p *params) ids(name string) (ids []desk.ID) {
	for _, text := range p.all(name) {
		if id := p.parseID(name, text); id != "" {
			ids = append(ids, id)
		}
	}
	if len(ids) > maxLimit {
		p.fail("%s may be given at most %d times", name, maxLimit)
	}
	return ids
}

// flag is true for a parameter that has no value, as in ?dry_run.
func (p *params) flag(name string) bool {
	given := p.left.Has(name)
	value := enum(p, name, "true", "false", "1", "0")
	return given && value != "false" && value != "0"
}

func (p *params) number(name string, fallback, low, high int64) int64 {
	return p.parseNumber(name, p.text(name), fallback, low, high)
}

func (p *params) parseNumber(name, text string, fallback, low, high int64) int64 {
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < low || n > high {
		p.fail("%s must be a whole number between %d and %d, not %s", name, low, high, desk.Quote(text))
	}
	return n
}

func (p *params) sequence(name string) int64 { return p.number(name, 0, 0, math.MaxInt64) }
func (p *params) limit() int                 { return int(p.number("limit", defaultLimit, 1, maxLimit)) }

func (p *params) wait(fallback time.Duration) time.Duration {
	return time.Duration(p.number("wait_ms", fallback.Milliseconds(), 0, maxWait.Milliseconds())) * time.Millisecond
}

func enum[T ~string](p *params, name string, values ...T) (value T) {
	if text := p.text(name); text != "" {
		var err error
		if value, err = desk.ParseEnum(text, values); err != nil {
			p.fail("%s %v", name, err)
		}
	}
	return value
}

// FreshnessParams documents what freshness reads.
type FreshnessParams struct {
	// strong reads Postgres. The default is eventual.
	Consistency string `form:"consistency" validate:"optional" enums:"eventual,strong"`
	// A command's `sequence`, to read your write, or an earlier projection's, to never go back.
	MinSequence int64 `form:"min_sequence" validate:"optional" minimum:"0"`
	// How long to wait for min_sequence. The default is 500.
	WaitMS int64 `form:"wait_ms" validate:"optional" minimum:"0" maximum:"30000"`
	// The oldest data that is acceptable. The default is 60,000.
	MaxLagMS int64 `form:"max_lag_ms" validate:"optional" minimum:"0"`
	// When those aren't met: answer from Postgres (the default), answer anyway, or answer 202.
	OnLag string `form:"on_lag" validate:"optional" enums:"owner,stale,not_ready"`
}

func (p *params) freshness(maxLag time.Duration) query.Freshness {
	const longest = math.MaxInt64 / int64(time.Millisecond)
	return query.Freshness{
		Strong:      enum(p, "consistency", "eventual", "strong") == "strong",
		MinSequence: p.sequence("min_sequence"),
		Wait:        p.wait(query.DefaultWait),
		MaxLag:      time.Duration(min(p.number("max_lag_ms", maxLag.Milliseconds(), 0, math.MaxInt64), longest)) * time.Millisecond,
		OnLag:       cmp.Or(enum(p, "on_lag", query.OnLagOwner, query.OnLagStale, query.OnLagNotReady), query.OnLagOwner),
	}
}

// PageParams documents what limit and cursor read.
type PageParams struct {
	// The default is 100.
	Limit int `form:"limit" validate:"optional" minimum:"1" maximum:"1000"`
	// The next_cursor of the page before.
	Cursor string `form:"cursor" validate:"optional"`
}

// A cursor names its list, so that one from another is refused and not taken for an id.
func encodeCursor(list string, last desk.ID) string {
	return base64.RawURLEncoding.EncodeToString([]byte(list + "\n" + string(last) + "\n"))
}

// CursorAfter is the next_cursor of a page of entities that ends with an id.
func CursorAfter(kind desk.Kind, last desk.ID) string { return encodeCursor(string(kind), last) }

func (p *params) cursor(list string) desk.ID {
	text := p.text("cursor")
	if text == "" {
		return ""
	}
	decoded, _ := base64.RawURLEncoding.DecodeString(text) // A fault fails the round trip below.
	id, err := desk.ParseID(strings.TrimSuffix(strings.TrimPrefix(string(decoded), list+"\n"), "\n"))
	if err != nil || encodeCursor(list, id) != text {
		p.fail("%v", desk.ErrCursor)
	}
	return id
}

// eventFilter takes types separated by commas, or as a repeated parameter.
func (p *params) eventFilter() desk.EventFilter {
	filter := desk.EventFilter{TicketID: p.id("ticket_id"), AssigneeID: p.id("assignee_id"), Involving: p.id("involving"), QueueID: p.id("queue_id")}
	for text := range strings.SplitSeq(strings.Join(p.all("type"), ","), ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		what, err := desk.ParseEnum(text, desk.EventTypes)
		if err != nil {
			p.fail("type %v", err)
		}
		if !slices.Contains(filter.Types, what) {
			filter.Types = append(filter.Types, what)
		}
	}
	return filter
}
