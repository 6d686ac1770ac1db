package api

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var printedKey = regexp.MustCompile(`allot_[A-Z2-7]{26}`)

func TestNodesThatStartTogetherMigrateOnceAndPrintOneKey(t *testing.T) {
	rig.SkipOnCitus(t, "it needs an empty database")
	t.Parallel()
	desk := rig.Stores(t)
	allot := on(t, desk).with("ALLOT_LOG_FORMAT=json", "ALLOT_LOG_LEVEL=debug", "ALLOT_ADMIN_KEY=")

	// The first node is killed while its migration waits for a table of the same name as one of its last.
	blocker := rig.Must(desk.DB.BeginTx(t.Context(), nil))
	rig.Must(blocker.ExecContext(t.Context(), `CREATE TABLE dead_letters ()`))
	awaitBlocked := func(sessions int) {
		rig.Await(t, "migrations to be under way", func() bool {
			var n int
			require.NoError(t, desk.DB.QueryRowContext(t.Context(),
				`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&n))
			return n >= sessions
		})
	}
	killed := allot.launch()
	awaitBlocked(1)
	a, b := allot.launch(), allot.launch()
	awaitBlocked(3)
	require.NoError(t, killed.End(syscall.SIGKILL))
	require.NoError(t, blocker.Rollback())

	users := []user{a.ready(), b.ready()}
	keys := printedKey.FindAllString(killed.printed()+a.printed()+b.printed(), -1)
	require.Len(t, keys, 1)
	for _, u := range users {
		u.refused(client.Unauthenticated, "GET /v1/stats", "")
		u.withKey(keys[0]).ok("POST /v1/admin/verify", "", client.RequestID("trace-1"))
	}

	a.stop()
	require.NotContains(t, a.logged(), keys[0])
	require.Contains(t, a.logged(), `"request_id":"trace-1"`)
	for line := range strings.Lines(a.logged()) {
		require.True(t, json.Valid([]byte(line)), line)
	}
	again := allot.launch()
	again.ready().withKey(keys[0]).get("/v1/stats")
	require.NotRegexp(t, printedKey, again.printed())
}

func TestStartUpErrorsSayWhatToDo(t *testing.T) {
	desk, _ := start(t)
	taken := rig.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { require.NoError(t, taken.Close()) })
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))

	for _, fault := range []struct{ setting, advice string }{
		{"REDIS_URL=", "REDIS_URL is not"},
		{"DATABASE_URL=", "DATABASE_URL is not"},
		{"DATABASE_URL=postgres://allot:hunter2/x@127.0.0.1/allot", "percent-encoded"},
		{"DATABASE_URL=postgres://allot:hunter2@/allot?host=" + t.TempDir(), "check that it runs"},
		{"DATABASE_URL=" + strings.Replace(desk.Config.DatabaseURL, "?", "_absent?", 1), "CREATE DATABASE"},
		{"REDIS_URL=http://:hunter2@127.0.0.1", "redis://host:6379"},
		{"REDIS_URL=redis://:hunter2/x@127.0.0.1", "redis://host:6379"},
		{"ALLOT_ADDR=" + taken.Addr().String(), "ALLOT_ADDR"},
		{"ALLOT_ADDR=8080", "HOST:PORT"},
		{"ALLOT_ADMIN_KEY=hunter2", "16 characters"},
		{"ALLOT_WEBHOOK_ALLOW=intranet", "10.0.0.0/8"},
		{"ALLOT_MAX_LAG=60", "ALLOT_MAX_LAG"},
	} {
		message := on(t, desk).with(fault.setting).fails()
		assert.Contains(t, message, fault.advice, fault.setting)
		assert.NotContains(t, message, "hunter2", fault.setting)
	}
	require.Contains(t, program{t: t}.fails("--data-dir", filepath.Join(file, "data")), "ALLOT_DATA_DIR")

	rig.Must(desk.DB.ExecContext(t.Context(), `UPDATE allot_migrations SET checksum = 'edited'`))
	require.Contains(t, on(t, desk).fails(), "released build")
	rig.Must(desk.DB.ExecContext(t.Context(), `INSERT INTO allot_migrations (name, checksum) VALUES ('9999_future.sql', '')`))
	require.Contains(t, on(t, desk).fails(), "newer release")
}

func TestEverySettingIsDocumented(t *testing.T) {
	t.Parallel()
	manual := string(rig.Must(os.ReadFile("../../docs/configuration.md")))
	settings := regexp.MustCompile(`--[a-z][a-z-]+|\b[A-Z]+_[A-Z_]+`).FindAllString(program{t: t}.ok("--help"), -1)
	require.Contains(t, settings, "ALLOT_ADDR")
	for _, setting := range settings {
		assert.True(t, strings.Contains(manual, "`"+setting+"`"), "docs/configuration.md lacks %s", setting)
	}
}

func TestLocalModeNeedsNoKeyOnlyFromThisMachine(t *testing.T) {
	t.Parallel()
	allot := program{t, []string{"ALLOT_DATA_DIR=" + filepath.Join(t.TempDir(), "my data")}}
	first := allot.launch()
	u := first.ready()
	require.NotRegexp(t, printedKey, first.printed())
	u.hire("ana", 4, "T-1")

	// status reaches the node's own address whatever the Host header says.
	status := func(method, path, host string, headers ...string) int {
		request := rig.Must(http.NewRequestWithContext(t.Context(), method, u.client.URL()+path, nil))
		request.Host, request.Close = host, true
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := new(http.Transport).RoundTrip(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Empty(t, response.Header.Get("Access-Control-Allow-Origin"))
		return response.StatusCode
	}
	const closing = "/v1/tickets/T-1/close"
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example:8080"} {
		require.Equal(t, 403, status("GET", "/v1/tickets", host), host)
		require.Equal(t, 403, status("POST", closing, host, "Origin", "http://"+host), host)
	}
	for _, origin := range []string{"https://other.example", "null", "http://127.0.0.1:1"} {
		require.Equal(t, 403, status("POST", closing, "", "Origin", origin), origin)
	}
	require.Equal(t, 403, status("GET", "/v1/tickets", "", "Sec-Fetch-Site", "cross-site"))
	require.Equal(t, 403, status("POST", closing, "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"))
	require.Equal(t, 200, status("GET", "/swagger/", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"))
	for _, host := range []string{"localhost:8080", "[::1]:8080", "127.0.0.1"} {
		require.Equal(t, 201, status("POST", "/v1/tickets", host, "Origin", "http://"+host, "Sec-Fetch-Site", "same-origin"), host)
	}

	require.Contains(t, allot.fails(), "already running")
	reader := allot.ok("keys", "create", "wallboard", "--role", "reader")
	u.withKey(reader).refused(client.Forbidden, "POST "+closing, "")

	require.NoError(t, first.End(syscall.SIGKILL))
	second := allot.launch("--admin-key", rig.AdminKey)
	u = second.ready()
	u.refused(client.Unauthenticated, "GET /v1/tickets", "")
	require.Equal(t, "ana", u.withKey(reader).get("/v1/tickets/T-1").Ticket.AssigneeID)
	require.Equal(t, 200, status("GET", "/v1/tickets", "other.example", "Authorization", "Bearer "+rig.AdminKey))
	second.stop()
}

func TestAShutdownUnderLoadAnswersEveryCommandThatItApplies(t *testing.T) {
	t.Parallel()
	desk := rig.Stores(t)
	node := on(t, desk).with("ALLOT_ADMIN_KEY=" + rig.AdminKey).launch()
	u := node.ready().withKey(rig.AdminKey)
	require.NotRegexp(t, printedKey, node.printed())

	polled := make(chan answer, 1)
	go func() { polled <- u.send("GET /v1/events?type=ticket.closed&wait_ms=30000", "") }()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	var acknowledged atomic.Int64
	together(16, func(int) error {
		for {
			if _, err := u.client.CreateTicket(ctx, client.NewTicket{}); err != nil {
				assert.Contains(t, []client.Code{"", client.Unavailable}, client.CodeOf(err))
				return err
			}
			if acknowledged.Add(1) == 200 {
				assert.NoError(t, node.Signal(syscall.SIGTERM))
			}
		}
	})
	require.NoError(t, node.Wait(), node.logged())
	require.Equal(t, http.StatusOK, (<-polled).HTTPStatus)

	var applied, leases int64
	require.NoError(t, desk.DB.QueryRowContext(t.Context(),
		`SELECT (SELECT count(*) FROM allot_tickets), (SELECT count(*) FROM allot_nodes WHERE expires_at > now())`).Scan(&applied, &leases))
	require.Equal(t, acknowledged.Load(), applied)
	require.Zero(t, leases, "another node would have to wait for these to expire")
	require.NotContains(t, node.logged(), "level=ERROR")
}

func TestANodeUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	allot := on(t, rig.Stores(t)).with("ALLOT_ADMIN_KEY=" + rig.AdminKey)
	cmd := allot.command(context.Background())
	cmd.Path, cmd.Args = rig.Must(exec.LookPath("nohup")), append([]string{"nohup"}, cmd.Args...)
	node := allot.spawn(cmd)
	u := node.ready().withKey(rig.AdminKey)

	require.NoError(t, node.Signal(syscall.SIGHUP))
	for range 20 {
		u.ok("POST /v1/tickets", "{}")
	}
	node.stop()
}
