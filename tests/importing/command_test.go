package importing

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

func (s space) allot(input string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(s.t.Context(), rig.Must(stack.Binary()), args...)
	cmd.Env = []string{"ALLOT_URL=" + s.URL(), "ALLOT_ADMIN_KEY=" + rig.AdminKey, "ALLOT_WORKSPACE=" + s.id, "GORACE=atexit_sleep_ms=0"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &errs
	_ = cmd.Run() // The status says how it went.
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func (s space) succeeds(input string, args ...string) string {
	s.t.Helper()
	status, stdout, stderr := s.allot(input, args...)
	require.Zero(s.t, status, stderr)
	return stdout
}

func TestTheCommandDoesWhatTheRouteDoes(t *testing.T) {
	_, byRoute := start(t)
	s := byRoute.another()
	require.Contains(t, s.succeeds("", "import", "tickets", "testdata/glpi.csv", "--dry-run"), "3 rows: 3 created, 0 updated, 0 unchanged. This was a dry run")
	require.Zero(t, s.head())
	for kind, name := range map[string]string{"tickets": "glpi.csv", "assignees": "agents.csv"} {
		var got report
		require.NoError(t, json.Unmarshal([]byte(s.succeeds("", "import", kind, "testdata/"+name, "--zone", "Asia/Tokyo", "--json")), &got))
		require.Equal(t, byRoute.send(200, kind+"?zone=Asia/Tokyo", fixture(name)), got)
		require.Equal(t, byRoute.export(kind), s.succeeds("", "export", kind))
	}

	const odd = "\"Ref, ours\",Stage\na/b c,\"Triage, first\"\n"
	status, stdout, stderr := s.allot(odd, "import", "tickets", "-", "--json", "--column", "id=Ref, ours", "--column", "status=Stage")
	require.Equal(t, 1, status)
	require.Contains(t, stderr, `line 2, column "Stage": the status "Triage, first" is not known`)
	require.Contains(t, stdout, `"line": 2`)
	s.succeeds(odd, "import", "tickets", "-", "--column", "id=Ref, ours", "--column", "status=Stage", "--value", "status:Triage, first=parked")
	require.Contains(t, s.export("tickets"), "\na/b c,,parked,")

	status, _, stderr = s.allot("", "import", "tickets", "testdata/absent.csv")
	require.Equal(t, 1, status)
	require.Contains(t, stderr, "no such file")
}

// through puts a proxy before the node. It passes a request on unless intercept has answered it.
func (s space) through(intercept func(w http.ResponseWriter, r *http.Request, node http.Handler) bool) space {
	node := httputil.NewSingleHostReverseProxy(rig.Must(url.Parse(s.URL())))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r, node) {
			node.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(proxy.Close)
	s.Client = rig.Must(client.New(proxy.URL, rig.AdminKey))
	return s
}

func TestAnInterruptedImportIsFinishedByRunningItAgain(t *testing.T) {
	_, s := start(t)
	file := numbered("id,status,agent", "%d,closed,ana", 1600) + "h1,open,ana\nh2,open,ana\n"
	var batches atomic.Int64
	status, _, stderr := s.through(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
		if r.Method == http.MethodPost && batches.Add(1) > 3 {
			panic(http.ErrAbortHandler)
		}
		return false
	}).allot(file, "import", "tickets", "-")
	require.Equal(t, 1, status)
	require.Contains(t, stderr, "running this again finishes the import")
	require.Less(t, s.head(), int64(1+2*1602))

	require.Regexp(t, `1602 rows: [1-9]\d+ created, 0 updated, [1-9]\d* unchanged`, s.succeeds(file, "import", "tickets", "-"))
	require.Equal(t, int64(1+2*1602), s.head())
	require.Contains(t, s.succeeds(file, "import", "tickets", "-", "--dry-run"), "1602 unchanged")
}

func TestTheCommandWaitsOutRefusalsAndLostAnswers(t *testing.T) {
	_, root := start(t)
	s := root.busyDesk()
	var lost, limited, listed atomic.Bool
	status, stdout, stderr := s.through(func(w http.ResponseWriter, r *http.Request, node http.Handler) bool {
		switch atomically := r.Header.Get("Idempotency-Key") != ""; {
		case r.Method == http.MethodGet && !listed.Swap(true):
			w.WriteHeader(http.StatusServiceUnavailable)
		case atomically && !lost.Swap(true):
			node.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method == http.MethodPost && !atomically && !limited.Swap(true):
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			return false
		}
		return true
	}).allot("id,agent\nn,ana\nfree,\n", "import", "tickets", "-", "--over-capacity", "raise")
	require.Zero(t, status, stderr)
	require.Contains(t, stdout, "2 rows: 2 created")
	require.Regexp(t, `import: \d+%`, stderr)
	require.Equal(t, 2, s.assignee("ana").Capacity)
	require.Equal(t, []string{"a:ana", "b:ben", "n:ana"}, s.holders())
}
