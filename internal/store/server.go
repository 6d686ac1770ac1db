package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

const oldestPostgres = 14

// checkServer turns what commonly goes wrong at start-up into advice.
func (s *Store) checkServer(ctx context.Context, config pq.Config) error {
	server, err := one[struct {
		Version             int
		Encoding, Isolation string
	}](ctx, s.control, `SELECT current_setting('server_version_num')::int / 10000 AS version,
		current_setting('server_encoding') AS encoding, current_setting('transaction_isolation') AS isolation`)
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
