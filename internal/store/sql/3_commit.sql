-- Commits one batch for each of some workspaces, all or nothing. They must be in order of
-- workspace, so that two calls can't deadlock. It raises:
--
--   AL001  what a batch was decided from has changed
--   AL002  it was decided from another history of the database
--   AL003  the workspace is asleep
--   AL004  the workspace has been deleted
--   AL005  the writer is of an older format than the database
--
-- `sole` is the workspace if there is only one, and otherwise null. Citus runs the whole call on
-- that workspace's worker, and needs to see it as a constant in each statement.
-- For the settings, see 2_load.sql.
CREATE OR REPLACE FUNCTION allot_commit(
    sole integer, writer_format integer, batches allot_batch[], guards allot_guard[],
    new_assignees allot_assignee[], changed_assignees allot_assignee[], new_tickets allot_ticket[], changed_tickets allot_ticket[],
    queues allot_queue[], documents allot_document[], heartbeats allot_heartbeat[],
    attributes allot_attribute[], outcomes allot_outcome[], events allot_event[]
) RETURNS json LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET lock_timeout = '1250ms'
AS $$
DECLARE
    b          allot_batch;
    q          allot_queue;
    d          allot_document;
    latest     record;
    landing    allot_landing;
    landings   allot_landing[];
    -- heads[array_position(workspaces, w)] is the head of w's log before its batch.
    workspaces integer[];
    heads      bigint[];
    is_asleep  boolean;
    origin_id  uuid;
    barrier_at bigint;
    dropped_at bigint;
    clock      timestamptz;
    changed    bigint;
    path       text[];
BEGIN
    -- Under any other level the statements below would not see what committed while they waited for the lock.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE EXCEPTION 'Allot needs default_transaction_isolation = ''read committed''';
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    -- A warning is the only sign that a wait for the standby was cancelled.
    IF current_setting('client_min_messages') = 'error' THEN
        PERFORM set_config('client_min_messages', 'warning', true);
    END IF;
    -- Workspaces that share a call don't wait long for one of them: they go on, each by itself.
    IF sole IS NULL THEN
        PERFORM set_config('lock_timeout', '30ms', true);
    END IF;

    -- This keeps the workspace's shard where it is: see pinSQL in commit.go.
    IF current_setting('citus.version', true) IS NOT NULL THEN
        UPDATE allot_logs SET signal = 0 WHERE workspace_id = sole AND signal < 0;
    END IF;

    FOREACH b IN ARRAY batches LOOP
        SELECT asleep, origin, barrier, drop_commit INTO is_asleep, origin_id, barrier_at, dropped_at
        FROM allot_logs WHERE workspace_id = b.workspace_id FOR UPDATE;
        IF NOT FOUND THEN
            RAISE EXCEPTION 'the workspace has been deleted' USING ERRCODE = 'AL004';
        END IF;
        clock := clock_timestamp();

        SELECT c.number, c.batch, c.stats, coalesce(h.sequence, 0) AS head, coalesce(h.id, origin_id) AS head_id INTO latest
        FROM (SELECT number, batch, stats FROM allot_commits WHERE workspace_id = b.workspace_id ORDER BY number DESC LIMIT 1) c
        LEFT JOIN (SELECT sequence, id FROM allot_events WHERE workspace_id = b.workspace_id ORDER BY sequence DESC LIMIT 1) h ON true;

        -- A batch that was sent early names the number that it expected of the one before. Another commit may have taken that.
        IF (latest.number, latest.batch) <> (b.read_number, b.read_batch) THEN
            -- Sent before, and the reply was lost? Answer with a write, so that a
            -- synchronous standby has the batch too before it is acknowledged.
            UPDATE allot_commits SET committed_at = clock WHERE workspace_id = b.workspace_id AND number > b.read_number AND batch = b.id
            RETURNING number, base INTO landing.number, landing.head;
            IF FOUND AND sole IS NULL THEN
                RAISE EXCEPTION 'one of the batches has been sent again by itself' USING ERRCODE = 'AL001';
            ELSIF FOUND THEN
                SELECT id INTO landing.head_id FROM allot_events WHERE workspace_id = sole AND sequence = landing.head;
                landing.head_id := coalesce(landing.head_id, origin_id);
                RETURN to_json(ARRAY[landing]);
            END IF;

            -- A restored database reuses revisions, so guards mean nothing in another history.
            PERFORM FROM allot_commits WHERE workspace_id = b.workspace_id AND number = b.read_number AND batch = b.read_batch;
            IF NOT FOUND THEN
                RAISE EXCEPTION 'the batch was decided from another history' USING ERRCODE = 'AL002';
            END IF;

            PERFORM FROM unnest(guards) g
            WHERE g.workspace_id = b.workspace_id AND g.was <> coalesce(CASE g.kind
                WHEN 'assignee' THEN (SELECT update_id FROM allot_assignees WHERE workspace_id = b.workspace_id AND id = g.id)
                WHEN 'ticket' THEN (SELECT version FROM allot_tickets WHERE workspace_id = b.workspace_id AND id = g.id)
                WHEN 'queue' THEN (SELECT version FROM allot_queues WHERE workspace_id = b.workspace_id AND id = g.id)
                WHEN 'schedule' THEN (SELECT version FROM allot_schedules WHERE workspace_id = b.workspace_id AND id = g.id)
                WHEN 'setting' THEN (SELECT version FROM allot_settings WHERE workspace_id = b.workspace_id AND id = g.id)
                WHEN 'heartbeat' THEN (SELECT at FROM allot_heartbeats WHERE workspace_id = b.workspace_id AND id = g.id) END, -1)
            LIMIT 1;
            IF FOUND OR b.must_be_next OR b.read_number < barrier_at THEN
                RAISE EXCEPTION 'a row that was read has changed' USING ERRCODE = 'AL001';
            END IF;

            -- A new ticket under a dropped one's id can reach the version that was read, but only by events since.
            IF b.read_number < dropped_at THEN
                PERFORM FROM (SELECT g.id FROM unnest(guards) g WHERE g.workspace_id = b.workspace_id AND g.kind = 'ticket'
                              UNION ALL SELECT t.id FROM unnest(changed_tickets) t WHERE t.workspace_id = b.workspace_id) r
                WHERE (SELECT sequence FROM allot_tickets WHERE workspace_id = b.workspace_id AND id = r.id)
                    > (SELECT base FROM allot_commits WHERE workspace_id = b.workspace_id AND number = b.read_number + 1)
                LIMIT 1;
                IF FOUND THEN
                    RAISE EXCEPTION 'a ticket that was read has changed' USING ERRCODE = 'AL001';
                END IF;
            END IF;
        END IF;

        IF b.writes THEN
            IF is_asleep AND b.wakes THEN
                RAISE EXCEPTION 'the workspace is asleep' USING ERRCODE = 'AL003';
            END IF;
            FOR i IN 0 .. jsonb_array_length(b.counted) - 1 LOOP
                path := ARRAY[b.counted -> i ->> 0, b.counted -> i ->> 1];
                latest.stats := jsonb_set(latest.stats, path,
                    to_jsonb(coalesce((latest.stats #> path)::bigint, 0) + (b.counted -> i -> 2)::bigint));
            END LOOP;
            latest.number := latest.number + 1;
            INSERT INTO allot_commits (workspace_id, number, batch, base, committed_at, stats)
            VALUES (b.workspace_id, latest.number, b.id, latest.head, clock, latest.stats);
        END IF;
        workspaces := array_append(workspaces, b.workspace_id);
        heads := array_append(heads, latest.head);
        landings := array_append(landings, (latest.number, latest.head, latest.head_id)::allot_landing);
    END LOOP;

    -- Read under the locks, so that no commit of an older format can follow one of a newer.
    IF writer_format < (SELECT format FROM allot_deployment) THEN
        RAISE EXCEPTION 'the database has a newer format than %', writer_format USING ERRCODE = 'AL005';
    END IF;

    -- The compare-and-set. For a new row it is the primary key.
    -- With a plain `=` on the workspace, the planner could walk the whole table in order of that key.
    IF cardinality(changed_assignees) > 0 THEN
        UPDATE allot_assignees a
        SET update_id = u.update_id, doc = u.doc, load = u.load, status = u.status, queues = u.queues, schedule_id = u.schedule_id,
            sequence = heads[array_position(workspaces, u.workspace_id)] + u.last,
            last_given = CASE WHEN u.given > 0 THEN heads[array_position(workspaces, u.workspace_id)] + u.given ELSE a.last_given END
        FROM unnest(changed_assignees) u
        WHERE a.workspace_id = ANY (ARRAY[coalesce(sole, u.workspace_id)]) AND a.id = u.id AND a.update_id = u.was;
        GET DIAGNOSTICS changed = ROW_COUNT;
        IF changed <> cardinality(changed_assignees) THEN
            RAISE EXCEPTION 'an update_id has changed' USING ERRCODE = 'AL001';
        END IF;
    END IF;
    IF cardinality(new_assignees) > 0 THEN
        INSERT INTO allot_assignees (workspace_id, id, update_id, doc, load, status, queues, schedule_id, sequence, last_given)
        SELECT workspace_id, id, update_id, doc, load, status, u.queues, schedule_id, heads[array_position(workspaces, workspace_id)] + last,
               CASE WHEN given > 0 THEN heads[array_position(workspaces, workspace_id)] + given ELSE 0 END
        FROM unnest(new_assignees) u;
    END IF;

    IF cardinality(changed_tickets) > 0 THEN
        UPDATE allot_tickets t
        SET version = u.version, doc = u.doc, status = u.status, assignee_id = u.assignee_id, queue_id = u.queue_id,
            escalation = u.escalation, wake_at = u.wake_at, late = u.late, sequence = heads[array_position(workspaces, u.workspace_id)] + u.last
        FROM unnest(changed_tickets) u
        WHERE t.workspace_id = ANY (ARRAY[coalesce(sole, u.workspace_id)]) AND t.id = u.id AND t.version = u.was;
        GET DIAGNOSTICS changed = ROW_COUNT;
        IF changed <> cardinality(changed_tickets) THEN
            RAISE EXCEPTION 'a ticket''s version has changed' USING ERRCODE = 'AL001';
        END IF;
    END IF;
    IF cardinality(new_tickets) > 0 THEN
        INSERT INTO allot_tickets (workspace_id, id, version, doc, created_at, weight, status, assignee_id, queue_id, escalation, wake_at, late, sequence)
        SELECT workspace_id, id, version, doc, created_at, weight, status, assignee_id, queue_id, escalation, wake_at, late,
               heads[array_position(workspaces, workspace_id)] + last
        FROM unnest(new_tickets);
    END IF;

    FOREACH q IN ARRAY queues LOOP
        INSERT INTO allot_queues AS old (workspace_id, id, version, doc, deleted, overflow_queue_id, schedule_id, sequence)
        VALUES (q.workspace_id, q.id, q.version, q.doc, q.deleted, q.overflow_queue_id, q.schedule_id,
                heads[array_position(workspaces, q.workspace_id)] + q.last)
        ON CONFLICT (workspace_id, id) DO UPDATE
        SET version = excluded.version, doc = excluded.doc, deleted = excluded.deleted,
            overflow_queue_id = excluded.overflow_queue_id, schedule_id = excluded.schedule_id, sequence = excluded.sequence
        WHERE old.version = q.was;
        IF NOT FOUND THEN
            RAISE EXCEPTION 'a queue''s version has changed' USING ERRCODE = 'AL001';
        END IF;
    END LOOP;

    FOREACH d IN ARRAY documents LOOP
        d.last := heads[array_position(workspaces, d.workspace_id)] + d.last;
        IF d.kind = 'schedule' THEN
            INSERT INTO allot_schedules AS old VALUES (d.workspace_id, d.id, d.version, d.last, d.deleted, d.doc)
            ON CONFLICT (workspace_id, id) DO UPDATE
            SET version = excluded.version, sequence = excluded.sequence, deleted = excluded.deleted, doc = excluded.doc WHERE old.version = d.was;
        ELSE
            INSERT INTO allot_settings AS old VALUES (d.workspace_id, d.id, d.version, d.last, d.doc)
            ON CONFLICT (workspace_id, id) DO UPDATE
            SET version = excluded.version, sequence = excluded.sequence, doc = excluded.doc WHERE old.version = d.was;
        END IF;
        IF NOT FOUND THEN
            RAISE EXCEPTION 'the version of a % has changed', d.kind USING ERRCODE = 'AL001';
        END IF;
    END LOOP;

    IF cardinality(heartbeats) > 0 THEN
        INSERT INTO allot_heartbeats AS old SELECT * FROM unnest(heartbeats)
        ON CONFLICT (workspace_id, id) DO UPDATE SET at = greatest(old.at, excluded.at);
    END IF;

    IF cardinality(attributes) > 0 THEN
        INSERT INTO allot_attributes AS old (workspace_id, ticket_id, digest, value) SELECT * FROM unnest(attributes)
        ON CONFLICT (workspace_id, ticket_id, digest) DO UPDATE SET retired_at = NULL WHERE old.retired_at IS NOT NULL;
    END IF;

    IF cardinality(outcomes) > 0 THEN
        INSERT INTO allot_outcomes (workspace_id, key, fingerprint, created, body, stored_at, sequence)
        SELECT workspace_id, key, fingerprint, created, body, clock, heads[array_position(workspaces, workspace_id)] + at
        FROM unnest(outcomes);
    END IF;

    IF cardinality(events) > 0 THEN
        INSERT INTO allot_events (workspace_id, id, type, ticket_id, assignee_id, previous_assignee_id, queue_id, body, run, sequence)
        SELECT workspace_id, id, type, ticket_id, assignee_id, previous_assignee_id, queue_id, body, run,
               heads[array_position(workspaces, workspace_id)] + at
        FROM unnest(events);
    END IF;
    RETURN to_json(landings);
END $$;
