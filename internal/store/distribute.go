package store

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
)

//go:embed citus.sql
var citusSQL string

// Distribute spreads the workspaces over a Citus cluster, unless they are spread already, and counts its workers.
// It is one transaction. Commands wait while their rows are copied.
func (s *Store) Distribute(ctx context.Context, log *slog.Logger) (workers int, err error) {
	err = s.alter(ctx, log, func(tx session) error {
		if installed, err := one[bool](ctx, tx, `SELECT `+hasCitusSQL); !installed {
			return errorOr(err, errors.New("this database has no Citus; run CREATE EXTENSION citus on the coordinator and each worker, and add the workers"))
		}
		cluster, err := one[struct {
			Workers       int
			Done, Pending bool
		}](ctx, tx, `
			SELECT (SELECT count(*) FROM citus_get_active_worker_nodes()) AS workers,
				EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = 'allot_logs'::regclass) AS done,
				EXISTS (SELECT FROM allot_pending_indexes) AS pending`)
		switch workers = cluster.Workers; {
		case err != nil || cluster.Done:
			return err
		case cluster.Pending:
			return errors.New("the upgrade is still building its indexes; keep a node running until its log says that none is left")
		}
		// The functions are installed again, as they run differently on distributed tables.
		if err := tx.do(ctx, `SET LOCAL citus.multi_shard_modify_mode = sequential; UPDATE allot_deployment SET functions = ''`); err != nil {
			return err
		}
		if err := tx.do(ctx, citusSQL); err != nil {
			return err
		}
		if err := installFunctions(ctx, tx); err != nil {
			return err
		}
		return tx.do(ctx, privilegesSQL)
	})
	if err != nil {
		return 0, err
	}
	// The coordinator keeps the rows that it had, out of sight, and a deletion would miss them.
	return workers, s.alter(ctx, log, func(tx session) error {
		return tx.do(ctx, `SELECT truncate_local_data_after_distributing_table(logicalrelid) FROM pg_dist_partition
			WHERE logicalrelid::text LIKE 'allot\_%' AND partmethod = 'h'`)
	})
}
