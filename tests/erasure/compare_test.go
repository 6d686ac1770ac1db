package erasure

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// leaves has a document's values by their paths. One that is null or empty counts as absent.
type leaves map[string]string

func leavesOf(document json.RawMessage) leaves {
	all := leaves{}
	all.add("", document)
	return all
}

func (l leaves) add(path string, value json.RawMessage) {
	switch value[0] {
	case '{':
		for name, member := range fromJSON[map[string]json.RawMessage](value) {
			l.add(path+"."+name, member)
		}
	case '[':
		for i, item := range fromJSON[[]json.RawMessage](value) {
			l.add(fmt.Sprint(path, ".", i), item)
		}
	case '"':
		l[path] = fromJSON[string](value)
	case 'n':
	default:
		l[path] = string(value)
	}
}

// A rewrite gives a value as an erasure must leave it. "" is absent.
type rewrite func(event leaves, path, value string) string

func withoutText(_ leaves, _, value string) string {
	if strings.HasPrefix(value, "mark_"+string(ofTicket)) {
		return ""
	}
	return value
}

func withoutPerson(newID string) rewrite {
	return func(_ leaves, path, value string) string {
		switch {
		case !strings.HasPrefix(value, "mark_"+string(ofPerson)):
			return value
		case strings.HasSuffix(path, ".name"):
			return ""
		}
		return newID
	}
}

// state is what an erasure must change in no other way than it says.
type state struct {
	log   []json.RawMessage
	stats client.Stats
	loads map[string]int
}

func (w *world) state() state {
	s := state{w.log(w.Client), rig.Must(w.Stats(w.t.Context(), client.Strong)), map[string]int{}}
	for _, assignee := range rig.Must(w.Assignees(w.t.Context(), client.AssigneeFilter{}, client.Paging{}, client.Strong)).Items {
		if assignee.Status != client.Removed {
			s.loads[assignee.ID] = assignee.Load
		}
	}
	return s
}

// requireOnly fails unless the old events differ in nothing but the rewrite, and all new ones are of one type. It returns those.
func (w *world) requireOnly(before state, change rewrite, added client.EventType) (events []client.Event) {
	w.t.Helper()
	after := w.state()
	for i, old := range before.log {
		was, is, want := leavesOf(old), leavesOf(after.log[i]), leaves{}
		for path, value := range was {
			if value = change(was, path, value); value != "" {
				want[path] = value
			}
		}
		if !maps.Equal(was, want) {
			want[".redacted"] = "true"
		}
		require.Equal(w.t, want, is, "event %s", was[".sequence"])
	}
	for _, text := range after.log[len(before.log):] {
		event := fromJSON[client.Event](text)
		require.Equal(w.t, added, event.Type)
		events = append(events, event)
	}
	counts := maps.Clone(before.stats.Events)
	counts[added] += int64(len(events))
	require.Equal(w.t, counts, after.stats.Events)
	require.Equal(w.t, before.stats.Tickets, after.stats.Tickets)
	require.Equal(w.t, before.loads, after.loads)
	return events
}

// redacted counts the events that have been rewritten.
func (w *world) redacted() int64 {
	return int64(len(slices.DeleteFunc(w.log(w.Client), func(text json.RawMessage) bool { return !fromJSON[client.Event](text).Redacted })))
}
