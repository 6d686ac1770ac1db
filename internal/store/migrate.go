package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/migrations"
)

const (
	migrationTimeout = 30 * time.Minute
	// migrationPause lets the nodes that are still serving catch up between two tries at their tables.
	migrationPause = time.Second

	// alteringSQL sets aside the timeouts that a hosted service may have set, and queues behind other nodes that start.
	// Then it bounds the wait for a table, since everything else queues behind a lock that is waited for.
	// Citus can change tables of several kinds in one transaction only over one connection to each worker.
	alteringSQL = `
		SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
		SET LOCAL citus.multi_shard_modify_mode = sequential;
		SELECT pg_advisory_xact_lock(hashtext('allot migrations')); ` + briefWaitSQL
	briefWaitSQL = `SET LOCAL lock_timeout = '750ms'`
)

var (
	//go:embed sql/*.sql
	functionFiles embed.FS
	//go:embed privileges.sql
	privilegesSQL string
)

// Migrate applies the migrations that are due, and installs this release's functions. It is one
// transaction under a lock that ends with it, so a kill leaves nothing half done or locked, and
// nodes that start together take turns. Indexes on large tables are left to BuildIndexes.
func (s *Store) Migrate(ctx context.Context, log *slog.Logger) error {
	err := s.alter(ctx, log, func(tx session) error {
		if err := applyMigrations(ctx, tx); err != nil {
			return err
		}
		if err := installFunctions(ctx, tx); err != nil {
			return err
		}
		if err := buildSmallIndexes(ctx, tx); err != nil {
			return err
		}
		return tx.do(ctx, privilegesSQL)
	})
	switch {
	case pq.As(err, pqerror.InsufficientPrivilege, pqerror.InvalidSchemaName) != nil:
		return fmt.Errorf("migrate: %w; make the user in DATABASE_URL the owner of the database", err)
	case pq.As(err, pqerror.DuplicateTable) != nil:
		return fmt.Errorf("migrate: %w; give Allot a database of its own", err)
	case err != nil:
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

// alter changes the schema in one transaction, and tries again for as long as something else has the tables.
func (s *Store) alter(ctx context.Context, log *slog.Logger, work func(tx session) error) error {
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	for tries := 1; ; tries++ {
		err := s.bulk.within(migrationTimeout).runIn(ctx, nil, alteringSQL, func(tx session) error {
			if err := findSchema(ctx, tx); err != nil {
				return err
			}
			return work(tx)
		})
		if pq.As(err, pqerror.LockNotAvailable, pqerror.TRDeadlockDetected) == nil {
			return err
		}
		if tries%30 == 2 {
			log.Warn("waiting to change the tables, which another session is using; a backup or a long query may be running", "error", err)
		}
		if !cadence.Sleep(ctx, migrationPause) {
			return err
		}
	}
}

// findSchema makes the schema that has Allot's tables the current one. Postgres would create new
// ones in the first schema of search_path, which may have appeared since, and so start a second desk.
func findSchema(ctx context.Context, tx session) error {
	type home struct {
		Name             string
		OnPath, Intended bool
	}
	homes, err := all[home](ctx, tx, `
		SELECT quote_ident(nspname) AS name, nspname = ANY (current_schemas(false)) AS on_path,
			(SELECT source IN ('client', 'user', 'database user') FROM pg_settings WHERE name = 'search_path') OR NOT pg_has_role(relowner, 'USAGE') AS intended
		FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relname = 'allot_migrations' AND relkind = 'r' ORDER BY 1`)
	if err != nil {
		return err
	}
	var onPath, hidden []string
	for _, home := range homes {
		if home.OnPath {
			onPath = append(onPath, home.Name)
		} else if !home.Intended {
			hidden = append(hidden, home.Name)
		}
	}
	const advice = "add search_path=SCHEMA to DATABASE_URL to choose"
	switch {
	case len(onPath) == 1:
		return tx.do(ctx, `SELECT set_config('search_path', $1, true)`, onPath[0])
	case len(onPath) > 1:
		return fmt.Errorf("search_path leads to Allot's tables in each of the schemas %s; %s", strings.Join(onPath, " and "), advice)
	case len(hidden) > 0:
		return fmt.Errorf("search_path leaves out the schema %s, which has Allot's tables; %s", hidden[0], advice)
	}
	return nil
}

func checksum(script []byte) string { return fmt.Sprintf("%x", sha256.Sum256(script)) }

func applyMigrations(ctx context.Context, tx session) error {
	if err := tx.do(ctx, `CREATE TABLE IF NOT EXISTS allot_migrations (
		name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now())`); err != nil {
		return err
	}
	applied, err := all[struct{ Name, Checksum string }](ctx, tx, `SELECT name, checksum FROM allot_migrations ORDER BY name`)
	names, unlisted := fs.Glob(migrations.Files, "*.sql")
	if err = errors.Join(err, unlisted); err != nil {
		return err
	}
	for _, row := range applied {
		if !slices.Contains(names, row.Name) {
			return fmt.Errorf("the database has migration %s, from a newer release; run that release or a later one", row.Name)
		}
	}
	for i, name := range names {
		script, err := migrations.Files.ReadFile(name)
		if err != nil {
			return err
		}
		if i < len(applied) {
			if applied[i].Checksum != checksum(script) {
				return fmt.Errorf("migration %s differs from the one that this database ran; use a released build", name)
			}
			continue
		}
		if err := tx.do(ctx, string(script)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := tx.do(ctx, `INSERT INTO allot_migrations (name, checksum) VALUES ($1, $2)`, name, checksum(script)); err != nil {
			return err
		}
	}
	return nil
}

// installFunctions puts this release's functions in place, unless they are there, and from then on older formats are refused.
func installFunctions(ctx context.Context, tx session) error {
	names, err := fs.Glob(functionFiles, "sql/*.sql")
	var types, functions []byte
	for _, name := range names {
		file, unreadable := functionFiles.ReadFile(name)
		if err = cmp.Or(err, unreadable); name <= "sql/1_rows.sql" {
			types = append(types, file...)
		} else {
			functions = append(functions, file...)
		}
	}
	script, sums := slices.Concat(types, functions), checksum(types)+checksum(functions)
	installed, unread := one[struct {
		Format    int
		Functions string
	}](ctx, tx, `SELECT format, functions FROM allot_deployment`)
	switch err = cmp.Or(err, unread); {
	case err != nil:
		return err
	case installed.Format > desk.Format:
		return fmt.Errorf("the database has format %d, from a newer release; run that release or a later one", installed.Format)
	case installed.Format == desk.Format && installed.Functions == sums:
		return nil
	case installed.Format == desk.Format && strings.HasPrefix(installed.Functions, checksum(types)):
		script = functions
	}
	if err := tx.do(ctx, string(script)); err != nil {
		return fmt.Errorf("install the functions: %w", err)
	}
	return tx.do(ctx, `UPDATE allot_deployment SET format = $1, functions = $2`, desk.Format, sums)
}
