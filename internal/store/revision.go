package store

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/lib/pq"
)

const (
	// directoryPage keeps each query well within its timeout, even on a node that is short of CPU.
	directoryPage = 1000
	// maxChanges is the most that a node takes one by one. Past that it reads everything.
	maxChanges = 10_000
)

// Revision is a place in the list of changes to the keys and the workspaces. A restored database reuses numbers, but no ID.
type Revision struct {
	Number int64
	ID     uuid.UUID
}

// Directory is live keys and workspaces, as of a revision or later.
type Directory struct {
	Revision Revision
	// Whole means that these are all of them. Otherwise they take the place of those that have changed.
	Whole      bool
	Keys       []Key
	Workspaces []Listing
	// ChangedKeys has their hashes.
	ChangedKeys       []string
	ChangedWorkspaces []WorkspaceID
}

// directoryChange is a row of allot_directory_changes.
type directoryChange struct {
	Revision
	KeyHash   *string
	Workspace *WorkspaceID
}

// changesFrom reads the changes from a number on, until there are maxChanges.
func (s *Store) changesFrom(ctx context.Context, number int64) (changes []directoryChange, _ error) {
	for {
		page, err := all[directoryChange](ctx, s.control, `SELECT * FROM allot_directory_changes WHERE number >= $1 ORDER BY number LIMIT $2`, number, directoryPage)
		if changes = append(changes, page...); err != nil || len(page) < directoryPage || len(changes) >= maxChanges {
			return changes, err
		}
		number = page[len(page)-1].Number + 1
	}
}

// Directory reads what has changed since a revision, or returns nil if nothing has.
func (s *Store) Directory(ctx context.Context, known Revision) (d *Directory, err error) {
	changes, err := s.changesFrom(ctx, known.Number)
	switch {
	case err != nil:
		return nil, err
	case len(changes) == 0 || changes[0].Revision != known || len(changes) >= maxChanges:
		return s.wholeDirectory(ctx)
	case len(changes) == 1:
		return nil, nil
	}
	d = &Directory{Revision: changes[len(changes)-1].Revision}
	for i, change := range changes[1:] {
		switch {
		case change.Number != changes[i].Number+1: // Some were dropped between two pages.
			return s.wholeDirectory(ctx)
		case change.KeyHash != nil:
			d.ChangedKeys = append(d.ChangedKeys, *change.KeyHash)
		case change.Workspace != nil:
			d.ChangedWorkspaces = append(d.ChangedWorkspaces, *change.Workspace)
		default:
			return s.wholeDirectory(ctx)
		}
	}
	// A key that changed twice is read once.
	d.ChangedKeys = slices.Compact(slices.Sorted(slices.Values(d.ChangedKeys)))
	for hashes := range slices.Chunk(d.ChangedKeys, directoryPage) {
		keys, err := all[Key](ctx, s.control, selectLiveKeys+` AND hash = ANY ($1)`, pq.StringArray(hashes))
		if err != nil {
			return nil, err
		}
		d.Keys = append(d.Keys, keys...)
	}
	if len(d.ChangedWorkspaces) > 0 {
		d.Workspaces, err = all[Listing](ctx, s.control, selectListings+` AND id = ANY ($1)`, pq.Int32Array(convert[int32](d.ChangedWorkspaces)))
	}
	return d, err
}

const (
	selectLiveKeys = `SELECT ` + keyColumns + ` FROM allot_keys WHERE ` + liveKeySQL
	selectListings = `SELECT ` + listingColumns + ` FROM allot_workspaces WHERE NOT deleting`
)

// wholeDirectory reads the revision first, so whatever changes between its pages is read again next time.
func (s *Store) wholeDirectory(ctx context.Context) (d *Directory, err error) {
	d = &Directory{Whole: true}
	if d.Revision, err = one[Revision](ctx, s.control, `SELECT number, id FROM allot_directory_changes ORDER BY number DESC LIMIT 1`); err != nil {
		return nil, err
	}
	for after := ""; ; after = d.Keys[len(d.Keys)-1].ID {
		page, err := all[Key](ctx, s.control, selectLiveKeys+` AND id > $1 ORDER BY id LIMIT $2`, after, directoryPage)
		if err != nil {
			return nil, err
		}
		if d.Keys = append(d.Keys, page...); len(page) < directoryPage {
			break
		}
	}
	d.Workspaces, err = all[Listing](ctx, s.control, selectListings)
	return d, err
}
