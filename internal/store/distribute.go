package store

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
)

var (
	//go:embed citus.sql
	citusTablesSQL string
	//go:embed sql/4_citus.sql
	citusFunctionsSQL string
)

// shardedTables are those that citus.sql distributes. The log's lock is first, as every commit starts there:
// otherwise locking one table could wait for a commit that waits for another.
const shardedTables = `allot_logs, allot_commits, allot_assignees, allot_tickets, allot_queues, allot_schedules, allot_settings,
	allot_heartbeats, allot_attributes, allot_outcomes, allot_runs, allot_dead_letters, allot_subscriptions, allot_events, allot_checkpoints, allot_drops,
	allot_reports, allot_report_days, allot_report_tickets`

// Distribute spreads the workspaces over a Citus cluster, and counts its workers. Commands wait while the rows are copied.
// Each step is a transaction that leaves a working deployment, and does nothing if it has been done.
func (s *Store) Distribute(ctx context.Context, log *slog.Logger) (workers int, err error) {
	if workers, err = s.checkCluster(ctx); err != nil {
		return 0, err
	}
	for _, step := range []struct{ table, script string }{
		// The functions change their plans a step ahead, since a call that waits for the tables keeps the settings that it began with.
		{"allot_deployment", `SELECT create_reference_table('allot_deployment')`},
		{"allot_logs", fmt.Sprintf(displaceVacuumSQL+`; LOCK %[1]s IN EXCLUSIVE MODE;`, shardedTables) + citusTablesSQL},
	} {
		if err := s.alter(ctx, log, func(tx session) error {
			if done, err := one[bool](ctx, tx, `SELECT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = $1::regclass)`, step.table); err != nil || done {
				return err
			}
			return tx.do(ctx, step.script+";\n"+citusFunctionsSQL+privilegesSQL)
		}); err != nil {
			return 0, fmt.Errorf("distribute: %w", err)
		}
	}
	return workers, s.dropLocalRows(ctx, log)
}

// checkCluster counts the workers, and fails with advice unless the tables can be distributed.
func (s *Store) checkCluster(ctx context.Context) (workers int, err error) {
	if installed, err := one[bool](ctx, s.bulk, `SELECT `+hasCitusSQL); !installed {
		return 0, errorOr(err, errors.New("this database has no Citus; run CREATE EXTENSION citus on the coordinator and on each worker, and add the workers"))
	}
	cluster, err := one[struct {
		Workers              int
		Coordinator, Pending bool
	}](ctx, s.bulk, `
		SELECT count(*) FILTER (WHERE groupid <> 0) AS workers, citus_is_coordinator() AND count(*) FILTER (WHERE groupid = 0) > 0 AS coordinator,
			EXISTS (SELECT FROM allot_pending_indexes) AS pending
		FROM pg_dist_node WHERE isactive AND noderole = 'primary'`)
	switch {
	case err != nil:
		return 0, err
	case !cluster.Coordinator:
		return 0, errors.New("this server is not a Citus coordinator; point DATABASE_URL at the one that is to be, and run SELECT citus_set_coordinator_host('HOST', PORT) there")
	case cluster.Workers == 0:
		return 0, errors.New("the cluster has no worker; run SELECT citus_add_node('HOST', PORT) for each")
	case cluster.Pending:
		return 0, errors.New("the upgrade is still building its indexes; keep a node running until its log says that none is left")
	}
	return cluster.Workers, nil
}

// dropLocalRows removes the rows that the coordinator keeps, out of sight, once it has copied them. Deleting a workspace would miss them.
// It takes one table at a time, so that it never holds one that a command needs while it waits for another.
func (s *Store) dropLocalRows(ctx context.Context, log *slog.Logger) error {
	tables, err := all[string](ctx, s.bulk, `SELECT logicalrelid::text FROM pg_dist_partition
		WHERE colocationid = (SELECT colocationid FROM pg_dist_partition WHERE logicalrelid = 'allot_logs'::regclass) AND pg_relation_size(logicalrelid) > 0`)
	for _, table := range tables {
		if err == nil {
			err = s.alter(ctx, log, func(tx session) error {
				return tx.do(ctx, `SELECT truncate_local_data_after_distributing_table($1::regclass)`, table)
			})
		}
	}
	return err
}
