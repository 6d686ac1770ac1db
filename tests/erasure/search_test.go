package erasure

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var markPattern = regexp.MustCompile(`mark_[a-z]+_\d+`)

func ownerOf(mark string) owner { return owner(strings.Split(mark, "_")[1]) }

func doomedMarks(text string) []string {
	return slices.DeleteFunc(markPattern.FindAllString(text, -1), func(mark string) bool { return ownerOf(mark) == ofBystander })
}

// sightings has, for each mark, the places that hold it and an excerpt of each.
type sightings map[string]map[string]string

func (s sightings) scan(place, text string) {
	const margin = 100
	for _, at := range markPattern.FindAllStringIndex(text, -1) {
		mark := text[at[0]:at[1]]
		if s[mark] == nil {
			s[mark] = map[string]string{}
		}
		s[mark][place] = text[max(0, at[0]-margin):min(len(text), at[1]+margin)]
	}
}

// of lists an owner's sightings, each as "PLACE has MARK".
func (s sightings) of(owner owner) (list []string) {
	for mark, places := range s {
		for place := range places {
			if ownerOf(mark) == owner {
				list = append(list, place+" has "+mark)
			}
		}
	}
	slices.Sort(list)
	return list
}

// places lists where any of an owner's marks is.
func (s sightings) places(owner owner) (list []string) {
	for _, sighting := range s.of(owner) {
		place, _, _ := strings.Cut(sighting, " has ")
		list = append(list, place)
	}
	return slices.Compact(list)
}

// leaks has an excerpt for each place that holds a mark of the owners.
func (s sightings) leaks(owners ...owner) string {
	excerpts := map[string]string{}
	for mark, places := range s {
		if slices.Contains(owners, ownerOf(mark)) {
			maps.Copy(excerpts, places)
		}
	}
	var out strings.Builder
	for _, place := range slices.Sorted(maps.Keys(excerpts)) {
		fmt.Fprintf(&out, "%s: …%s…\n", place, excerpts[place])
	}
	return out.String()
}

func (w *world) requireGone(found sightings, owners ...owner) {
	w.t.Helper()
	if leaks := found.leaks(owners...); leaks != "" {
		w.t.Fatalf("what was erased is still in:\n%s", leaks)
	}
}

// requireForgotten searches for what the erasures should have removed.
func (w *world) requireForgotten() {
	w.t.Helper()
	found := w.search()
	w.requireGone(found, ofTicket, ofPerson)
	require.NotEmpty(w.t, found.of(ofBystander))
}

// search begins with the nodes' caches, which have had the least time to catch up.
func (w *world) search() sightings {
	w.t.Helper()
	found := w.searchAnswers()
	w.searchPostgres(found)
	w.searchRedis(found)
	return found
}

func (w *world) searchPostgres(found sightings) sightings {
	for table, rows := range rig.DumpPostgres(w.t, w.db, w.strangers...) {
		found.scan(table, rows)
	}
	return found
}

func (w *world) searchRedis(found sightings) sightings {
	for key, text := range rig.DumpRedis(w.t, w.redis) {
		if !slices.ContainsFunc(w.strangers, func(number int) bool { return strings.Contains(key, fmt.Sprintf(":%d}:", number)) }) {
			found.scan("Redis", text)
		}
	}
	return found
}

// searchAnswers asks every query of the spec, and sends each command again. What a node answers from its own memory is asked of each.
func (w *world) searchAnswers() sightings {
	w.t.Helper()
	found := sightings{}
	for _, node := range w.nodes {
		found.scan("GET /v1/events", asJSON(w.log(node)))
		found.scan("GET /v1/events/stream", w.stream(node))
		found.scan("GET /v1/tickets", string(w.get(node, "/v1/tickets?status=open&order=routing&limit=1000")))
	}
	w.query(found)
	for _, r := range w.retries {
		raw := rig.Must(w.nextNode().Do(w.t.Context(), r.method, r.path, []byte(r.body), r.headers...))
		require.Equal(w.t, r.status, raw.HTTPStatus, "%s %s, sent again, answered %s", r.method, r.path, raw.Body)
		found.scan("a retry", string(raw.Body))
	}
	return found
}

// query takes the ids for a route from the list that its path begins with, which sorts before it.
func (w *world) query(found sightings) {
	w.t.Helper()
	ids := map[string][]string{}
	for _, r := range w.retries {
		ids["/v1/commands"] = append(ids["/v1/commands"], r.key)
	}
	for _, path := range slices.Sorted(maps.Keys(spec().Paths.Map())) {
		if spec().Paths.Value(path).Get == nil || path == "/v1/events/stream" {
			continue
		}
		paths, choices := []string{path}, variants(path)
		if list, rest, ok := strings.Cut(path, "/{"); ok {
			require.Contains(w.t, ids, list, "nothing says which ids %s takes", path)
			_, rest, _ = strings.Cut(rest, "}")
			paths, choices = nil, slices.DeleteFunc(choices, func(query string) bool { return strings.Contains(query, "on_lag") })
			if !w.thorough {
				continue
			}
			for _, id := range slices.Compact(slices.Sorted(slices.Values(ids[list]))) {
				paths = append(paths, list+"/"+url.PathEscape(id)+rest)
			}
		}
		for _, filled := range paths {
			for i, query := range choices {
				raw := rig.Must(w.nextNode().Do(w.t.Context(), "GET", filled+query, nil))
				// Some values are refused alone, and a stale list may name what is gone.
				require.True(w.t, raw.HTTPStatus < 300 || raw.HTTPStatus == 404 && filled != path || raw.HTTPStatus == 400 && i > 0, "%s answered %s", filled+query, raw.Body)
				found.scan("GET "+path, string(raw.Body))
				var page client.Page[struct{ ID client.DeadLetterID }]
				if json.Unmarshal(raw.Body, &page) == nil {
					ids[path] = append(ids[path], make([]string, 0)...)
					for _, item := range page.Items {
						if !strings.HasPrefix(string(item.ID), crowdPrefix) {
							ids[path] = append(ids[path], string(item.ID))
						}
					}
				}
			}
		}
	}
}

// variants has a query string with no choice made, and one for each value of each parameter that has a list of them.
func variants(path string) []string {
	start, choices := "?", []string{""}
	for _, parameter := range spec().Paths.Value(path).Get.Parameters {
		schema := parameter.Value.Schema.Value
		for _, value := range schema.Enum {
			if value != schema.Default && value != "not_ready" {
				choices = append(choices, fmt.Sprint(parameter.Value.Name, "=", value))
			}
		}
		if parameter.Value.Name == "limit" {
			start = "?limit=1000&"
		}
	}
	for i, choice := range choices {
		choices[i] = start + choice
	}
	return choices
}

// log reads every event as it is served.
func (w *world) log(node *client.Client) (events []json.RawMessage) {
	w.t.Helper()
	for after, head := int64(0), int64(0); after == 0 || after < head; {
		page := fromJSON[struct {
			Items     []json.RawMessage
			NextAfter int64 `json:"next_after"`
			Head      int64
		}](w.get(node, fmt.Sprint("/v1/events?limit=1000&after=", after)))
		events, after, head = append(events, page.Items...), page.NextAfter, cmp.Or(head, page.Head)
	}
	return events
}

// stream reads the server-sent events from the start to the head.
func (w *world) stream(node *client.Client) string {
	request := rig.Must(http.NewRequestWithContext(w.t.Context(), "GET", node.URL()+"/v1/events/stream?after=0", nil))
	request.Header = node.Credentials()
	request.Close = true
	last := fmt.Sprintf(`{"sequence":%d,`, rig.Must(node.Head(w.t.Context())))
	response, err := (&http.Client{Timeout: rig.Patience}).Do(request)
	require.NoError(w.t, err)
	defer func() { _ = response.Body.Close() }()
	var all strings.Builder
	for lines, line := bufio.NewReader(response.Body), ""; !strings.Contains(line, last); all.WriteString(line) {
		line, err = lines.ReadString('\n')
		require.NoError(w.t, err, line)
	}
	return all.String()
}
