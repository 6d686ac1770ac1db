// Package workspaces tests many desks in one deployment: their routes, keys and
// deletion, that none sees or holds up another, and how they sleep and share nodes.
package workspaces

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func allowLoopback(config *app.Config) { config.WebhookAllow = "127.0.0.1" }
func sleepSoon(config *app.Config)     { config.IdleAfter = 300 * time.Millisecond }
func neverSleep(config *app.Config)    { config.IdleAfter = time.Hour }

// space is a workspace, and a client that acts on it.
type space struct {
	*client.Client
	t  *testing.T
	db *sql.DB
	id string
	// number is what its rows and its Redis keys carry.
	number int
}

// home is the default workspace, by the deployment's key.
func home(t *testing.T, d *rig.Desk) space { return space{d.Client, t, d.DB, "default", 0} }

// add makes a workspace, and returns it by the deployment's key.
func (s space) add(id string) space {
	s.t.Helper()
	rig.Must(s.CreateWorkspace(s.t.Context(), client.Workspace{ID: id}))
	s.Client, s.id = s.In(id), id
	s.number = value[int](s, `SELECT id FROM allot_workspaces WHERE slug = $1`, id)
	return s
}

// as is the workspace by a new key of its own, which names no workspace.
func (s space) as(role string) space {
	s.t.Helper()
	s.Client = s.WithKey(rig.Must(s.CreateKey(s.t.Context(), client.Key{Name: "own-" + role, Role: role})).Secret).In("")
	return s
}

// on is the workspace through another node, by the deployment's key.
func (s space) on(node *client.Client) space {
	s.Client = node.In(s.id)
	return s
}

func value[T any](s space, query string, args ...any) (found T) {
	s.t.Helper()
	require.NoError(s.t, s.db.QueryRowContext(s.t.Context(), query, args...).Scan(&found))
	return found
}

// expect sends a request such as "GET /v1/me", and returns the body of its answer.
func (s space) expect(status int, request, body string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	raw := rig.Must(s.Do(s.t.Context(), method, path, []byte(body)))
	require.Equal(s.t, status, raw.HTTPStatus, "%s answered %s", request, raw.Body)
	return string(raw.Body)
}

// list reads every page of a list, two items at a time.
func list[T any](s space, path string) (items []T) {
	s.t.Helper()
	for cursor := ""; ; {
		var page client.Page[T]
		require.NoError(s.t, json.Unmarshal([]byte(s.expect(http.StatusOK, "GET "+path+"?limit=2&cursor="+cursor, "")), &page))
		if items, cursor = append(items, page.Items...), page.NextCursor; cursor == "" {
			return items
		}
	}
}

func ids(s space, path string) (found []string) {
	s.t.Helper()
	for _, item := range list[struct{ ID string }](s, path) {
		found = append(found, item.ID)
	}
	return found
}

func (s space) refusal() client.Code {
	_, err := s.Stats(s.t.Context(), client.Strong)
	return client.CodeOf(err)
}

func (s space) create(ticket client.NewTicket) client.Result {
	s.t.Helper()
	result, err := s.CreateTicket(s.t.Context(), ticket)
	require.NoError(s.t, err)
	return result
}

// staff gives the workspace the queue "support", with one member who has room for all.
func (s space) staff() space {
	rig.Must(s.CreateQueue(s.t.Context(), client.NewQueue{ID: "support"}))
	rig.Must(s.CreateAssignee(s.t.Context(), client.NewAssignee{ID: "ana", Capacity: new(10_000), Queues: []string{"support"}}))
	return s
}

// route adds a ticket to a staffed workspace, and waits until the router has assigned it.
func (s space) route() (id string) {
	s.t.Helper()
	id = s.create(client.NewTicket{QueueID: "support"}).Ticket.ID
	rig.Await(s.t, "a ticket of "+s.id+" to be routed", func() bool {
		return rig.Must(s.Ticket(s.t.Context(), id, client.Strong)).Ticket.Status == client.Assigned
	})
	return id
}

// settle waits until the workspace answers from a read model that holds its whole log.
func (s space) settle() {
	s.t.Helper()
	head := rig.Must(s.Head(s.t.Context()))
	rig.Await(s.t, "the read model of "+s.id, func() bool {
		p := rig.Must(s.Stats(s.t.Context(), client.Freshness{})).Projection
		return p.Source == client.FromReadModel && p.Sequence >= head
	})
	(&rig.Node{Client: s.Client}).AwaitReports(s.t)
}

func (s space) requireSound() {
	s.t.Helper()
	s.settle()
	require.Empty(s.t, rig.Must(s.Verify(s.t.Context())).Violations)
	require.Zero(s.t, rig.Must(s.Reconcile(s.t.Context())).Diverged)
}

func (s space) awaitJob(id string) (job client.AdminJob) {
	s.t.Helper()
	rig.Await(s.t, "the job to finish", func() bool {
		job = rig.Must(s.AdminJob(s.t.Context(), id)).Job
		return job.State != "running"
	})
	require.Equal(s.t, "done", job.State)
	return job
}

// holdRows locks the workspace's rows of a table until release is called. The session
// is busy throughout, as a node would end one that sat idle on a log's lock.
func (s space) holdRows(table string) (release func()) {
	s.t.Helper()
	ctx := s.t.Context()
	gate, tx := rig.Must(s.db.BeginTx(ctx, nil)), rig.Must(s.db.BeginTx(ctx, nil))
	wait := fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d)`, s.number)
	rig.Must(gate.ExecContext(ctx, wait))
	rig.Must(tx.ExecContext(ctx, `SELECT FROM `+table+` WHERE workspace_id = $1 FOR UPDATE`, s.number))
	var holding sync.WaitGroup
	holding.Go(func() {
		_, _ = tx.ExecContext(ctx, wait)
		_ = tx.Rollback()
	})
	release = func() {
		_ = gate.Rollback()
		holding.Wait()
	}
	s.t.Cleanup(release)
	return release
}

// tables names every table that has rows of workspaces, by the catalog, so that a new one is covered too.
func (s space) tables() []string {
	return strings.Fields(value[string](s, `
		SELECT string_agg(relname, ' ') FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid WHERE relkind IN ('r', 'p') AND attname = 'workspace_id'`))
}

// rows has the workspace's rows as text, for each table in which it has any.
func (s space) rows() map[string]string {
	found := map[string]string{}
	for _, table := range s.tables() {
		if text := value[sql.NullString](s, `SELECT string_agg(r::text, E'\n' ORDER BY r::text) FROM `+table+` r WHERE workspace_id = $1`, s.number); text.Valid {
			found[table] = text.String
		}
	}
	return found
}

// plantLetter gives the workspace an open dead letter of a subscription.
func (s space) plantLetter(id int, subscription, reason string) {
	rig.Must(s.db.ExecContext(s.t.Context(), `
		INSERT INTO allot_dead_letters (workspace_id, id, subscription_id, sequence, event_id, event_type, reason, first_failed_at, last_failed_at, attempts, payload_hash, state)
		SELECT $1, $2, $3, sequence, id, type, $4, now(), now(), 1, '', 'open' FROM allot_events WHERE workspace_id = $1 AND sequence = 1`, s.number, id, subscription, reason))
}

// keysPattern matches every Redis key of the workspace.
func (s space) keysPattern() string { return fmt.Sprintf("allot:{*:%d}*", s.number) }

// receiver is a subscriber on loopback that takes every event.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	events []client.Event
}

func listen(t *testing.T) *receiver {
	r := new(receiver)
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var event client.Event
		if json.NewDecoder(request.Body).Decode(&event) == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.events = append(r.events, event)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) got() []client.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

func (r *receiver) await(t *testing.T, what client.EventType, ticketID string) {
	t.Helper()
	rig.Await(t, fmt.Sprintf("the webhook %s of %s", what, ticketID), func() bool {
		return slices.ContainsFunc(r.got(), func(e client.Event) bool { return e.Type == what && e.Ticket.ID == ticketID })
	})
}

func (s space) subscribe(id, url string) {
	rig.Must(s.Subscribe(s.t.Context(), client.NewSubscription{ID: id, URL: url}))
}
