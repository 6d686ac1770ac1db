// Package importing tests imports and exports, over HTTP and from the command line.
package importing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type remark struct {
	Line           int
	Column, Detail string
}

type report struct {
	Rows, Created, Updated, Unchanged int
	Columns                           map[string]string
	Ignored                           []string `json:"ignored_columns"`
	Errors, Warnings                  []remark
}

func (r report) counts() [4]int { return [4]int{r.Rows, r.Created, r.Updated, r.Unchanged} }

// space is one workspace.
type space struct {
	*client.Client
	t  *testing.T
	id string
}

func start(t *testing.T) (*rig.Desk, space) {
	t.Parallel()
	d := rig.New(t)
	return d, space{d.Client, t, "default"}
}

var spaces atomic.Int64

// another makes an empty workspace on the same node.
func (s space) another() space {
	id := fmt.Sprint("w", spaces.Add(1))
	rig.Must(s.CreateWorkspace(s.t.Context(), client.Workspace{ID: id}))
	return space{s.In(id), s.t, id}
}

func (s space) expect(status int, request, body string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	raw := rig.Must(s.Do(s.t.Context(), method, path, []byte(body)))
	require.Equal(s.t, status, raw.HTTPStatus, "%s %.300q answered %.1000s", request, body, raw.Body)
	return string(raw.Body)
}

// do sends commands, each as "METHOD PATH BODY", that must all succeed. They share a commit, so the router can't come between.
func (s space) do(requests ...string) {
	s.t.Helper()
	batch := client.Batch{Atomic: true}
	for _, request := range requests {
		part := strings.SplitN(request+" ", " ", 3)
		batch.Commands = append(batch.Commands, client.Command{Method: part[0], Path: part[1], Body: []byte(cmp.Or(part[2], "{}"))})
	}
	rig.Must(s.SendBatch(s.t.Context(), batch))
}

// send imports a file. The target is a kind, with any options.
func (s space) send(status int, target, file string) (r report) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.expect(status, "POST /v1/import/"+target, file)), &r))
	return r
}

func (s space) export(kind string) string { return s.expect(200, "GET /v1/export/"+kind, "") }
func (s space) head() int64               { return rig.Must(s.Head(s.t.Context())) }

func items[T any](s space, path string) []T {
	var page struct{ Items []T }
	require.NoError(s.t, json.Unmarshal([]byte(s.expect(200, "GET "+path, "")), &page))
	return page.Items
}

// tickets gives each as one line.
func (s space) tickets() (lines []string) {
	for _, t := range items[client.Ticket](s, "/v1/tickets?consistency=strong&limit=1000") {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s|%s|%s|%s", t.ID, t.Status, t.AssigneeID, t.LastAssigneeID, t.Priority, t.QueueID, t.CreatedAt.Format(time.DateTime)))
	}
	return lines
}

// holders gives "TICKET:HOLDER" for each that is assigned.
func (s space) holders() (lines []string) {
	for _, t := range items[client.Ticket](s, "/v1/tickets?consistency=strong&status=assigned&limit=1000") {
		lines = append(lines, t.ID+":"+t.AssigneeID)
	}
	return lines
}

func (s space) assignee(id string) client.Assignee {
	return items[client.Assignee](s, "/v1/assignees?id="+id)[0]
}

func (s space) requireSound() {
	s.t.Helper()
	require.Empty(s.t, rig.Must(s.Verify(s.t.Context())).Violations)
}

func fixture(name string) string { return string(rig.Must(os.ReadFile("testdata/" + name))) }

// numbered is a file of n rows. The format is given each one's number.
func numbered(header, format string, n int) string {
	var file strings.Builder
	file.WriteString(header + "\n")
	for i := range n {
		fmt.Fprintf(&file, format+"\n", i)
	}
	return file.String()
}
