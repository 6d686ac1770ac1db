-- Fills an empty database of format 1 with a history that `verify` accepts. It runs in one transaction, after
-- a table `size` has been made. The assignees come first. Then each ticket in turn has `steps` events:
-- it is created, edited, given to the next assignee, and closed.

CREATE FUNCTION pg_temp.assignee(n bigint, update_id bigint) RETURNS text LANGUAGE sql AS $$
    SELECT '{"id":"A-' || n || '","name":null,"status":"available","capacity":4,"load":' || update_id % 2 ||
        ',"update_id":' || update_id || ',"queues":[],"skills":[]}'
$$;

CREATE FUNCTION pg_temp.ticket(n bigint, step bigint, steps bigint, holder bigint) RETURNS text LANGUAGE sql AS $$
    SELECT '{"id":"T-' || n || '","subject":"Edit ' || least(step, steps - 2) || '","priority":"normal",' ||
        CASE steps - step
            WHEN 0 THEN '"status":"closed","assignee_id":null,"last_assignee_id":"A-' || holder || '"'
            WHEN 1 THEN '"status":"assigned","assignee_id":"A-' || holder || '","last_assignee_id":"A-' || holder || '"'
            ELSE '"status":"open","assignee_id":null,"last_assignee_id":null' END ||
        ',"attributes":{},"version":' || step || ',"created_at":"2025-01-01T00:00:00Z","updated_at":"2025-01-01T00:00:00Z","queue_id":null,' ||
        '"skills":[],"weight":1,"queued_at":null,"offer_expires_at":null,"passed_by":[],"escalation":null,"review_of":null}'
$$;

CREATE FUNCTION pg_temp.event_id(sequence bigint) RETURNS uuid LANGUAGE sql AS $$
    SELECT lpad(to_hex(sequence), 32, '0')::uuid
$$;

CREATE FUNCTION pg_temp.event(sequence bigint, type text, command text, ticket text, assignee text, before text) RETURNS text LANGUAGE sql AS $$
    SELECT '{"sequence":' || sequence || ',"id":"' || pg_temp.event_id(sequence) || '","type":"' || type ||
        '","occurred_at":"2025-01-01T00:00:00Z","recorded_at":"2025-01-01T00:00:00Z","actor":"admin","on_behalf_of":null,' ||
        '"correlation_id":"00000000-0000-0000-0000-000000000000","command":"' || command || '","reason":null,"ticket":' || ticket ||
        ',"assignee":' || assignee || ',"previous_assignee":null,"queue":null,"before":{' || before || '}}'
$$;

-- Building an index afterwards is several times faster than keeping it.
CREATE TEMP TABLE set_aside AS SELECT indexname, indexdef FROM pg_indexes WHERE indexname ~ '^(allot_)?(events|tickets)_by_';
DO $$ BEGIN EXECUTE (SELECT 'DROP INDEX ' || string_agg(indexname, ', ') FROM set_aside); END $$;

INSERT INTO events
SELECT n + 1, pg_temp.event_id(n + 1), 'assignee.created', NULL, 'A-' || n, NULL, NULL,
    pg_temp.event(n + 1, 'assignee.created', 'create_assignee', 'null', pg_temp.assignee(n, 0), '')
FROM size, generate_series(0, assignees - 1) n;

INSERT INTO events
SELECT sequence, pg_temp.event_id(sequence), type, 'T-' || n, CASE WHEN held THEN 'A-' || holder END, NULL, NULL,
    pg_temp.event(sequence, type, command, pg_temp.ticket(n, step, steps, holder),
        CASE WHEN held THEN pg_temp.assignee(holder, update_id) ELSE 'null' END,
        CASE WHEN step > 1 THEN '"ticket":{' || was || ',"version":' || step - 1 || '}' ELSE '' END ||
        CASE WHEN held THEN ',"assignee":{"load":' || (update_id - 1) % 2 || ',"update_id":' || update_id - 1 || '}' ELSE '' END)
FROM (
    SELECT *, assignees + i + 1 AS sequence, n % assignees AS holder, step >= steps - 1 AS held, n / assignees * 2 + 2 - (steps - step) AS update_id,
        CASE step WHEN 1 THEN 'ticket.created' WHEN steps THEN 'ticket.closed' WHEN steps - 1 THEN 'ticket.assigned' ELSE 'ticket.updated' END AS type,
        CASE step WHEN 1 THEN 'create_ticket' WHEN steps THEN 'close' WHEN steps - 1 THEN 'assign' ELSE 'update_ticket' END AS command,
        CASE step WHEN steps THEN '"status":"assigned","assignee_id":"A-' || n % assignees || '"'
            WHEN steps - 1 THEN '"status":"open","assignee_id":null,"last_assignee_id":null'
            ELSE '"subject":"Edit ' || step - 1 || '"' END AS was
    FROM (SELECT *, i / steps AS n, i % steps + 1 AS step FROM (SELECT *, generate_series(0, tickets * steps - 1) AS i FROM size) counted) placed
    OFFSET 0) described;

INSERT INTO tickets
SELECT 'T-' || n, steps, assignees + (n + 1) * steps, '2025-01-01T00:00:00Z', 1, 'closed', NULL, NULL, NULL, pg_temp.ticket(n, steps, steps, n % assignees)
FROM size, generate_series(0, tickets - 1) n;

INSERT INTO assignees
SELECT 'A-' || n, update_id, sequence, sequence - 1, 0, 'available', '{}', pg_temp.assignee(n, update_id)
FROM size, generate_series(0, assignees - 1) n,
    LATERAL (SELECT (tickets - 1 - n) / assignees AS round) last,
    LATERAL (SELECT round * 2 + 2 AS update_id, assignees + (round * assignees + n + 1) * steps AS sequence) left_as;

INSERT INTO outcomes
SELECT pg_temp.event_id(n), pg_temp.event_id(n), assignees + n * steps + 1, now(), true, NULL FROM size, generate_series(0, tickets - 1) n;

INSERT INTO commits
SELECT 1, gen_random_uuid(), 0, now(), jsonb_build_object('tickets', jsonb_build_object('closed', tickets), 'events', jsonb_build_object(
    'assignee.created', assignees, 'ticket.created', tickets, 'ticket.updated', tickets * (steps - 3), 'ticket.assigned', tickets, 'ticket.closed', tickets))
FROM size;

DO $$ BEGIN EXECUTE (SELECT string_agg(indexdef, '; ') FROM set_aside); END $$;
