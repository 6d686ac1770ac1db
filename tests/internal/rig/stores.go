package rig

import (
	"context"
	"errors"
	"fmt"

	"allot/internal/desk"
	"allot/internal/store"
)

// KeyRoot starts the name of every Redis key of a workspace, given by its number. The default one's is 0.
func KeyRoot(ctx context.Context, databaseURL string, workspace int) (string, error) {
	db, err := store.Open(ctx, databaseURL)
	if err != nil {
		return "", err
	}
	defer func() { _ = db.Close() }()
	identity, err := db.Identity(ctx)
	if errors.Is(err, store.ErrOutdated) {
		err = nil
	}
	return fmt.Sprintf("allot:{%s:%d}:%d:", identity, workspace, desk.Format), err
}

// KeyRoot is that of the default workspace.
func (d *Desk) KeyRoot() string {
	if d.rootOf != d.Config.DatabaseURL {
		d.root, d.rootOf = Must(KeyRoot(d.t.Context(), d.Config.DatabaseURL, 0)), d.Config.DatabaseURL
	}
	return d.root
}

// WithholdLeases gives every lease to a node that does nothing, until the function that it returns is called.
func (d *Desk) WithholdLeases() (free func()) {
	const idle = `'00000000-0000-0000-0000-000000000001'`
	Must(d.DB.ExecContext(d.t.Context(), `INSERT INTO allot_nodes VALUES (`+idle+`, now() + interval '1 hour'); UPDATE allot_leases SET holder = `+idle))
	return func() { Must(d.DB.ExecContext(d.t.Context(), `DELETE FROM allot_nodes WHERE id = `+idle)) }
}
