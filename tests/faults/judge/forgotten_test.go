package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

var erasedTicket, erasedAssignee = Erasure{ID: "c1-t0"}, Erasure{ID: "c1-a0", Assignee: true}

func erasedAt(seen time.Time) *Erased {
	var e Erased
	e.Add(erasedTicket, seen)
	e.Add(erasedAssignee, seen)
	return &e
}

func TestLeftoversOfAnErasureAreCaught(t *testing.T) {
	seen := time.Now()
	erased := erasedAt(seen)
	for data, left := range map[string]bool{
		`{"subject":"About c1-t0text"}`:                 true,
		`c1-t0text`:                                     true,
		`index:held:c1-a0`:                              true,
		`{"steps":[{"assignees":["c1-a1","c1-a0"]}]}`:   true,
		`{"id":"erased-1","name":"c1-a0name"}`:          true,
		`{"actor":"c1-a0key"}`:                          true,
		`{"id":"c1-t0","subject":"c1-t1text"}`:          false,
		`{"id":"c11-a0","name":"c11-a0name"} -`:         false,
		`{"id":"01900000-0000-7bc1-a0f3-000000000000"}`: false,
	} {
		var v Verdict
		v.Add(model.Forgotten, erased.Search("an answer", seen.Add(time.Millisecond), []byte(data), ""))
		if assert.Equal(t, left, v.Broken() != nil, data) && left {
			assert.Contains(t, v.Violations()[0], "Forgotten: ")
		}
		assert.Zero(t, erased.Search("an answer that began earlier", seen.Add(-time.Millisecond), []byte(data), "").Violated, data)
	}
	assert.Zero(t, erased.Search("a 404", seen.Add(time.Second), []byte(`no assignee c1-a0`), "c1-a0").Violated)
	assert.Positive(t, erased.Search("a 404", seen.Add(time.Second), []byte(`no assignee c1-a0name`), "c1-a0").Violated)
}

// journalOf folds events that are given as the members after their sequence, id and so on.
func journalOf(t *testing.T, events ...string) *Journal {
	j := NewJournal()
	j.Permit(erasedTicket)
	j.Permit(erasedAssignee)
	for i, members := range events {
		var event model.Event
		require.NoError(t, json.Unmarshal(eventAt(i+1, members), &event))
		j.Fold(event, eventAt(i+1, members))
	}
	return j
}

func eventAt(sequence int, members string) []byte {
	return fmt.Appendf(nil, `{"sequence":%d,"id":"e%[1]d",%s}`, sequence, members)
}

func broken(j *Journal) []model.Guarantee {
	var v Verdict
	v.Run(j, agreeing(j))
	return v.Broken()
}

const (
	closing = `"type":"ticket.closed","redacted":false,"actor":"c1-a0key","reason":"c1-t0text","on_behalf_of":"c1-a1","before":{"ticket":{"subject":"Old","status":"open"}},` +
		`"ticket":{"id":"c1-t0","status":"closed","version":2,"subject":"New","attributes":{"a":1},"last_assignee_id":"c1-a0","steps":[{"assignees":["c1-a0","c1-a1"]}]},` +
		`"assignee":{"id":"c1-a0","name":"owner-1-mark c1-a0name","status":"removed","update_id":3}`
	ticketErased = `"type":"ticket.erased","ticket":{"id":"c1-t0","status":"closed","version":3,"subject":null,"attributes":{},"last_assignee_id":"c1-a0","steps":[{"assignees":["c1-a0","c1-a1"]}]}`
	leaverErased = `"type":"assignee.erased","assignee":{"id":"erased-1","status":"removed","update_id":4}`
)

func TestAnEventMayChangeOnlyByItsRedaction(t *testing.T) {
	rename := []string{`"c1-a0"`, `"erased-1"`, `"c1-a0key"`, `"erased-1"`, `"owner-1-mark c1-a0name"`, `null`}
	blank := []string{`"c1-t0text"`, `null`, `"on_behalf_of":"c1-a1"`, `"on_behalf_of":null`, `"New"`, `null`, `{"a":1}`, `{}`, `"subject":"Old",`, ``}
	const mark, marked = `"redacted":false`, `"redacted":true`
	ofAnother := strings.ReplaceAll(closing, `"id":"c1-t0"`, `"id":"c1-t1"`)
	for name, c := range map[string]struct {
		first  string
		edits  []string
		passes bool
	}{
		"no change":                  {closing, nil, true},
		"the ticket's text gone":     {closing, append(blank, mark, marked), true},
		"the leaver renamed":         {ofAnother, append(rename, mark, marked), true},
		"a review's text gone":       {strings.ReplaceAll(closing, `"id":"c1-t0"`, `"id":"r","review_of":"c1-t0"`), append(blank, mark, marked), true},
		"a redaction not marked":     {closing, blank, false},
		"a mark with no erasure":     {ofAnother, []string{mark, marked}, false},
		"another ticket's text gone": {ofAnother, append(append(blank, rename...), mark, marked), false},
		"a colleague renamed":        {closing, []string{`"c1-a1"`, `"erased-1"`, mark, marked}, false},
		"a step's member lost":       {closing, []string{`,"c1-a1"]`, `]`, mark, marked}, false},
		"another subject":            {closing, []string{`"New"`, `"Newer"`, mark, marked}, false},
		"another revision":           {closing, []string{`"update_id":3`, `"update_id":4`, mark, marked}, false},
		"more of before gone":        {closing, []string{`,"status":"open"`, ``, mark, marked}, false},
	} {
		j := journalOf(t, c.first)
		j.Reread(eventAt(1, strings.NewReplacer(c.edits...).Replace(c.first)))
		assert.Equal(t, c.passes, broken(j) == nil, "%s: %v", name, j.durable.Examples)
	}
	j := journalOf(t, closing)
	j.Reread(eventAt(2, closing))
	assert.Equal(t, []model.Guarantee{model.Durable}, broken(j), "an event that was never read")
}

func TestAnErasuresOwnEventChangesNothingElse(t *testing.T) {
	j := journalOf(t, closing, ticketErased, leaverErased)
	assert.Empty(t, broken(j))
	assert.NotContains(t, fmt.Sprint(j.Contents()), "c1-a0")
	assert.Empty(t, broken(journalOf(t, closing, strings.ReplaceAll(ticketErased, "c1-a0", "erased-1"), leaverErased)), "rewritten before it was read")
	for name, edit := range map[string][]string{
		"a subject left":         {`"subject":null`, `"subject":"New"`},
		"a version skipped":      {`"version":3`, `"version":4`},
		"a last assignee lost":   {`null,"attributes":{},"last_assignee_id":"c1-a0"`, `null`},
		"a ticket not asked for": {`c1-t0`, `c1-t1`},
		"a name left":            {`"update_id":4`, `"update_id":4,"name":"Ana"`},
		"an update_id restarted": {`"update_id":4`, `"update_id":0`},
		"someone not asked for":  {`c1-a0`, `c1-a2`},
	} {
		doctor := strings.NewReplacer(edit...).Replace
		assert.Equal(t, []model.Guarantee{model.OrderedLog}, broken(journalOf(t, doctor(closing), doctor(ticketErased), doctor(leaverErased))), name)
	}
}

func TestDoctoredPruningsAreCaught(t *testing.T) {
	ticket := func(id, status, reviewOf string) string {
		return fmt.Sprintf(`"ticket":{"id":%q,"status":%q,"review_of":%q}`, id, status, reviewOf)
	}
	for name, c := range map[string]struct {
		doctor func(*Pruning)
		broken []model.Guarantee
	}{
		"honest":                        {func(*Pruning) {}, nil},
		"a floor beyond what was asked": {func(p *Pruning) { p.Through = 2 }, []model.Guarantee{model.OrderedLog}},
		"an event lost above the floor": {func(p *Pruning) { p.First++ }, []model.Guarantee{model.OrderedLog}},
		"an event left below the floor": {func(p *Pruning) { p.First-- }, []model.Guarantee{model.OrderedLog}},
		"an old ticket kept":            {func(p *Pruning) { p.Closed = append(p.Closed, "old") }, []model.Guarantee{model.OrderedLog}},
		"a ticket without its review":   {func(p *Pruning) { p.Closed = p.Closed[1:] }, []model.Guarantee{model.Durable}},
		"a ticket above the floor gone": {func(p *Pruning) { p.Closed = p.Closed[:2] }, []model.Guarantee{model.Durable}},
	} {
		j := journalOf(t, ticket("old", "closed", ""), ticket("parked", "parked", ""), ticket("reviewed", "closed", ""),
			ticket("review", "closed", "reviewed"), ticket("new", "closed", ""))
		p := Pruning{Through: 5, Floor: 3, First: 4, Closed: []string{"reviewed", "review", "new"}}
		c.doctor(&p)
		assert.Equal(t, []string{"old"}, j.Pruned(p), name)
		assert.Equal(t, c.broken, broken(j), name)
		assert.Equal(t, map[client.TicketStatus]int64{"closed": 3, "parked": 1}, j.Contents().Tickets, name)
		assert.EqualValues(t, 2, j.digest().Events, name)
	}
}

func TestDoctoredReplaysAreCaught(t *testing.T) {
	was := honest().assign.Attempts[1]
	for name, doctor := range map[string]func(*Attempt){
		"applied again":  func(a *Attempt) { a.Replayed = false },
		"another token":  func(a *Attempt) { a.Sequence++ },
		"another status": func(a *Attempt) { a.Status++ },
		"another body":   func(a *Attempt) { a.Digest++ },
	} {
		var v Verdict
		is := was
		v.Replayed(was, is, true)
		require.Empty(t, v.Broken())
		doctor(&is)
		v.Replayed(was, is, true)
		assert.Equal(t, []model.Guarantee{model.OneOutcome}, v.Broken(), name)
	}
}
