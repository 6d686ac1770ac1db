package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/local"
	"allot/internal/store"
)

type keysCommand struct {
	Create createKey `cmd:"" help:"Make a key and print it, once. To rotate one, make another of the same name, then revoke the old."`
	List   listKeys  `cmd:"" help:"List keys, without their secrets."`
	Revoke revokeKey `cmd:"" help:"Stop a key working, on every node within 5 s."`
}

// withStore opens Postgres, or local mode's whether or not a node is running on it.
func withStore(ctx context.Context, settings *Settings, use func(*store.Store) error) (err error) {
	url := strings.TrimSpace(settings.DatabaseURL)
	if url == "" && !settings.Local() {
		return errors.New("REDIS_URL is set but DATABASE_URL is not; keys are kept in Postgres")
	}
	if url == "" {
		var release func() error
		if url, release, err = local.Database(ctx, settings.Dir(), settings.logger()); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, release()) }()
	}
	db, err := store.Open(ctx, url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.Migrate(ctx); err != nil {
		return err
	}
	return use(db)
}

type createKey struct {
	Named string `arg:"" name:"name" optional:"" help:"The actor of its events, and the scope of its idempotency keys."`
	Name  string `help:"The same, as a flag."`
	Role  string `default:"writer" help:"reader, writer or admin."`
}

func (c createKey) Run(ctx context.Context, settings *Settings) error {
	if (c.Name == "") == (c.Named == "") {
		return errors.New("give the key one name, as in: keys create helpdesk --role writer")
	}
	role, err := desk.ParseEnum(c.Role, auth.Roles)
	if err != nil {
		return fmt.Errorf("--role %w", err)
	}
	key, secret, err := auth.NewKey(c.Name+c.Named, role)
	if err != nil {
		return err
	}
	return withStore(ctx, settings, func(db *store.Store) error {
		if err := db.AddKey(ctx, key); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Made %s, a %s key named %q. It is shown only now:\n", key.ID, key.Role, key.Name)
		fmt.Println(secret)
		return nil
	})
}

type listKeys struct{}

func (listKeys) Run(ctx context.Context, settings *Settings) error {
	return withStore(ctx, settings, func(db *store.Store) error {
		keys, err := db.Keys(ctx)
		if err != nil {
			return err
		}
		rows := [][]string{{"ID", "NAME", "ROLE", "CREATED", "REVOKED"}}
		for _, key := range keys {
			revoked := "-"
			if key.RevokedAt != nil {
				revoked = key.RevokedAt.UTC().Format(time.RFC3339)
			}
			rows = append(rows, []string{key.ID, key.Name, key.Role, key.CreatedAt.UTC().Format(time.RFC3339), revoked})
		}
		return printTable(rows)
	})
}

func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

type revokeKey struct {
	Key string `arg:"" help:"Its id, or its name if no other live key has it."`
}

func (c revokeKey) Run(ctx context.Context, settings *Settings) error {
	return withStore(ctx, settings, func(db *store.Store) error {
		keys, err := db.Keys(ctx)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key store.Key) bool {
			return key.ID != c.Key && (key.Name != c.Key || key.RevokedAt != nil)
		})
		switch {
		case len(keys) == 0:
			return errors.New("no live key has that id or name; see: keys list")
		case len(keys) > 1:
			return fmt.Errorf("%d live keys are named %q; revoke one by its id, from: keys list", len(keys), c.Key)
		}
		if err := db.RevokeKey(ctx, keys[0].ID); err != nil {
			return err
		}
		fmt.Printf("Revoked %s, named %q.\n", keys[0].ID, keys[0].Name)
		return nil
	})
}
