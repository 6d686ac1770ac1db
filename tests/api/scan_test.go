package api

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

// Each filter's matches come last in order of id, where a scan would cost the most.
const plantManyRows = `
INSERT INTO allot_tickets (workspace_id, id, version, sequence, created_at, weight, status, assignee_id, doc)
SELECT 0, n, 1, 0, now(), 1, CASE WHEN n > 19900 THEN 'assigned' ELSE 'closed' END, CASE WHEN n > 19900 THEN 'ana' END,
	json_build_object('id', n::text, 'version', 1)
FROM generate_series(10000, 20000) n;
INSERT INTO allot_assignees (workspace_id, id, update_id, sequence, last_given, load, status, queues, doc)
SELECT 0, n, 0, 0, 0, 0, CASE WHEN n > 19900 THEN 'away' ELSE 'removed' END, '{}', json_build_object('id', n::text)
FROM generate_series(10000, 20000) n;
ANALYZE allot_tickets, allot_assignees`

func TestListsAreNeverScanned(t *testing.T) {
	rig.SkipOnCitus(t, "it reads the statistics of one server")
	desk, u := start(t)
	u.hire("ana", 4, "T-1", "T-2")
	desk.Settle()
	u.ok("POST /v1/admin/replicator/pause", "")
	late := "cursor=" + base64.RawURLEncoding.EncodeToString([]byte("ticket\n19000\n"))
	lists := []string{
		"/v1/tickets?", "/v1/tickets?" + late, "/v1/tickets?status=closed&" + late, "/v1/tickets?status=assigned", "/v1/tickets?status=open",
		"/v1/tickets?assignee_id=ana", "/v1/assignees?", "/v1/assignees?status=away", "/v1/assignees?status=removed",
	}

	require.NoError(t, desk.Redis.ConfigResetStat(t.Context()).Err())
	for _, list := range lists {
		require.EqualValues(t, "read_model", u.get(list+"&limit=5").Projection.Source)
	}
	commands := desk.Redis.Info(t.Context(), "commandstats").Val()
	require.Contains(t, commands, "cmdstat_zrange")
	require.NotRegexp(t, `cmdstat_(keys|[hsz]?scan|smembers|hvals|hkeys):`, commands)

	rig.Must(desk.DB.ExecContext(t.Context(), plantManyRows))
	for _, list := range lists {
		u.get(list + "&limit=5&consistency=strong")
	}

	// A session reports what it has read by the time that it ends.
	require.NoError(t, desk.App.Stop())
	var sessions, read int
	rig.Await(t, "the node's sessions to end", func() bool {
		require.NoError(t, desk.DB.QueryRowContext(t.Context(),
			`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'allot'`).Scan(&sessions))
		return sessions == 0
	})
	require.NoError(t, desk.DB.QueryRowContext(t.Context(), `
		SELECT sum(seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid))
		FROM pg_stat_user_tables t WHERE relname IN ('allot_tickets', 'allot_assignees')`).Scan(&read))
	require.Greater(t, read, 5*len(lists))
	require.Less(t, read, 1000, "rows and index entries read, of 20,000")
}
