-- The write path is two calls: allot_load, then allot_commit.
--
-- Their plans are cached for the life of a connection, and one made while the
-- tables were empty must still be right at a million rows. So the planner is
-- left only index lookups in nested loops. That inflates estimated costs, which
-- would otherwise set off JIT compilation.

-- The id of the event at a sequence, or null beyond the head.
CREATE FUNCTION allot_event_id(at bigint) RETURNS uuid LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF at = 0 THEN
        RETURN (SELECT origin FROM deployment);
    END IF;
    RETURN (SELECT id FROM events WHERE sequence = at);
END $$;

-- The head of the log, and the id of the event at a sequence. Nodes poll this.
CREATE FUNCTION allot_log_status(at bigint, OUT head bigint, OUT head_id uuid, OUT id_at uuid)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
BEGIN
    head := (SELECT sequence FROM log_head);
    head_id := allot_event_id(head);
    id_at := CASE WHEN at = head THEN head_id ELSE allot_event_id(at) END;
END $$;

-- The log's lock orders all commits. 418430873460 is "allot" in ASCII.
CREATE FUNCTION allot_lock_log() RETURNS void LANGUAGE plpgsql SET lock_timeout = '1250ms' AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(418430873460);
END $$;

-- Being STABLE, it reads everything from one snapshot.
CREATE FUNCTION allot_load(
    assignee_ids text[], ticket_ids text[], queue_ids text[], keys uuid[], held_by text, users_of text
) RETURNS TABLE (what text, name text, n bigint, detail text, payload text)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
BEGIN
    RETURN QUERY
    WITH named AS (SELECT t.id, t.assignee_id, t.doc FROM tickets t WHERE t.id = ANY (ticket_ids))
    (SELECT 'commit', c.batch::text, c.number, (SELECT sequence::text FROM log_head),
            (extract(epoch FROM clock_timestamp()) * 1000000)::bigint::text
     FROM commits c ORDER BY c.number DESC LIMIT 1)
    UNION ALL
    SELECT 'ticket', id COLLATE "default", 0, '', doc FROM named
    UNION ALL
    SELECT 'assignee', a.id COLLATE "default", 0, '', a.doc FROM assignees a
    WHERE a.id = ANY (assignee_ids || ARRAY(SELECT assignee_id FROM named WHERE assignee_id IS NOT NULL));

    IF cardinality(queue_ids) > 0 THEN
        RETURN QUERY SELECT 'queue', q.id, 0::bigint, '', q.doc FROM queues q WHERE q.id = ANY (queue_ids);
    END IF;

    IF cardinality(keys) > 0 THEN
        RETURN QUERY
        SELECT CASE WHEN o.created THEN 'creation' ELSE 'outcome' END, o.key::text, o.sequence, o.fingerprint::text,
               coalesce(o.body, (SELECT e.body FROM events e WHERE e.sequence = o.sequence))
        FROM outcomes o WHERE o.key = ANY (keys);
    END IF;

    IF held_by <> '' THEN
        RETURN QUERY SELECT 'ticket', t.id, 0::bigint, 'surveyed', t.doc FROM tickets t WHERE t.assignee_id = held_by ORDER BY t.id || '';
    END IF;

    IF users_of <> '' THEN
        RETURN QUERY
        (SELECT 'assignee', a.id, 0::bigint, 'surveyed', a.doc FROM assignees a
         WHERE a.queues @> ARRAY[users_of] AND a.status <> 'removed' LIMIT 1)
        UNION ALL
        (SELECT 'ticket', t.id, 0, 'surveyed', t.doc FROM tickets t
         WHERE t.queue_id = users_of AND t.status IN ('open', 'offered', 'assigned', 'parked') LIMIT 1)
        UNION ALL
        (SELECT 'queue', q.id, 0, 'surveyed', q.doc FROM queues q WHERE q.overflow_queue_id = users_of AND NOT q.deleted LIMIT 1);
    END IF;
END $$;

-- Commits one batch, or raises AL001 because what it was decided from has changed.
--
-- Each group of arrays is a table on its side. A `was` is the revision as read,
-- or -1 for a row that didn't exist. `last`, `given` and `at` count events from
-- the start of the batch. An empty id is null. They are unnested in a select
-- list, which streams; in FROM, each would first be copied to a store of its own.
CREATE FUNCTION allot_commit(
    this_batch uuid, read_number bigint, read_batch uuid, must_be_next boolean, counted jsonb,
    g_kind text[], g_id text[], g_was bigint[],
    a_id text[], a_was bigint[], a_update_id bigint[], a_last bigint[], a_given bigint[],
    a_load bigint[], a_status text[], a_queues text[],
    t_id text[], t_was bigint[], t_version bigint[], t_last bigint[], t_created_at timestamptz[], t_weight bigint[],
    t_status text[], t_assignee text[], t_queue text[], t_escalation text[],
    q_id text[], q_was bigint[], q_version bigint[], q_last bigint[], q_deleted boolean[], q_overflow text[], q_doc text[],
    e_id uuid[], e_type text[], e_ticket text[], e_assignee text[], e_previous text[], e_queue text[],
    o_key uuid[], o_fingerprint uuid[], o_at bigint[], o_created boolean[], o_body text[],
    a_doc text[], t_doc text[], e_body text[], -- The largest come last, so that lib/pq grows its buffer less often.
    OUT commit_number bigint, OUT head bigint, OUT head_id uuid
) LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
DECLARE
    latest  commits;
    clock   timestamptz;
    changed bigint;
    path    text[];
BEGIN
    -- Under any other level the statements below would not see what committed while they waited for the lock.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE EXCEPTION 'Allot needs default_transaction_isolation = ''read committed''';
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;

    PERFORM allot_lock_log();
    clock := clock_timestamp();
    SELECT * INTO latest FROM commits ORDER BY number DESC LIMIT 1;

    IF latest.batch <> read_batch THEN
        -- Sent before, and the reply was lost? Answer with a write, so that a
        -- synchronous standby has the batch too before it is acknowledged.
        UPDATE commits SET committed_at = clock WHERE number > read_number AND batch = this_batch
        RETURNING number, base INTO commit_number, head;
        IF FOUND THEN
            head_id := allot_event_id(head);
            RETURN;
        END IF;

        -- A restored database reuses revisions, so guards mean nothing in another history.
        IF NOT EXISTS (SELECT FROM commits WHERE number = read_number AND batch = read_batch) THEN
            RAISE EXCEPTION 'the batch was decided from another history' USING ERRCODE = 'AL002';
        END IF;

        IF must_be_next OR EXISTS (
            SELECT FROM unnest(g_kind, g_id, g_was) AS g(kind, id, was)
            WHERE g.was <> coalesce(CASE g.kind
                WHEN 'assignee' THEN (SELECT update_id FROM assignees WHERE id = g.id)
                WHEN 'ticket' THEN (SELECT version FROM tickets WHERE id = g.id)
                ELSE (SELECT version FROM queues WHERE id = g.id) END, -1)
        ) THEN
            RAISE EXCEPTION 'a row that was read has changed' USING ERRCODE = 'AL001';
        END IF;
    END IF;

    SELECT sequence, id INTO head, head_id FROM events ORDER BY sequence DESC LIMIT 1;
    IF NOT FOUND THEN
        head := 0;
        head_id := allot_event_id(0);
    END IF;
    commit_number := latest.number;
    IF cardinality(e_id) + cardinality(o_key) = 0 THEN
        RETURN;
    END IF;

    -- The compare-and-set. For a new row it is the primary key.
    -- A plain `id = u.id` would let the planner walk the whole table in order of id.
    IF -1 < ANY (a_was) THEN
        UPDATE assignees a
        SET update_id = u.update_id, sequence = head + u.last, load = u.load, status = u.status, doc = u.doc,
            queues = string_to_array(u.queues, E'\t'),
            last_given = CASE WHEN u.given > 0 THEN head + u.given ELSE a.last_given END
        FROM (SELECT unnest(a_id) AS id, unnest(a_was) AS was, unnest(a_update_id) AS update_id, unnest(a_last) AS last,
                     unnest(a_given) AS given, unnest(a_load) AS load, unnest(a_status) AS status, unnest(a_queues) AS queues,
                     unnest(a_doc) AS doc) u
        WHERE u.was > -1 AND a.id = ANY (ARRAY[u.id]) AND a.update_id = u.was;
        GET DIAGNOSTICS changed = ROW_COUNT;
        IF changed <> cardinality(array_remove(a_was, -1)) THEN
            RAISE EXCEPTION 'an update_id has changed' USING ERRCODE = 'AL001';
        END IF;
    END IF;
    IF -1 = ANY (a_was) THEN
        INSERT INTO assignees (id, update_id, sequence, last_given, load, status, queues, doc)
        SELECT id, update_id, head + last, CASE WHEN given > 0 THEN head + given ELSE 0 END,
               load, status, string_to_array(queues, E'\t'), doc
        FROM (SELECT unnest(a_id) AS id, unnest(a_was) AS was, unnest(a_update_id) AS update_id, unnest(a_last) AS last,
                     unnest(a_given) AS given, unnest(a_load) AS load, unnest(a_status) AS status, unnest(a_queues) AS queues,
                     unnest(a_doc) AS doc) u
        WHERE was = -1;
    END IF;

    IF -1 < ANY (t_was) THEN
        UPDATE tickets t
        SET version = u.version, sequence = head + u.last, status = u.status, assignee_id = nullif(u.assignee, ''),
            queue_id = nullif(u.queue, ''), escalation = nullif(u.escalation, ''), doc = u.doc
        FROM (SELECT unnest(t_id) AS id, unnest(t_was) AS was, unnest(t_version) AS version, unnest(t_last) AS last,
                     unnest(t_status) AS status, unnest(t_assignee) AS assignee, unnest(t_queue) AS queue, unnest(t_escalation) AS escalation,
                     unnest(t_doc) AS doc) u
        WHERE u.was > -1 AND t.id = ANY (ARRAY[u.id]) AND t.version = u.was;
        GET DIAGNOSTICS changed = ROW_COUNT;
        IF changed <> cardinality(array_remove(t_was, -1)) THEN
            RAISE EXCEPTION 'a ticket''s version has changed' USING ERRCODE = 'AL001';
        END IF;
    END IF;
    IF -1 = ANY (t_was) THEN
        INSERT INTO tickets (id, version, sequence, created_at, weight, status, assignee_id, queue_id, escalation, doc)
        SELECT id, version, head + last, created_at, weight, status, nullif(assignee, ''), nullif(queue, ''), nullif(escalation, ''), doc
        FROM (SELECT unnest(t_id) AS id, unnest(t_was) AS was, unnest(t_version) AS version, unnest(t_last) AS last,
                     unnest(t_created_at) AS created_at, unnest(t_weight) AS weight, unnest(t_status) AS status, unnest(t_assignee) AS assignee,
                     unnest(t_queue) AS queue, unnest(t_escalation) AS escalation, unnest(t_doc) AS doc) u
        WHERE was = -1;
    END IF;

    FOR i IN 1 .. cardinality(q_id) LOOP
        INSERT INTO queues AS q (id, version, sequence, deleted, overflow_queue_id, doc)
        VALUES (q_id[i], q_version[i], head + q_last[i], q_deleted[i], nullif(q_overflow[i], ''), q_doc[i])
        ON CONFLICT (id) DO UPDATE
        SET version = excluded.version, sequence = excluded.sequence, deleted = excluded.deleted,
            overflow_queue_id = excluded.overflow_queue_id, doc = excluded.doc
        WHERE q.version = q_was[i];
        IF NOT FOUND THEN
            RAISE EXCEPTION 'a queue''s version has changed' USING ERRCODE = 'AL001';
        END IF;
    END LOOP;

    IF cardinality(o_key) > 0 THEN
        INSERT INTO outcomes (key, fingerprint, sequence, stored_at, created, body)
        SELECT key, fingerprint, head + at, clock, created, nullif(body, '')
        FROM (SELECT unnest(o_key) AS key, unnest(o_fingerprint) AS fingerprint, unnest(o_at) AS at, unnest(o_created) AS created,
                     unnest(o_body) AS body) u;
    END IF;

    -- e_body is what follows the sequence.
    INSERT INTO events (sequence, id, type, ticket_id, assignee_id, previous_assignee_id, queue_id, body)
    SELECT head + at, id, type, nullif(ticket, ''), nullif(assignee, ''), nullif(previous, ''), nullif(queue, ''),
           ('{"sequence":' || (head + at)::text) || body
    FROM (SELECT generate_series(1, cardinality(e_id)) AS at, unnest(e_id) AS id, unnest(e_type) AS type, unnest(e_ticket) AS ticket,
                 unnest(e_assignee) AS assignee, unnest(e_previous) AS previous, unnest(e_queue) AS queue, unnest(e_body) AS body) u;

    -- counted is a list of [group, name, change].
    FOR i IN 0 .. jsonb_array_length(counted) - 1 LOOP
        path := ARRAY[counted -> i ->> 0, counted -> i ->> 1];
        latest.stats := jsonb_set(latest.stats, path,
            to_jsonb(coalesce((latest.stats #> path)::bigint, 0) + (counted -> i -> 2)::bigint));
    END LOOP;
    commit_number := latest.number + 1;
    INSERT INTO commits VALUES (commit_number, this_batch, head, clock, latest.stats);
END $$;
