package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"github.com/lib/pq"

	"allot/internal/desk"
)

// ErrOutdated means that a newer release has taken the database over.
var ErrOutdated = desk.Refuse(desk.CodeUnavailable,
	"the database has been upgraded past format %d, which is this node's, so replace the node with the newer release; nothing was applied", desk.Format)

// Identity tells this database from every other, and from a copy that was made from its dump. A failover keeps it.
// It comes with ErrOutdated once the database has a newer format than this release.
func (s *Store) Identity(ctx context.Context) (string, error) {
	deployment, err := one[struct {
		Format             int
		Name               string
		Citus, ShowsSystem bool
	}](ctx, s.control, `
		SELECT format, origin || ' ' || current_database() AS name, `+hasCitusSQL+`,
			has_function_privilege('pg_control_system()', 'EXECUTE') AS shows_system
		FROM allot_deployment`)
	if err != nil {
		return "", err
	}
	s.citus.Store(deployment.Citus)
	// Some hosted services hide the server's identifier. The database's name and origin must then do.
	var system string
	if deployment.ShowsSystem {
		system, err = one[string](ctx, s.control, `SELECT system_identifier::text FROM pg_control_system()`)
	}
	if deployment.Format > desk.Format {
		err = ErrOutdated
	}
	sum := sha256.Sum256([]byte(system + " " + deployment.Name))
	return hex.EncodeToString(sum[:6]), err
}

// Explain returns ErrOutdated for a statement that failed as a newer release replaced the tables or functions
// under it, which Postgres tells of in many ways. It returns any other error as it is.
func (s *Store) Explain(ctx context.Context, err error) error {
	if pq.As(err) != nil && !Unavailable(err) {
		if _, now := s.Identity(ctx); errors.Is(now, ErrOutdated) {
			return now
		}
	}
	return err
}

const hasCitusSQL = `EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') AS citus`
