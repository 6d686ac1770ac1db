package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
	"github.com/uptrace/bun"

	"allot/migrations"
)

const (
	migrationTimeout = 30 * time.Minute
	oldestPostgres   = 14
)

// checkServer turns what commonly goes wrong at start-up into advice.
func (s *Store) checkServer(ctx context.Context, config pq.Config) error {
	var server struct {
		Version             int
		Encoding, Isolation string
	}
	err := scan(ctx, s.db.NewRaw(`SELECT current_setting('server_version_num')::int / 10000 AS version,
		current_setting('server_encoding') AS encoding, current_setting('transaction_isolation') AS isolation`), &server)
	switch {
	case pq.As(err, pqerror.InvalidCatalogName) != nil:
		return fmt.Errorf("%w; create it with CREATE DATABASE, or correct its name in DATABASE_URL", err)
	case pq.As(err, pqerror.InvalidPassword, pqerror.InvalidAuthorizationSpecification) != nil:
		return fmt.Errorf("%w; check the user and password in DATABASE_URL", err)
	case errors.Is(err, pq.ErrSSLNotSupported):
		return fmt.Errorf("%w; turn TLS on in Postgres, or set sslmode=disable in DATABASE_URL", err)
	case err != nil:
		return fmt.Errorf("%w; check that it runs at host %s, port %d, or correct DATABASE_URL", err, config.Host, config.Port)
	case server.Version < oldestPostgres:
		return fmt.Errorf("DATABASE_URL names Postgres %d; upgrade it to %d or later", server.Version, oldestPostgres)
	case server.Encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s; make one with CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0", server.Encoding)
	case server.Isolation != "read committed":
		return fmt.Errorf("the database's isolation level is %s; run ALTER DATABASE … SET default_transaction_isolation = 'read committed'", server.Isolation)
	}
	return nil
}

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
