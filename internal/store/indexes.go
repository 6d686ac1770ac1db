package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

const (
	// smallTableBytes is the size up to which an index is built within the migration.
	smallTableBytes = 4 << 20
	indexTimeout    = 24 * time.Hour

	// displaceVacuumSQL takes a table from autovacuum, which gives way only to a lock that has been waited
	// for longer than commands should wait. This one holds up no command, so it can wait that long.
	displaceVacuumSQL = `SET LOCAL lock_timeout = '10s'; LOCK %s IN SHARE UPDATE EXCLUSIVE MODE; ` + briefWaitSQL
)

// pendingIndex is a row of allot_pending_indexes. Its text comes from a migration.
type pendingIndex struct {
	Name, OnTable, Definition, Replaces string
	IsPrimary                           bool
	// Small is of its table, and Building means that some session is making an index on that.
	Small, Building bool
	// Begun means that an index of its name exists, which is no use unless it is Valid.
	Begun, Valid bool
}

func pendingIndexes(ctx context.Context, db session) ([]pendingIndex, error) {
	return all[pendingIndex](ctx, db, `
		SELECT p.*, pg_relation_size(on_table::regclass) <= $1 AS small, indexrelid IS NOT NULL AS begun, coalesce(indisvalid, false) AS valid,
			EXISTS (SELECT FROM pg_stat_progress_create_index WHERE datname = current_database() AND relid = on_table::regclass) AS building
		FROM allot_pending_indexes p LEFT JOIN pg_index ON indexrelid = to_regclass(name) ORDER BY name`, smallTableBytes)
}

func (i pendingIndex) createSQL(how string) string {
	unique := ""
	if i.IsPrimary {
		unique = "UNIQUE"
	}
	return fmt.Sprintf(`CREATE %s INDEX %s %s ON %s %s`, unique, how, i.Name, i.OnTable, i.Definition)
}

// adopt puts a finished index in the place of the one that it replaces. That locks the table, but reads none of it.
func (i pendingIndex) adopt(ctx context.Context, tx session) error {
	if n, err := tx.exec(ctx, `DELETE FROM allot_pending_indexes WHERE name = $1`, i.Name); err != nil || n == 0 {
		return err
	}
	valid, err := one[bool](ctx, tx, `SELECT indisvalid FROM pg_index WHERE indexrelid = $1::regclass`, i.Name)
	switch {
	case !valid:
		return errorOr(err, errors.New("another node has begun the index again"))
	case i.IsPrimary:
		return tx.do(ctx, fmt.Sprintf(`ALTER TABLE %s DROP CONSTRAINT %s, ADD PRIMARY KEY USING INDEX %s`, i.OnTable, i.Replaces, i.Name))
	case i.Replaces != "":
		return tx.do(ctx, `DROP INDEX `+i.Replaces)
	}
	return nil
}

func buildSmallIndexes(ctx context.Context, tx session) error {
	pending, err := pendingIndexes(ctx, tx)
	for _, index := range pending {
		if err == nil && index.Small && !index.Begun {
			if err = tx.do(ctx, index.createSQL("")); err == nil {
				err = index.adopt(ctx, tx)
			}
		}
	}
	return err
}

// BuildIndex takes the next step with the indexes that a migration left to be built, while commands go on,
// and reports how many remain. Each step starts from what the catalog says, so any can be interrupted.
func (s *Store) BuildIndex(ctx context.Context, log *slog.Logger) (left int, err error) {
	pending, err := pendingIndexes(ctx, s.bulk)
	if err != nil || len(pending) == 0 {
		return 0, err
	}
	switch index := pending[0]; {
	case index.Valid:
		err = s.alter(ctx, log, func(tx session) error {
			if err := tx.do(ctx, fmt.Sprintf(displaceVacuumSQL, index.OnTable)); err != nil {
				return err
			}
			return index.adopt(ctx, tx)
		})
		if err == nil {
			log.Info("built an index", "name", index.Name, "left", len(pending)-1)
			return len(pending) - 1, nil
		}
	case index.Building:
		// The session of a node that was killed goes on with it.
	case index.Begun:
		err = s.withoutTimeouts(ctx, `DROP INDEX CONCURRENTLY IF EXISTS `+index.Name)
	default:
		err = s.withoutTimeouts(ctx, index.createSQL("CONCURRENTLY"))
	}
	return len(pending), err
}

// withoutTimeouts runs a statement that can't be in a transaction, whatever timeouts the server has set.
func (s *Store) withoutTimeouts(ctx context.Context, statement string) error {
	conn, err := s.bulk.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	db := session{on: conn, timeout: indexTimeout}
	// Only if there are any, since behind PgBouncer a session's settings land on whichever connection is free.
	limited, err := one[bool](ctx, db, `SELECT current_setting('statement_timeout') <> '0' OR current_setting('lock_timeout') <> '0'`)
	if err != nil {
		return err
	}
	if !limited {
		return db.do(ctx, statement)
	}
	if err := db.do(ctx, `SET statement_timeout = 0; SET lock_timeout = 0`); err != nil {
		return err
	}
	return errors.Join(db.do(ctx, statement), db.within(callTimeout).do(context.WithoutCancel(ctx), `RESET statement_timeout; RESET lock_timeout`))
}
