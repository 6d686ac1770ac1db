package erasure

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// A way is how commands are sent.
type way string

const (
	plainly      way = "plainly"
	encodedActor way = "encoded"
	inABatch     way = "batch"
	atomically   way = "atomic"
	asAgent      way = "agent"
)

// teller sends the commands of one story.
type teller struct {
	*world
	way way
	// text owns what is written on the story's tickets.
	text owner
	// secret is the key of asAgent.
	secret string
}

// request is as it was sent, and can be sent again.
type request struct {
	method, path, body string
	headers            []client.Header
	// key finds its outcome.
	key    string
	status int
}

var placeholder = regexp.MustCompile(`\$[a-z]+`)

// fill puts a new mark in the place of each $text, $large and $name, and the two assignees' ids in theirs.
func (s teller) fill(body string) string {
	return placeholder.ReplaceAllStringFunc(body, func(name string) string {
		switch name {
		case "$text":
			return asJSON(s.mark(s.text))
		case "$large": // Attributes of this size have a table of their own.
			return asJSON(s.mark(s.text) + strings.Repeat(" and so on", 80))
		case "$name":
			return asJSON(s.mark(ofPerson))
		}
		return asJSON(map[string]string{"$person": person, "$colleague": colleague}[name])
	})
}

// do sends a command that must succeed.
func (s teller) do(route, id, body string) client.Result {
	s.t.Helper()
	outcome := s.send(route, id, body)
	require.Less(s.t, outcome.Status, 300, "%s %s (%s) answered %s", route, id, s.way, outcome.Body)
	return rig.Must(outcome.Result())
}

// refused sends a command whose refusal is stored.
func (s teller) refused(route, id, body string) {
	s.t.Helper()
	outcome := s.send(route, id, body)
	require.Contains(s.t, []int{404, 409}, outcome.Status, "%s %s (%s) answered %s", route, id, s.way, outcome.Body)
}

// send adds a reason, an actor and an idempotency key wherever the spec has room for them.
func (s teller) send(route, id, body string) client.Outcome {
	s.t.Helper()
	fields := fromJSON[map[string]json.RawMessage]([]byte(s.fill(cmp.Or(body, "{}"))))
	if in := (input{route, "reason"}); slices.Contains(inputsOf(route), in.field) {
		fields[in.field] = []byte(asJSON(s.mark(map[fate]owner{erased: s.text, kept: ofBystander}[in.fate()])))
	}
	method, path, _ := strings.Cut(route, " ")
	command := client.NewCommand(method, strings.Replace(path, "{id}", url.PathEscape(id), 1), fields)
	s.notePlanted(route, "", command.Body)
	s.notePlanted(route, "id", []byte(asJSON(id)))

	batchable := regexp.MustCompile(`^/v1/(assignees|tickets|queues)`).MatchString(path) && !strings.HasSuffix(path, "/heartbeat") &&
		(s.way != atomically || !strings.HasSuffix(path, "/next"))
	if !batchable || s.way != inABatch && s.way != atomically {
		raw := s.exchange(route, route, request{method: method, path: command.Path, body: string(command.Body)})
		return client.Outcome{Status: raw.HTTPStatus, Body: raw.Body}
	}
	// The second command changes nothing, but puts a bystander's text in the same answer.
	batch := client.Batch{Atomic: s.way == atomically, Commands: []client.Command{command, client.NewCommand("PATCH", client.TicketPath(waiting), struct{}{})}}
	if !batch.Atomic {
		batch.Commands[0].IdempotencyKey = s.mark(ofTicket)
	}
	s.notePlanted("POST /v1/batch", "", []byte(asJSON(batch)))
	raw := s.exchange("POST /v1/batch", route, request{method: "POST", path: "/v1/batch", body: asJSON(batch), key: batch.Commands[0].IdempotencyKey})
	if raw.HTTPStatus != 200 {
		return client.Outcome{Status: raw.HTTPStatus, Body: raw.Body}
	}
	return fromJSON[client.BatchResult](raw.Body).Results[0]
}

// exchange sends a request by one route, to do the work of another.
func (s teller) exchange(route, work string, r request) client.Raw {
	takes, node := inputsOf(route), s.nextNode()
	if r.key == "" && slices.Contains(takes, keyHeader) {
		r.key = s.mark(ofTicket)
		r.headers = append(r.headers, client.IdempotencyKey(r.key))
		s.notePlanted(route, keyHeader, []byte(asJSON(r.key)))
	}
	if s.way == asAgent {
		return rig.Must(node.WithKey(s.secret).Do(s.t.Context(), r.method, r.path, []byte(r.body), r.headers...))
	}
	if slices.Contains(takes, actorHeader) {
		actor := person
		if s.text == ofTicket && onlyChangesTickets(work) {
			actor = s.mark(ofTicket)
		}
		header := client.Actor(actor)
		if s.way == encodedActor {
			header = client.Header{Name: "X-Actor-Encoded", Value: "UTF-8''" + url.PathEscape(actor)}
		}
		r.headers = append(r.headers, header)
		s.notePlanted(route, actorHeader, []byte(asJSON(actor)))
	}
	raw := rig.Must(node.Do(s.t.Context(), r.method, r.path, []byte(r.body), r.headers...))
	if r.status = raw.HTTPStatus; r.key != "" {
		s.retries = append(s.retries, r)
	}
	return raw
}

// importRow imports an export's header and one row. Each cell is JSON, and a string stands for its text.
func (s teller) importRow(kind, cells string) {
	s.t.Helper()
	given := fromJSON[map[string]json.RawMessage]([]byte(s.fill(cells)))
	header := rig.Must(csv.NewReader(bytes.NewReader(bytes.TrimPrefix(s.get(s.Client, "/v1/export/"+kind), []byte("\ufeff")))).Read())
	row := make([]string, len(header))
	for i, column := range header {
		if row[i] = string(given[column]); strings.HasPrefix(row[i], `"`) {
			row[i] = fromJSON[string](given[column])
		}
	}
	var file strings.Builder
	require.NoError(s.t, csv.NewWriter(&file).WriteAll([][]string{header, row}))
	path := "/v1/import/" + kind
	s.notePlanted("POST "+path, csvBody, []byte(asJSON(file.String())))
	raw := s.exchange("POST "+path, path, request{method: "POST", path: path, body: file.String()})
	require.Equal(s.t, 200, raw.HTTPStatus, "%s", raw.Body)
}
