-- Distributes a deployment's tables over a Citus cluster, each workspace whole on one worker.

-- Citus refuses a table with a trigger. See "What protects the log" in docs/scaling.md.
DROP TRIGGER events_append_only ON allot_events;

SELECT create_reference_table('allot_deployment');
SELECT create_distributed_table('allot_logs', 'workspace_id', colocate_with => 'none');
SELECT create_distributed_table(name, 'workspace_id', colocate_with => 'allot_logs')
FROM unnest(ARRAY[
    'allot_assignees', 'allot_tickets', 'allot_queues', 'allot_attributes', 'allot_events',
    'allot_commits', 'allot_outcomes', 'allot_runs', 'allot_dead_letters', 'allot_subscriptions'
]::regclass[]) name;
