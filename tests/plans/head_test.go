package plans

import (
	"database/sql"
	"testing"

	"allot/tests/internal/rig"
)

// BenchmarkLogHead compares two ways to order commits and keep their counts, beside a
// transaction that stays open and so stops Postgres pruning. Use a fixed count, as the first slows with it.
func BenchmarkLogHead(b *testing.B) {
	for _, way := range []struct{ name, statement string }{
		{"one updated row", `UPDATE head SET total = total + 1 WHERE number = 0`},
		{"lock and append", `SELECT pg_advisory_xact_lock(1); INSERT INTO head SELECT number + 1, total + 1 FROM head ORDER BY number DESC LIMIT 1`},
	} {
		b.Run(way.name, func(b *testing.B) {
			db := rig.Must(sql.Open("postgres", rig.NewDatabase(b)))
			defer func() { _ = db.Close() }()
			rig.Must(db.Exec(`CREATE TABLE head (number bigint PRIMARY KEY, total bigint); INSERT INTO head VALUES (0, 0)`))
			idler := rig.Must(db.Begin())
			defer func() { _ = idler.Rollback() }()
			rig.Must(idler.Exec(`SELECT pg_current_xact_id()`))
			for b.Loop() {
				rig.Must(db.Exec(way.statement))
			}
		})
	}
}
