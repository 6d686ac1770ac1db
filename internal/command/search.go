package command

import (
	"context"
	"maps"
	"slices"

	"allot/internal/desk"
	"allot/internal/store"
)

// findings has the answer to each of a command's searches.
type findings map[desk.Ref][]desk.Ref

// search is fill for a batch that may have searches. Several take several queries, which agree only because the turn is then locked.
func (v *view) search(ctx context.Context, turn *store.Turn, wanted store.Wanted, searches []desk.Ref, mustLoad bool) (loaded *store.Loaded, found findings, err error) {
	if len(searches) > 0 {
		found = findings{}
	}
	for _, holder := range searches {
		if holder.Kind != desk.KindAssignee {
			continue
		}
		wanted.HeldBy = holder.ID
		if loaded, err = v.fill(ctx, turn, wanted, true); err != nil {
			return nil, nil, err
		}
		for _, row := range loaded.Held {
			found[holder] = append(found[holder], row.Ref)
		}
	}
	if loaded == nil {
		if loaded, err = v.fill(ctx, turn, wanted, mustLoad); err != nil {
			return nil, nil, err
		}
	}
	for _, used := range searches {
		if used.Kind == desk.KindAssignee {
			continue
		}
		// The command may take any row that is loaded out of use, so the rules judge those, and Postgres the rest.
		known := slices.Collect(maps.Keys(v.rows))
		others, err := turn.Users(ctx, used, known)
		if err != nil {
			return nil, nil, err
		}
		found[used] = append(known, others...)
	}
	return loaded, found, nil
}
