package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
	"github.com/uptrace/bun"

	"allot/migrations"
)

const migrationTimeout = 30 * time.Minute

// Migrate applies the migrations that are due. It is one transaction under a
// lock that ends with it, so a kill leaves nothing half done or locked, and
// nodes that start together take turns.
func (s *Store) Migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, migrationTimeout)
	defer cancel()
	err := s.db.RunInTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted}, migrate)
	if pq.As(err, pqerror.InsufficientPrivilege, pqerror.InvalidSchemaName) != nil {
		return fmt.Errorf("migrate: %w; make the user in DATABASE_URL the owner of the database", err)
	}
	if pq.As(err, pqerror.DuplicateTable) != nil {
		return fmt.Errorf("migrate: %w; give Allot a database of its own", err)
	}
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

func migrate(ctx context.Context, tx bun.Tx) error {
	if _, err := tx.ExecContext(ctx, `
		SET LOCAL idle_in_transaction_session_timeout = '5s';
		SELECT pg_advisory_xact_lock(hashtext('allot migrations'));
		CREATE TABLE IF NOT EXISTS allot_migrations (
			name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now())`); err != nil {
		return err
	}
	var applied []struct{ Name, Checksum string }
	if err := tx.NewRaw(`SELECT name, checksum FROM allot_migrations ORDER BY name`).Scan(ctx, &applied); err != nil {
		return err
	}
	names, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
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
		checksum := fmt.Sprintf("%x", sha256.Sum256(script))
		if i < len(applied) {
			if applied[i].Checksum != checksum {
				return fmt.Errorf("migration %s differs from the one that this database ran; use a released build", name)
			}
			continue
		}
		// Past bun, which would take any ? in the script for a placeholder.
		if _, err := tx.Tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO allot_migrations (name, checksum) VALUES (?, ?)`, name, checksum); err != nil {
			return err
		}
	}
	return nil
}
