package main

import (
	"context"
	"fmt"
)

const walSegmentMB = 16

// reserveWAL gives a new Postgres the stock of write-ahead log files that one in service has.
// Without any to reuse, all commits stand still while each file is filled with zeros.
func reserveWAL(ctx context.Context, url string, megabytes int) error {
	if megabytes == 0 {
		return nil
	}
	statements := []string{fmt.Sprintf(`ALTER SYSTEM SET min_wal_size = '%dMB'`, megabytes), `SELECT pg_reload_conf()`}
	for range megabytes / walSegmentMB {
		statements = append(statements, `SELECT pg_create_restore_point('reserve'), pg_switch_wal()`)
	}
	return runSQL(ctx, url, append(statements, `CHECKPOINT`)...)
}
