package workspaces

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// confidential is in all that the victim has but its ids, which a refusal may repeat.
const confidential = "confidential"

// The ways in which Isolation breaks.
const (
	shown    = "shown"    // An answer has the victim's data.
	revealed = "revealed" // An answer tells one of its ids from one that nobody has.
	admitted = "admitted" // A request that names its workspace isn't refused.
	changed  = "changed"  // Its rows aren't as they were.
)

// victim is a workspace with one of everything, at rest.
type victim struct {
	space
	// ids are those that no example in the spec has.
	ids []string
}

// furnish uses the ids of the spec's examples too, so that an intruder who sends those has the same ones.
func furnish(s space, hook *receiver) victim {
	ctx := s.t.Context()
	for _, id := range [][4]string{{"support", "mia", "W-1", "nights"}, {"their-queue", "their-assignee", "their-ticket", "their-schedule"}} {
		s.expect(201, "POST /v1/schedules", `{"id":"`+id[3]+`","name":"`+confidential+`"}`)
		rig.Must(s.CreateQueue(ctx, client.NewQueue{ID: id[0], Name: confidential}))
		rig.Must(s.CreateAssignee(ctx, client.NewAssignee{ID: id[1], Name: confidential, PresenceTimeoutSeconds: 3600}))
		rig.Must(s.Heartbeat(ctx, id[1]))
		// The intruder's key has this name too, and a name is the scope of idempotency keys.
		rig.Must(s.as("admin").CreateTicket(ctx, client.NewTicket{
			ID: id[2], Subject: confidential, QueueID: id[0], Holder: client.IfRoom(id[1]),
			Attributes: json.RawMessage(`{"text":"` + strings.Repeat(confidential, 100) + `"}`),
		}, client.IdempotencyKey(id[2])))
	}
	// A report shows only ids. The walk doesn't know these, so it can't erase them before it reads.
	rig.Must(s.CreateQueue(ctx, client.NewQueue{ID: confidential}))
	rig.Must(s.CreateAssignee(ctx, client.NewAssignee{ID: confidential}))
	rig.Must(s.CreateTicket(ctx, client.NewTicket{ID: confidential, QueueID: confidential, Holder: client.IfRoom(confidential)}))
	rig.Must(s.UpdateSettings(ctx, client.SettingsPatch{AwayAfterMissedOffers: client.Set(7)}))
	for _, id := range []string{"helpdesk", "their-hook", confidential} {
		s.subscribe(id, hook.URL+"/"+confidential)
	}
	s.plantLetter(41, "their-hook", confidential)
	job := value[string](s, `INSERT INTO allot_jobs (workspace_id, id, of_deployment, kind, target, state)
		VALUES ($1, gen_random_uuid(), false, 'planted', $2, 'done') RETURNING id`, s.number, confidential)
	key := rig.Must(s.CreateKey(ctx, client.Key{Name: confidential})).Key.ID
	s.requireSound()
	rig.Await(s.t, "the first rebuild", func() bool { return rig.Must(s.ReadSide(ctx)).Rebuild.State == client.JobDone })
	return victim{s, []string{"their-queue", "their-assignee", "their-ticket", "their-schedule", "their-hook", "41", job, key, s.id}}
}

// intruder sends a key to every route of the spec, and notes each way in which that reaches a victim.
type intruder struct {
	victim
	secret string
	hook   *receiver
	// found has the requests that broke Isolation, by the way in which they did.
	found map[string][]string
}

type probe struct{ method, path, body, workspace string }

func (i *intruder) send(p probe) (status int) {
	i.t.Helper()
	request := rig.Must(http.NewRequestWithContext(i.t.Context(), p.method, i.URL()+p.path, strings.NewReader(p.body)))
	request.Header.Set("Authorization", "Bearer "+i.secret)
	request.Header.Set("Allot-Workspace", p.workspace)
	response, err := http.DefaultClient.Do(request)
	require.NoError(i.t, err)
	defer func() { _ = response.Body.Close() }()
	var answer string
	if response.Header.Get("Content-Type") != "text/event-stream" {
		answer = string(rig.Must(io.ReadAll(response.Body)))
	} else if !strings.Contains(p.path, "?") {
		// A stream never ends, and its first event shows whose log it follows.
		for lines := bufio.NewScanner(response.Body); !strings.HasPrefix(answer, "data:") && lines.Scan(); {
			answer = lines.Text()
		}
	}
	require.Less(i.t, response.StatusCode, http.StatusInternalServerError, "%v answered %s", p, answer)
	i.note(shown, p, strings.Contains(answer, confidential))
	return response.StatusCode
}

func (i *intruder) note(way string, p probe, broken bool) {
	if broken {
		i.found[way] = append(i.found[way], fmt.Sprint(p))
	}
}

var (
	pathParameter = regexp.MustCompile(`\{\w+\}`)
	// reference matches a field of a body that names another entity.
	reference = regexp.MustCompile(`("\w+_id":|"queues":\[)"[^"]*"`)
	hookURL   = regexp.MustCompile(`"url":"[^"]*"`)
)

// visit tries the route's own example, and then each of the victim's ids wherever the route takes an id.
func (i *intruder) visit(method, path string, operation *openapi2.Operation, absent func() string) {
	body, own, queries := "", "", []string{""}
	if example := operation.Extensions["x-body"]; example != nil {
		body = hookURL.ReplaceAllString(string(rig.Must(json.Marshal(example))), `"url":"`+i.hook.URL+`"`)
	}
	var filters []string
	for _, p := range operation.Parameters {
		switch {
		case p.In == "path":
			own = "W-1"
			if example := p.Extensions["x-example"]; example != nil {
				own = fmt.Sprint(example)
			}
		case p.In == "query" && (strings.HasSuffix(p.Name, "_id") || p.Name == "involving"):
			filters = append(filters, p.Name)
		case p.Name == "consistency":
			queries = append(queries, "consistency=strong")
		}
	}
	for _, query := range queries {
		with := func(id, filter, body string) probe {
			return probe{method, strings.TrimRight(pathParameter.ReplaceAllString(path, url.PathEscape(id))+"?"+filter+query, "?&"), body, ""}
		}
		var places []func(id string) probe
		if own != "" {
			places = append(places, func(id string) probe { return with(id, "", body) })
		}
		if reference.MatchString(body) {
			places = append(places, func(id string) probe { return with(own, "", reference.ReplaceAllString(body, `$1"`+id+`"`)) })
		}
		for _, filter := range filters {
			places = append(places, func(id string) probe { return with(own, filter+"="+id+"&", body) })
		}
		example := with(own, "", body)
		i.send(example)
		for _, place := range places {
			nobodys := i.send(place(absent()))
			for _, id := range i.ids {
				i.note(revealed, place(id), i.send(place(id)) != nobodys)
			}
		}
		if example.workspace = i.id; operation.Security == nil {
			i.note(admitted, example, i.send(example) != http.StatusForbidden)
		}
	}
}

// intrude walks the spec with a key, and returns what it found.
func intrude(v victim, secret string, hook *receiver) map[string][]string {
	var spec openapi2.T
	require.NoError(v.t, json.Unmarshal(rig.Must(os.ReadFile("../../docs/swagger/swagger.json")), &spec))
	require.NotEmpty(v.t, spec.Paths)
	i, before, n := &intruder{v, secret, hook, map[string][]string{}}, v.rows(), 0
	absent := func() string {
		n++
		return fmt.Sprint("nobodys-", n)
	}
	// Creations come first and deletions last, so that the others find the intruder with the same ids as the victim.
	// PUTs come after them all, as they give the intruder every id that it tries.
	for _, method := range []string{http.MethodPost, http.MethodPatch, http.MethodGet, http.MethodDelete, http.MethodPut} {
		for _, withID := range []bool{false, true} {
			for _, path := range slices.Sorted(maps.Keys(spec.Paths)) {
				if operation := spec.Paths[path].GetOperation(method); operation != nil && withID == pathParameter.MatchString(path) {
					i.visit(method, path, operation, absent)
				}
			}
		}
	}
	after := v.rows()
	for _, table := range v.tables() {
		if before[table] != after[table] {
			i.found[changed] = append(i.found[changed], table)
		}
	}
	return i.found
}

func (s space) adminSecret() string {
	return rig.Must(s.CreateKey(s.t.Context(), client.Key{Name: "own-admin", Role: "admin"})).Secret
}

func TestNoRouteReachesAnotherWorkspace(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{{"theirs", "ours"}, {"default", "ours"}, {"theirs", "default"}} {
		t.Run(c[0]+" from "+c[1], func(t *testing.T) {
			t.Parallel()
			root := home(t, rig.New(t, allowLoopback, neverSleep))
			spaces := map[string]space{"default": root, "theirs": root.add("theirs"), "ours": root.add("ours")}
			theirHook, ourHook := listen(t), listen(t)
			v, ours := furnish(spaces[c[0]], theirHook), spaces[c[1]]
			ours.subscribe("all", ourHook.URL)

			require.Empty(t, intrude(v, ours.adminSecret(), ourHook))
			v.requireSound()
			ours.requireSound()
			require.Empty(t, theirHook.got())
			ourHook.await(t, client.EventTicketCreated, "W-1")
			require.NotContains(t, string(rig.Must(json.Marshal(ourHook.got()))), confidential)
		})
	}
}

func TestTheWalkFindsEachWayInWithAKeyThatHasThem(t *testing.T) {
	t.Parallel()
	hook := listen(t)
	v := furnish(home(t, rig.New(t, allowLoopback, neverSleep)).add("theirs"), hook)
	found := intrude(v, v.adminSecret(), hook)
	require.ElementsMatch(t, []string{shown, revealed, admitted, changed}, slices.Collect(maps.Keys(found)))
	for _, path := range strings.Fields(`/v1/tickets /v1/events/stream /v1/commands/W-1 /v1/subscriptions /v1/admin/keys /v1/admin/jobs /v1/admin/audit /metrics
		/v1/reports/queues /v1/reports/assignees`) {
		require.Contains(t, found[shown], fmt.Sprint(probe{method: http.MethodGet, path: path}))
	}
}

func TestWorkspacesWithTheSameIDsKeepTheirOwnCounts(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t))
	ctx, spaces := t.Context(), []space{root, root.add("two"), root.add("three")}
	for i, s := range spaces {
		rig.Must(s.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Capacity: new(i + 1)}))
	}
	for n := range 4 {
		for i, s := range spaces {
			id := fmt.Sprint("T-", n)
			result, err := s.CreateTicket(ctx, client.NewTicket{ID: id, Subject: s.id, Holder: client.IfRoom("ana")}, client.IdempotencyKey(id))
			if n > i {
				require.Equal(t, client.AtCapacity, client.CodeOf(err))
				continue
			}
			require.NoError(t, err)
			require.EqualValues(t, 2*n+3, result.Sequence)
		}
	}
	for i, s := range spaces {
		s.requireSound()
		for _, fresh := range []client.Freshness{{}, client.Strong} {
			require.EqualValues(t, i+1, rig.Must(s.Stats(ctx, fresh)).Tickets[client.Assigned])
			require.Equal(t, i+1, rig.Must(s.Assignee(ctx, "ana", fresh)).Assignee.Load)
			require.Equal(t, s.id, *rig.Must(s.Ticket(ctx, "T-0", fresh)).Ticket.Subject)
		}
	}
}
