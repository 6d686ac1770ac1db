package rig

import (
	"database/sql"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/internal/fields"
)

// Unpack rewrites every event with full names and times, as format 1 stored them, so that a test can edit them as text.
func Unpack(t testing.TB, db *sql.DB) {
	t.Helper()
	var places, bodies []string
	tx := Must(db.BeginTx(t.Context(), nil))
	defer func() { _ = tx.Rollback() }()
	rows, err := tx.Query(`SELECT id, body FROM allot_events WHERE type <> ''`)
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var id, body string
		require.NoError(t, rows.Scan(&id, &body))
		record := desk.Record{Type: "any"}
		record.Decode([]byte(body))
		event := Must(record.Event())
		event.Type = ""
		event.Describe(fields.Whole)
		places, bodies = append(places, id), append(bodies, string(fields.AppendSet(nil, event)))
	}
	require.NoError(t, rows.Err())
	Must(tx.Exec(`SET LOCAL allot.forgetting = on`))
	// Citus 14 crashes on a bare subscript.
	Must(tx.Exec(`UPDATE allot_events SET body = '' || ($2::text[])[array_position($1::uuid[], id)] WHERE id = ANY ($1::uuid[])`, pq.Array(places), pq.Array(bodies)))
	require.NoError(t, tx.Commit())
}
