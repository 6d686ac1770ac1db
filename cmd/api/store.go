package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"allot/internal/local"
	"allot/internal/store"
)

// withStore opens Postgres, or local mode's whether or not a node is running on it.
func withStore(ctx context.Context, settings *Settings, use func(*store.Store) error) (err error) {
	url := strings.TrimSpace(settings.DatabaseURL)
	if url == "" && !settings.Local() {
		return errors.New("REDIS_URL is set but DATABASE_URL is not; this command works in Postgres")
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
	if err := db.Migrate(ctx, settings.logger()); err != nil {
		return err
	}
	return use(db)
}

// withWorkspace is withStore for the workspace that the settings name.
func withWorkspace(ctx context.Context, settings *Settings, use func(store.Workspace) error) error {
	return withStore(ctx, settings, func(db *store.Store) error {
		listing, err := db.Listing(ctx, cmp.Or(settings.Workspace, store.DefaultSlug))
		if err != nil {
			return err
		}
		return use(db.Workspace(listing.ID))
	})
}

type distributeCommand struct{}

func (distributeCommand) Run(ctx context.Context, settings *Settings) error {
	return withStore(ctx, settings, func(db *store.Store) error {
		workers, err := db.Distribute(ctx, settings.logger())
		if err != nil {
			return err
		}
		return say("The workspaces are distributed over %d workers.", workers)()
	})
}
