package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

const oldestPostgres = 14

// required are the settings that would change what Allot's SQL means. Most can't be set
// for a session behind PgBouncer. The rest are set at its start, which a pooler may ignore.
var required = []struct{ name, value string }{
	{"default_transaction_isolation", "read committed"},
	{"array_nulls", "on"},
	{"transform_null_equals", "off"},
	{"exit_on_error", "off"},
	{"session_replication_role", "origin"},
	{"standard_conforming_strings", "on"},
	{"client_encoding", "UTF8"},
	{"DateStyle", "ISO, MDY"},
}

// settingsSQL reads no table, so no lock can hold it up.
var settingsSQL = func() string {
	names := []string{"server_version_num", "server_encoding", "transaction_read_only"}
	for _, setting := range required {
		names = append(names, setting.name)
	}
	return "SELECT pg_catalog.pg_is_in_recovery(), pg_catalog.current_setting('" + strings.Join(names, "'), pg_catalog.current_setting('") + "')"
}()

var errStandby = errors.New("a standby")

// unfitError says why a server that answers can't be used, and what to do.
type unfitError string

func (e unfitError) Error() string { return string(e) }

func unfit(format string, args ...any) error { return unfitError(fmt.Sprintf(format, args...)) }

// check fails unless the session's settings suit Allot, and notes whether it is read-only.
func (c *conn) check(ctx context.Context) error {
	rows, err := c.QueryContext(ctx, settingsSQL, nil)
	if err != nil {
		return err
	}
	values := make([]driver.Value, len(rows.Columns()))
	if err := errors.Join(rows.Next(values), rows.Close()); err != nil {
		return err
	}
	standby, version, encoding, readOnly, settings := values[0], values[1], values[2], values[3], values[4:]
	if standby == true {
		return fmt.Errorf("%s is %w", c.link.address, errStandby)
	}
	if number, _ := strconv.Atoi(fmt.Sprint(version)); number/10000 < oldestPostgres {
		return unfit("DATABASE_URL names Postgres %d; upgrade it to %d or later", number/10000, oldestPostgres)
	}
	if encoding != "UTF8" {
		return unfit("the database's encoding is %s; make one with CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0", encoding)
	}
	for i, setting := range required {
		if settings[i] != setting.value {
			return unfit("Postgres has %s = '%s'; run ALTER ROLE %s SET %[1]s = '%[4]s', and take it out of DATABASE_URL or PGOPTIONS if it is there",
				setting.name, settings[i], pq.QuoteIdentifier(c.link.host.User), setting.value)
		}
	}
	c.checked, c.readOnly = time.Now(), readOnly == "on"
	return nil
}

// checkServer turns what commonly goes wrong at start-up into advice. It sets
// no timeout, since each address has its own.
func checkServer(ctx context.Context, pool *sql.DB, first host) error {
	opened, err := pool.Conn(ctx)
	if err != nil {
		return advise(err, first)
	}
	defer func() { _ = opened.Close() }()
	return opened.Raw(func(raw any) error {
		if c := raw.(*conn); c.readOnly {
			return errors.Join(fmt.Errorf("%s has default_transaction_read_only = on; %s", c.link.address, writableAdvice), c.passedOver)
		}
		return nil
	})
}

const writableAdvice = "name a server that takes writes in DATABASE_URL"

func advise(err error, first host) error {
	if reason, ok := errors.AsType[unfitError](err); ok {
		return reason
	}
	switch {
	case pq.As(err, pqerror.InvalidCatalogName) != nil:
		return fmt.Errorf("%w; create it with CREATE DATABASE, or correct its name in DATABASE_URL", err)
	case pq.As(err, pqerror.InvalidPassword, pqerror.InvalidAuthorizationSpecification) != nil:
		return fmt.Errorf("%w; check the user and password in DATABASE_URL", err)
	case pq.As(err, pqerror.UndefinedObject) != nil, strings.Contains(err.Error(), "unsupported startup parameter"):
		return fmt.Errorf("%w; take that parameter out of DATABASE_URL or PGOPTIONS", err)
	case errors.Is(err, errStandby):
		return fmt.Errorf("%w; %s", err, writableAdvice)
	case errors.Is(err, pq.ErrSSLNotSupported):
		return fmt.Errorf("%w; turn TLS on in Postgres, or set sslmode=disable in DATABASE_URL", err)
	}
	return fmt.Errorf("%w; check that it runs at host %s, port %d, or correct DATABASE_URL", err, first.Host, first.Port)
}
