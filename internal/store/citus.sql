-- Distributes a deployment's tables over a Citus cluster, each workspace whole on one worker.
-- It runs with shardedTables locked.

-- Citus refuses a table with a trigger. See "What protects the log" in docs/scaling.md.
DROP TRIGGER events_append_only ON allot_events;

-- A shard move locks the tables in the order in which they were distributed.
-- This is the order in which allot_commit writes them, so the two can't deadlock.
SELECT create_distributed_table('allot_logs', 'workspace_id', colocate_with => 'none');
SELECT create_distributed_table(name, 'workspace_id', colocate_with => 'allot_logs')
FROM unnest(ARRAY[
    'allot_commits', 'allot_assignees', 'allot_tickets', 'allot_queues', 'allot_schedules', 'allot_settings', 'allot_heartbeats',
    'allot_attributes', 'allot_outcomes', 'allot_events', 'allot_runs', 'allot_dead_letters', 'allot_subscriptions', 'allot_checkpoints',
    'allot_drops', 'allot_reports', 'allot_report_days', 'allot_report_tickets'
]::regclass[]) name;

-- A lease and an audit entry must commit with their change on the worker. Left alone, Citus commits on a
-- lone worker first, which frees the log's lock before the lease has changed, and a wake can then be lost.
-- It commits in two phases once one of its own tables on the coordinator is written, as this empty one is.
-- allot_leases can't be such a table itself: Citus would send parts of its queries to the workers.
CREATE TABLE allot_two_phase ();
SELECT citus_add_local_table_to_metadata('allot_two_phase');

CREATE FUNCTION allot_commit_in_two_phases() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM allot_two_phase;
    RETURN NULL;
END $$;

CREATE TRIGGER commit_in_two_phases AFTER INSERT OR DELETE OR UPDATE OF wake_at ON allot_leases
    FOR EACH ROW EXECUTE FUNCTION allot_commit_in_two_phases();
CREATE TRIGGER commit_in_two_phases AFTER INSERT ON allot_audit
    FOR EACH ROW EXECUTE FUNCTION allot_commit_in_two_phases();
