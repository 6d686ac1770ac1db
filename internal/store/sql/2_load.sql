-- The write path is two calls: allot_load, then allot_commit.
--
-- Their plans are cached for the life of a connection, and one made while the
-- tables were empty must still be right at a million rows. So the planner is
-- left only index lookups in nested loops. That inflates estimated costs, which
-- would otherwise set off JIT compilation.

-- Reads what a batch is decided from. It is one statement, as only that is one snapshot on Citus too.
-- Given a choice on a tiny table, the planner would read the whole workspace and filter it. So each key
-- is looked up in a subquery of its own, and a holder's tickets are asked for in an order that only their index has.
CREATE OR REPLACE FUNCTION allot_load(
    workspace integer, assignee_ids text[], ticket_ids text[], queue_ids text[], schedule_ids text[], setting_ids text[], heartbeat_ids text[],
    keys uuid[], held_by text
) RETURNS TABLE (what text, name text, n bigint, detail text, payload text)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
AS $$
BEGIN
    RETURN QUERY
    WITH named AS (
        SELECT t.* FROM unnest(ticket_ids) wanted,
        LATERAL (SELECT id, assignee_id, queue_id, doc FROM allot_tickets WHERE workspace_id = workspace AND id = wanted LIMIT 1) t)

    (SELECT 'commit', c.batch::text COLLATE "C", c.number,
            coalesce((SELECT sequence FROM allot_events WHERE workspace_id = workspace ORDER BY sequence DESC LIMIT 1), 0)::text,
            (extract(epoch FROM clock_timestamp()) * 1000000)::bigint::text
     FROM allot_commits c WHERE c.workspace_id = workspace ORDER BY c.number DESC LIMIT 1)

    UNION ALL
    SELECT 'ticket', id, 0, '', doc FROM named

    UNION ALL
    SELECT 'assignee', a.id, 0, '', a.doc
    FROM unnest(assignee_ids || ARRAY(SELECT assignee_id FROM named WHERE assignee_id IS NOT NULL)) wanted,
    LATERAL (SELECT id, doc FROM allot_assignees WHERE workspace_id = workspace AND id = wanted LIMIT 1) a

    UNION ALL
    SELECT 'queue', q.id, 0, '', q.doc
    FROM (SELECT unnest(queue_ids) UNION SELECT queue_id FROM named WHERE queue_id IS NOT NULL) ids (wanted),
    LATERAL (SELECT id, doc FROM allot_queues WHERE workspace_id = workspace AND id = wanted LIMIT 1) q

    UNION ALL
    SELECT 'schedule', s.id, 0, '', s.doc FROM unnest(schedule_ids) wanted,
    LATERAL (SELECT id, doc FROM allot_schedules WHERE workspace_id = workspace AND id = wanted LIMIT 1) s

    UNION ALL
    SELECT 'setting', s.id, 0, '', s.doc FROM unnest(setting_ids) wanted,
    LATERAL (SELECT id, doc FROM allot_settings WHERE workspace_id = workspace AND id = wanted LIMIT 1) s

    UNION ALL
    SELECT 'heartbeat', h.id, h.at, '', '' FROM unnest(heartbeat_ids) wanted,
    LATERAL (SELECT id, at FROM allot_heartbeats WHERE workspace_id = workspace AND id = wanted LIMIT 1) h

    UNION ALL
    SELECT CASE WHEN o.created THEN 'creation' ELSE 'outcome' END, o.key::text, o.sequence, o.fingerprint::text,
           coalesce(o.body, (SELECT e.body FROM allot_events e WHERE e.workspace_id = workspace AND e.sequence = o.sequence))
    FROM unnest(keys) wanted, LATERAL (SELECT * FROM allot_outcomes WHERE workspace_id = workspace AND key = wanted LIMIT 1) o

    -- held_by is null unless someone's holdings are wanted, and then this costs nothing.
    UNION ALL
    (SELECT 'ticket', t.id, 0, 'found', t.doc FROM allot_tickets t
     WHERE t.workspace_id = workspace AND t.assignee_id BETWEEN held_by AND held_by ORDER BY t.assignee_id, t.id);
END $$;

-- The state of a workspace's log, and the id of the event at a sequence. No row means no such workspace.
CREATE OR REPLACE FUNCTION allot_status(workspace integer, at bigint)
RETURNS TABLE (head bigint, head_id uuid, id_at uuid, paused boolean, asleep boolean, signal bigint, rebuild boolean, reconcile boolean, forgotten bigint,
               floor bigint, drops bigint, drops_taken bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
BEGIN
    RETURN QUERY
    SELECT coalesce(h.sequence, 0), coalesce(h.id, l.origin),
           coalesce((SELECT id FROM allot_events WHERE workspace_id = workspace AND sequence = at), CASE WHEN at = 0 AND l.floor = 0 THEN l.origin END),
           l.paused, l.asleep, l.signal,
           (SELECT requested OR state IN ('running', 'failed') FROM allot_runs WHERE workspace_id = workspace AND name = 'rebuild'),
           (SELECT requested FROM allot_runs WHERE workspace_id = workspace AND name = 'reconcile'), l.forgotten,
           l.floor, l.drops, l.drops_taken
    FROM allot_logs l
    LEFT JOIN (SELECT sequence, id FROM allot_events WHERE workspace_id = workspace ORDER BY sequence DESC LIMIT 1) h ON true
    WHERE l.workspace_id = workspace;
END $$;

-- The id of the event at a sequence, and then the events after it, in the columns of selectRecords. It is one statement, so that all are
-- from one history. A node asks after nearly every commit of another's, and planning it would cost four times what running it does.
CREATE OR REPLACE FUNCTION allot_records(workspace integer, after bigint, most integer, page_bytes integer)
RETURNS TABLE (at bigint, event_id uuid, event_type text, ticket text, assignee text, previous_assignee text, payload text, database_format integer)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
AS $$
BEGIN
    RETURN QUERY
    SELECT after, coalesce((SELECT id FROM allot_events WHERE workspace_id = workspace AND sequence = after),
                           (SELECT origin FROM allot_logs WHERE workspace_id = workspace AND after = 0 AND floor = 0),
                           '00000000-0000-0000-0000-000000000000'), '', '', '', '', '', 0
    UNION ALL
    (SELECT sequence, id, type, coalesce(ticket_id, ''), coalesce(assignee_id, ''), coalesce(previous_assignee_id, ''),
            CASE WHEN sum(octet_length(body)) OVER (ORDER BY sequence ROWS UNBOUNDED PRECEDING) - octet_length(body) < page_bytes THEN body END,
            (SELECT format FROM allot_deployment)
     FROM allot_events WHERE workspace_id = workspace AND sequence > after AND sequence <= after + most ORDER BY sequence);
END $$;
