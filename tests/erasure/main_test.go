// Package erasure plants marks in a desk, erases, and searches both stores and every answer for them.
package erasure

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// An owner says which erasure must remove a mark.
type owner string

const (
	ofTicket    owner = "text"
	ofPerson    owner = "person"
	ofBystander owner = "kept"
)

const (
	// person is the assignee who is erased. Their id needs escaping in JSON, a URL, CSV, LIKE and a pattern of Redis.
	person    = `mark_person_0 "Zoë"/\<&>%*[,'`
	colleague = "colleague"
	// waiting is a bystander's ticket that is never closed, so the router's board has it.
	waiting = "waiting"
	// crowdPrefix starts the ids of tickets that are there for their number.
	crowdPrefix = "x-"
)

// world is a workspace with marks in it. Its embedded client is of the first node.
type world struct {
	*client.Client
	t     *testing.T
	nodes []*client.Client
	db    *sql.DB
	redis *redis.Client
	// strangers are the numbers of workspaces that a search leaves out.
	strangers []int

	// thorough has a search also ask for each entity and outcome alone, which lists and retries have shown already.
	thorough bool

	marks, turns int
	// doomed are the tickets to erase.
	doomed []string
	// retries are the requests that had an idempotency key.
	retries []request
	// planted has the marks that were sent in each input of each route.
	planted map[input][]string
}

func allowLoopback(config *app.Config) { config.WebhookAllow = "127.0.0.1" }

// newWorld is a deployment of two nodes, with no marks yet.
func newWorld(t *testing.T, configure ...func(*app.Config)) (*world, *rig.Desk) {
	d := rig.New(t, append(configure, allowLoopback)...)
	return worldOn(t, d.DB, d.Redis, d.Client, d.AddNode().Client), d
}

func worldOn(t *testing.T, db *sql.DB, server *redis.Client, nodes ...*client.Client) *world {
	return &world{Client: nodes[0], t: t, nodes: nodes, db: db, redis: server, planted: map[input][]string{}}
}

// nextNode has the nodes take turns.
func (w *world) nextNode() *client.Client {
	w.turns++
	return w.nodes[w.turns%len(w.nodes)]
}

// mark makes a text that is used nowhere else.
func (w *world) mark(of owner) string {
	w.marks++
	return fmt.Sprintf("mark_%s_%d", of, w.marks)
}

func asJSON[T any](value T) string { return string(rig.Must(json.Marshal(value))) }

func fromJSON[T any](text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		panic(fmt.Errorf("%w: %s", err, text))
	}
	return value
}

func scalar[T any](w *world, query string, args ...any) (found T) {
	w.t.Helper()
	require.NoError(w.t, w.db.QueryRowContext(w.t.Context(), query, args...).Scan(&found))
	return found
}

// get returns the body of an answer that must be 200.
func (w *world) get(node *client.Client, path string) []byte {
	w.t.Helper()
	raw := rig.Must(node.Do(w.t.Context(), "GET", path, nil))
	require.Equal(w.t, 200, raw.HTTPStatus, "%s answered %s", path, raw.Body)
	return raw.Body
}

func (w *world) started(view client.AdminJobView, err error) client.AdminJob {
	w.t.Helper()
	require.NoError(w.t, err)
	require.Equal(w.t, 202, view.HTTPStatus)
	return view.Job
}

// startErasing asks for every doomed ticket and then the person to be erased.
func (w *world) startErasing() (jobs []client.AdminJob) {
	w.t.Helper()
	for _, id := range w.doomed {
		jobs = append(jobs, w.started(w.EraseTicket(w.t.Context(), id)))
	}
	return append(jobs, w.started(w.EraseAssignee(w.t.Context(), person)))
}

func (w *world) await(jobs ...client.AdminJob) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), rig.Patience)
	defer cancel()
	for _, job := range jobs {
		if _, err := w.AwaitJob(ctx, job.ID); err != nil {
			w.t.Fatalf("%v: %s", err, w.get(w.Client, "/v1/admin/jobs/"+job.ID))
		}
	}
}

// erase returns the person's new id.
func (w *world) erase() string {
	w.t.Helper()
	jobs := w.startErasing()
	w.await(jobs...)
	return jobs[len(jobs)-1].Target
}

// settle waits until each node answers from a read model that holds the whole log.
func (w *world) settle() {
	w.t.Helper()
	head := rig.Must(w.Head(w.t.Context()))
	for _, node := range w.nodes {
		rig.Await(w.t, "the read model to reach the head", func() bool {
			p := rig.Must(node.Stats(w.t.Context(), client.Freshness{})).Projection
			return p.Source == client.FromReadModel && p.Sequence >= head
		})
	}
}

func (w *world) requireVerified() {
	w.t.Helper()
	require.Equal(w.t, "[]", asJSON(rig.Must(w.Verify(w.t.Context())).Violations))
}

func (w *world) requireSound() {
	w.t.Helper()
	w.settle()
	w.requireVerified()
	require.Zero(w.t, rig.Must(w.Reconcile(w.t.Context())).Diverged)
}

// holdJobs keeps any node from working on a job, until the function that it returns is called.
func holdJobs(w *world, d *rig.Desk) (free func()) {
	free = d.WithholdLeases()
	for _, node := range w.nodes {
		rig.Await(w.t, "the lease to be given up", func() bool {
			return (&rig.Node{Client: node}).Sample(w.t, `allot_lease_held{role="replicator"}`) == 0
		})
	}
	return free
}
