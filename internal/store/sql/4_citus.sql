-- Fits the functions to how far `allot distribute` has come. On plain Postgres it does nothing.
DO $$
DECLARE
    distributed regclass[];
    name        regprocedure;
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN;
    END IF;
    distributed := ARRAY(SELECT logicalrelid FROM pg_dist_partition);
    -- Citus sends the workers a type only if it is in a function's signature, and allot_commit has this one in its body.
    CREATE OR REPLACE FUNCTION allot_send_types(allot_landing) RETURNS void LANGUAGE sql AS '';
    FOREACH name IN ARRAY ARRAY['allot_load', 'allot_status', 'allot_records', 'allot_commit']::regproc[] LOOP
        -- Citus has to plan each statement with its workspace in hand.
        IF 'allot_deployment'::regclass = ANY (distributed) THEN
            EXECUTE format('ALTER FUNCTION %s SET plan_cache_mode = force_custom_plan', name);
        END IF;
        -- The call then runs whole on the worker that has the workspace, and the coordinator only passes it on.
        IF 'allot_logs'::regclass = ANY (distributed) THEN
            PERFORM create_distributed_function(name, '$1', colocate_with => 'allot_logs');
        END IF;
    END LOOP;
END $$;
