-- Once the tables are distributed, Citus has to plan each statement with its workspace in
-- hand, and can run a commit whole on the worker that has the workspace.
DO $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN;
    END IF;
    PERFORM FROM pg_dist_partition WHERE logicalrelid = 'allot_logs'::regclass;
    IF FOUND THEN
        ALTER FUNCTION allot_load SET plan_cache_mode = force_custom_plan;
        ALTER FUNCTION allot_status SET plan_cache_mode = force_custom_plan;
        ALTER FUNCTION allot_commit SET plan_cache_mode = force_custom_plan;
        PERFORM create_distributed_function('allot_commit'::regproc::regprocedure, 'sole', colocate_with => 'allot_logs');
    END IF;
END $$;
