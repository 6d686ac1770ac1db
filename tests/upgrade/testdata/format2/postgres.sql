SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE TYPE public.allot_assignee AS (
	workspace_id integer,
	id text,
	was bigint,
	update_id bigint,
	last bigint,
	doc text,
	given bigint,
	load bigint,
	status text,
	queues text[],
	schedule_id text
);

CREATE TYPE public.allot_attribute AS (
	workspace_id integer,
	ticket_id text,
	digest uuid,
	value text
);

CREATE TYPE public.allot_batch AS (
	workspace_id integer,
	id uuid,
	read_number bigint,
	read_batch uuid,
	must_be_next boolean,
	writes boolean,
	wakes boolean,
	counted jsonb
);

CREATE TYPE public.allot_document AS (
	workspace_id integer,
	id text,
	was bigint,
	version bigint,
	last bigint,
	doc text,
	kind text,
	deleted boolean
);

CREATE TYPE public.allot_event AS (
	workspace_id integer,
	at bigint,
	id uuid,
	type text,
	ticket_id text,
	assignee_id text,
	previous_assignee_id text,
	queue_id text,
	body text,
	run smallint
);

CREATE TYPE public.allot_guard AS (
	workspace_id integer,
	kind text,
	id text,
	was bigint
);

CREATE TYPE public.allot_heartbeat AS (
	workspace_id integer,
	id text,
	at bigint
);

CREATE TYPE public.allot_landing AS (
	number bigint,
	head bigint,
	head_id uuid
);

CREATE TYPE public.allot_outcome AS (
	workspace_id integer,
	key uuid,
	fingerprint uuid,
	at bigint,
	created boolean,
	body text
);

CREATE TYPE public.allot_queue AS (
	workspace_id integer,
	id text,
	was bigint,
	version bigint,
	last bigint,
	doc text,
	deleted boolean,
	overflow_queue_id text,
	schedule_id text
);

CREATE TYPE public.allot_ticket AS (
	workspace_id integer,
	id text,
	was bigint,
	version bigint,
	last bigint,
	doc text,
	created_at timestamp with time zone,
	weight bigint,
	status text,
	assignee_id text,
	queue_id text,
	escalation text,
	wake_at timestamp with time zone,
	late boolean
);

CREATE FUNCTION public.allot_commit(sole integer, writer_format integer, batches public.allot_batch[], guards public.allot_guard[], new_assignees public.allot_assignee[], changed_assignees public.allot_assignee[], new_tickets public.allot_ticket[], changed_tickets public.allot_ticket[], queues public.allot_queue[], documents public.allot_document[], heartbeats public.allot_heartbeat[], attributes public.allot_attribute[], outcomes public.allot_outcome[], events public.allot_event[]) RETURNS json
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '1250ms'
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

CREATE FUNCTION public.allot_load(workspace integer, assignee_ids text[], ticket_ids text[], queue_ids text[], schedule_ids text[], setting_ids text[], heartbeat_ids text[], keys uuid[], held_by text) RETURNS TABLE(what text, name text, n bigint, detail text, payload text)
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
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

CREATE FUNCTION public.allot_lock_directory() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    PERFORM FROM allot_directory FOR UPDATE;
    DELETE FROM allot_directory_changes WHERE number < (SELECT max(number) - 10000 FROM allot_directory_changes);
    RETURN NULL;
END $$;

CREATE FUNCTION public.allot_note_change() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    latest bigint := (SELECT number FROM allot_directory_changes ORDER BY number DESC LIMIT 1);
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        INSERT INTO allot_directory_changes (number) VALUES (latest + 1);
    ELSIF TG_TABLE_NAME = 'allot_workspaces' THEN
        INSERT INTO allot_directory_changes (number, workspace) VALUES (latest + 1, coalesce(NEW.id, OLD.id));
    ELSE
        INSERT INTO allot_directory_changes (number, key_hash) VALUES (latest + 1, CASE WHEN OLD.hash <> NEW.hash THEN NULL ELSE coalesce(NEW.hash, OLD.hash) END);
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION public.allot_records(workspace integer, after bigint, most integer, page_bytes integer) RETURNS TABLE(at bigint, event_id uuid, event_type text, ticket text, assignee text, previous_assignee text, payload text, database_format integer)
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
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

CREATE FUNCTION public.allot_refuse_rewrite() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF current_setting('allot.forgetting', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'the log is append-only: % is refused', TG_OP;
END $$;

CREATE FUNCTION public.allot_status(workspace integer, at bigint) RETURNS TABLE(head bigint, head_id uuid, id_at uuid, paused boolean, asleep boolean, signal bigint, rebuild boolean, reconcile boolean, forgotten bigint, floor bigint, drops bigint, drops_taken bigint)
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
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

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.allot_assignees (
    id text NOT NULL COLLATE pg_catalog."C",
    update_id bigint NOT NULL,
    sequence bigint NOT NULL,
    last_given bigint NOT NULL,
    load bigint NOT NULL,
    status text NOT NULL,
    queues text[] NOT NULL,
    doc text NOT NULL,
    workspace_id integer NOT NULL,
    schedule_id text COLLATE pg_catalog."C"
)
WITH (fillfactor='50');

CREATE TABLE public.allot_attributes (
    workspace_id integer NOT NULL,
    ticket_id text NOT NULL COLLATE pg_catalog."C",
    digest uuid NOT NULL,
    value text NOT NULL,
    retired_at timestamp with time zone
);

CREATE TABLE public.allot_audit (
    workspace_id integer NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    of_deployment boolean NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    target text
);

CREATE TABLE public.allot_checkpoints (
    workspace_id integer NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    sequence bigint NOT NULL,
    doc text NOT NULL,
    review_of text COLLATE pg_catalog."C"
);

CREATE TABLE public.allot_commits (
    number bigint NOT NULL,
    batch uuid NOT NULL,
    base bigint NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    stats jsonb NOT NULL,
    workspace_id integer NOT NULL
);

CREATE TABLE public.allot_dead_letters (
    id bigint NOT NULL,
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    sequence bigint NOT NULL,
    event_id uuid NOT NULL,
    event_type text NOT NULL,
    aggregate_id text,
    source_version bigint,
    reason text NOT NULL,
    first_failed_at timestamp with time zone NOT NULL,
    last_failed_at timestamp with time zone NOT NULL,
    attempts bigint NOT NULL,
    payload_hash text NOT NULL,
    correlation_id text,
    state text NOT NULL,
    workspace_id integer NOT NULL
);

CREATE TABLE public.allot_deployment (
    only_row boolean NOT NULL,
    origin uuid NOT NULL,
    format integer DEFAULT 2 NOT NULL,
    functions text DEFAULT ''::text NOT NULL,
    CONSTRAINT deployment_has_one_row CHECK (only_row)
);

CREATE TABLE public.allot_directory (
    only_row boolean NOT NULL,
    CONSTRAINT allot_directory_has_one_row CHECK (only_row)
);

CREATE TABLE public.allot_directory_changes (
    number bigint NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    key_hash text,
    workspace integer
);

CREATE TABLE public.allot_drops (
    workspace_id integer NOT NULL,
    number bigint NOT NULL,
    ticket_id text NOT NULL COLLATE pg_catalog."C",
    queue_id text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE public.allot_events (
    sequence bigint NOT NULL,
    id uuid NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    ticket_id text COLLATE pg_catalog."C",
    assignee_id text COLLATE pg_catalog."C",
    previous_assignee_id text COLLATE pg_catalog."C",
    queue_id text COLLATE pg_catalog."C",
    body text NOT NULL,
    workspace_id integer NOT NULL,
    run smallint
);

CREATE TABLE public.allot_heartbeats (
    workspace_id integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL
)
WITH (fillfactor='50');

CREATE TABLE public.allot_jobs (
    workspace_id integer NOT NULL,
    id uuid NOT NULL,
    of_deployment boolean NOT NULL,
    kind text NOT NULL,
    target text NOT NULL,
    state text DEFAULT 'running'::text NOT NULL,
    done bigint DEFAULT 0 NOT NULL,
    total bigint DEFAULT 0 NOT NULL,
    error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    actor text DEFAULT ''::text NOT NULL,
    former_id text,
    through bigint DEFAULT 0 NOT NULL,
    erasure bigint DEFAULT 0 NOT NULL,
    held_back_by text[] DEFAULT '{}'::text[] NOT NULL
);

CREATE TABLE public.allot_keys (
    id text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    hash text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    workspace_id integer NOT NULL,
    of_deployment boolean DEFAULT false NOT NULL,
    expires_at timestamp with time zone,
    assignee_id text COLLATE pg_catalog."C",
    revivals bigint DEFAULT 0 NOT NULL,
    CONSTRAINT allot_keys_agent_has_assignee CHECK ((((role = 'agent'::text) = (assignee_id IS NOT NULL)) AND (NOT ((role = 'agent'::text) AND of_deployment)))),
    CONSTRAINT allot_keys_role_known CHECK ((role = ANY (ARRAY['agent'::text, 'reader'::text, 'writer'::text, 'admin'::text])))
);

CREATE TABLE public.allot_leases (
    workspace_id integer NOT NULL,
    wake_at timestamp with time zone NOT NULL,
    holder uuid
);

CREATE TABLE public.allot_logs (
    workspace_id integer NOT NULL,
    origin uuid DEFAULT gen_random_uuid() NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    paused_until timestamp with time zone,
    asleep boolean NOT NULL,
    signal bigint DEFAULT 0 NOT NULL,
    last_letter bigint DEFAULT 0 NOT NULL,
    barrier bigint DEFAULT 0 NOT NULL,
    rewrites bigint DEFAULT 0 NOT NULL,
    erasures bigint DEFAULT 0 NOT NULL,
    forgotten bigint DEFAULT 0 NOT NULL,
    floor bigint DEFAULT 0 NOT NULL,
    floor_events jsonb DEFAULT '{}'::jsonb NOT NULL,
    floor_wanted bigint DEFAULT 0 NOT NULL,
    drops bigint DEFAULT 0 NOT NULL,
    drops_taken bigint DEFAULT 0 NOT NULL,
    drop_commit bigint DEFAULT 0 NOT NULL
);

CREATE TABLE public.allot_migrations (
    name text NOT NULL,
    checksum text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.allot_nodes (
    id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    serving_since timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.allot_outcomes (
    key uuid NOT NULL,
    fingerprint uuid NOT NULL,
    sequence bigint NOT NULL,
    stored_at timestamp with time zone NOT NULL,
    created boolean NOT NULL,
    body text,
    workspace_id integer NOT NULL
);

CREATE TABLE public.allot_pending_indexes (
    name text NOT NULL,
    on_table text NOT NULL,
    definition text NOT NULL,
    replaces text,
    is_primary boolean NOT NULL
);

CREATE TABLE public.allot_queues (
    id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    sequence bigint NOT NULL,
    deleted boolean NOT NULL,
    overflow_queue_id text COLLATE pg_catalog."C",
    doc text NOT NULL,
    workspace_id integer NOT NULL,
    schedule_id text COLLATE pg_catalog."C"
);

CREATE TABLE public.allot_report_days (
    workspace_id integer NOT NULL,
    of_assignee boolean NOT NULL,
    day bigint NOT NULL,
    part bigint NOT NULL,
    queue_id text NOT NULL COLLATE pg_catalog."C",
    assignee_id text NOT NULL COLLATE pg_catalog."C",
    cells bytea NOT NULL
)
WITH (fillfactor='80');

CREATE TABLE public.allot_report_tickets (
    workspace_id integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    doc text NOT NULL
)
WITH (fillfactor='80');

CREATE TABLE public.allot_reports (
    workspace_id integer NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    stamp uuid DEFAULT gen_random_uuid() NOT NULL,
    clearing boolean DEFAULT false NOT NULL,
    incomplete_after bigint
);

CREATE TABLE public.allot_runs (
    name text NOT NULL,
    state text DEFAULT 'idle'::text NOT NULL,
    requested boolean DEFAULT false NOT NULL,
    done bigint DEFAULT 0 NOT NULL,
    total bigint DEFAULT 0 NOT NULL,
    started_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    error text,
    workspace_id integer NOT NULL
);

CREATE TABLE public.allot_schedules (
    workspace_id integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    sequence bigint NOT NULL,
    deleted boolean NOT NULL,
    doc text NOT NULL
);

CREATE TABLE public.allot_settings (
    workspace_id integer NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    sequence bigint NOT NULL,
    doc text NOT NULL
);

CREATE TABLE public.allot_subscriptions (
    id text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    types text[] NOT NULL,
    secret text NOT NULL,
    max_attempts bigint NOT NULL,
    paused boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revision uuid NOT NULL,
    run uuid NOT NULL,
    "position" bigint NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    dead_in_a_row bigint DEFAULT 0 NOT NULL,
    retry_at timestamp with time zone,
    failing_since timestamp with time zone,
    last_error text,
    last_error_at timestamp with time zone,
    last_delivered_at timestamp with time zone,
    workspace_id integer NOT NULL,
    trusted boolean NOT NULL,
    batch_size bigint DEFAULT 1 NOT NULL,
    timeout_seconds bigint DEFAULT 10 NOT NULL,
    previous_secret text,
    overlap_until timestamp with time zone
);

CREATE TABLE public.allot_tickets (
    id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    sequence bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    weight bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    assignee_id text COLLATE pg_catalog."C",
    queue_id text COLLATE pg_catalog."C",
    escalation text,
    doc text NOT NULL,
    workspace_id integer NOT NULL,
    wake_at timestamp with time zone,
    late boolean DEFAULT false NOT NULL
);

CREATE TABLE public.allot_workspaces (
    id integer NOT NULL,
    slug text NOT NULL COLLATE pg_catalog."C",
    name text,
    commands_per_second bigint,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleting boolean DEFAULT false NOT NULL,
    keys_at_most bigint DEFAULT 0 NOT NULL
);

ALTER TABLE public.allot_workspaces ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.allot_workspaces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

INSERT INTO public.allot_assignees VALUES ('ana', 7, 50, 43, 1, 'available', '{chat,mail}', '{"id":"ana","name":"Ana Ñ","status":"available","capacity":10,"load":1,"update_id":7,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","wrap_up_until":"2027-01-01T04:59:34.61973Z","turns":[{"queue_id":"chat","given_at":"2027-01-01T04:59:33.4326Z","number":1798779573432600000},{"queue_id":"mail","given_at":"2027-01-01T04:59:33.603382Z","number":1798779573603382000}]}', 0, 'always');
INSERT INTO public.allot_assignees VALUES ('cy', 3, 19, 0, 0, 'away', '{}', '{"id":"cy","status":"away","capacity":2,"update_id":3,"presence_timeout_seconds":1,"present":false,"away_until":"2099-01-01T00:00:00Z","wrap_up_until":"2099-01-01T00:00:00Z","timeout_set_at":"2027-01-01T04:59:31.109926Z","off_duty_since":"2027-01-01T04:59:31.109926Z"}', 0, NULL);
INSERT INTO public.allot_assignees VALUES ('bo', 13, 59, 59, 4, 'available', '{}', '{"id":"bo","status":"available","capacity":5,"load":4,"update_id":13,"missed_offers":1,"source_version":3}', 0, NULL);
INSERT INTO public.allot_assignees VALUES ('ana', 3, 6, 5, 1, 'available', '{}', '{"id":"ana","status":"available","capacity":2,"load":1,"update_id":3}', 1, NULL);
INSERT INTO public.allot_assignees VALUES ('erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', 4, 66, 62, 0, 'removed', '{}', '{"id":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","status":"removed","capacity":1,"update_id":4,"off_duty_since":"2027-01-01T04:59:37.468293Z"}', 0, NULL);

INSERT INTO public.allot_attributes VALUES (0, 'large', '620e8f2f-02ed-439b-9bb5-d4ade00e080d', '{"n":12345678901234567890,"f":1.0,"text":"é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long é long "}', NULL);

INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:30.677157+00', '4dcba5b8-cf8c-43c4-a2ad-79b8af8cb2e8', false, 'admin', 'key.created', 'key_vamgn65vtj');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:30.705494+00', '4b11c0d2-cf31-4848-bf79-7e8158e6db5e', false, 'admin', 'key.created', 'key_6gsaszmrsr');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:30.726205+00', '27cb4024-968c-484d-ad3f-eae9db181c85', false, 'admin', 'key.revoked', 'key_6gsaszmrsr');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:30.776061+00', '626fdd5a-d44d-448c-8134-3538dc5cfaf2', false, 'admin', 'subscription.created', 'paused');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:30.801399+00', '56bf65e6-8ff1-4644-881f-079c0f8a3e76', false, 'admin', 'subscription.created', 'picky');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:33.384354+00', 'bca47fdc-81d7-47f7-9feb-9b320d40da03', false, 'admin', 'key.created', 'key_rxmwtoixr5');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:37.178636+00', '39deb701-7544-4e30-b636-c4b6e28c1ea5', false, 'admin', 'ticket.erased', 'private');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:37.317176+00', '1232b79b-c6cc-4ae2-acb2-a57c9652b592', false, 'admin', 'assignee.erased', 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:37.555885+00', '8b09ac73-bf58-4c96-a796-3312ec15daad', false, 'admin', 'subscription.rotated', 'paused');
INSERT INTO public.allot_audit VALUES (0, '2027-01-01 04:59:37.567486+00', 'a52891d3-4bf4-40a3-b8a5-2d2f302bdfad', true, 'admin', 'workspace.created', 'pruned');
INSERT INTO public.allot_audit VALUES (1, '2027-01-01 04:59:37.579027+00', 'ef3cb7de-3730-4e24-84b5-ce38a153989b', false, 'admin', 'key.created', 'key_tqcci4jqsi');
INSERT INTO public.allot_audit VALUES (1, '2027-01-01 04:59:37.676246+00', '0fe8d879-785d-4b24-a582-ab63a51d3b25', false, 'admin', 'prune.requested', '6');

INSERT INTO public.allot_checkpoints VALUES (1, 'ticket', 'large', 5, '{"id":"large","priority":"normal","status":"assigned","assignee_id":"ana","last_assignee_id":"ana","version":2,"created_at":"2027-01-01T04:59:37.633666Z","updated_at":"2027-01-01T04:59:37.633666Z","weight":1}', NULL);
INSERT INTO public.allot_checkpoints VALUES (1, 'assignee', 'ana', 6, '{"id":"ana","status":"available","capacity":2,"load":1,"update_id":3}', NULL);

INSERT INTO public.allot_commits VALUES (0, '6c5c0fab-3627-496a-a2ca-48f97f40950a', 0, '2027-01-01 04:59:29.752515+00', '{"events": {}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (1, 'fee71771-c91c-4d99-b044-3f952fbb6d6c', 0, '2027-01-01 04:59:30.846541+00', '{"events": {"schedule.created": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (2, 'ee326a58-ac71-4af9-b4ee-78906d38b4ac', 1, '2027-01-01 04:59:30.874744+00', '{"events": {"schedule.created": 2}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (3, 'a546cfbc-0b97-47e4-bfb0-b310e1e4ffb5', 2, '2027-01-01 04:59:30.895263+00', '{"events": {"schedule.created": 2, "schedule.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (4, '28eb19fe-7109-4fed-8cf5-87b548c649ca', 3, '2027-01-01 04:59:30.925745+00', '{"events": {"schedule.created": 3, "schedule.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (5, '5d081e83-5977-456b-9e95-760f2dfd919a', 4, '2027-01-01 04:59:30.939033+00', '{"events": {"schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (6, '79cfbb45-a14b-4726-ba72-77dadd16c0cd', 5, '2027-01-01 04:59:30.958939+00', '{"events": {"queue.created": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (7, '8a264de6-a94b-461c-8c9a-ae6f6e3f5462', 6, '2027-01-01 04:59:30.971978+00', '{"events": {"queue.created": 2, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (8, '537cd305-4528-4c84-b1b3-e5b8f1a89a2b', 7, '2027-01-01 04:59:30.983534+00', '{"events": {"queue.created": 3, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (9, 'f49b9c3e-653b-4f53-8546-cf2d151d4d0f', 8, '2027-01-01 04:59:30.998655+00', '{"events": {"queue.created": 4, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (10, 'c4477481-0c88-48a4-a916-666ee279c534', 9, '2027-01-01 04:59:31.009989+00', '{"events": {"queue.created": 5, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (11, '28b9c3ae-620a-42f5-a815-e791acc65a01', 10, '2027-01-01 04:59:31.021057+00', '{"events": {"queue.created": 5, "queue.updated": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (12, '4bb24564-0246-4d9b-9a29-5d757e8fb386', 11, '2027-01-01 04:59:31.037791+00', '{"events": {"queue.created": 6, "queue.updated": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (13, 'd72e7488-5e96-487c-b5c5-2f51eee9810c', 12, '2027-01-01 04:59:31.057097+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (14, '494e5c0a-5051-4f9d-a7cb-a2c17dda4e17', 13, '2027-01-01 04:59:31.083685+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.created": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (15, 'c0ffe891-5d41-46fa-865e-a5f834846d7d', 14, '2027-01-01 04:59:31.103403+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.created": 2, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (16, '8975a11c-95f0-40e1-bdeb-a6c1cff41e35', 15, '2027-01-01 04:59:31.111338+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.created": 3, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (17, 'f3287ec6-701f-42b9-b175-7b06343e8be4', 16, '2027-01-01 04:59:32.145632+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.absent": 1, "assignee.created": 3, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (18, '3fd913b4-afca-4577-93cc-e330c9ec04ed', 17, '2027-01-01 04:59:32.230636+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.absent": 1, "assignee.created": 3, "assignee.present": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (19, 'ad7b11b6-ab6b-449f-b156-ae9fec1c78a8', 18, '2027-01-01 04:59:33.251672+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.absent": 2, "assignee.created": 3, "assignee.present": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (20, 'f583a1fb-2a6a-4414-9a94-dc58420b9c87', 19, '2027-01-01 04:59:33.319001+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.absent": 2, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 1, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (21, '94a8c163-8964-4852-97b0-538fa70901c3', 21, '2027-01-01 04:59:33.330679+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.absent": 2, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (22, 'e93142cc-a498-472b-b913-36889f694cdf', 23, '2027-01-01 04:59:33.364384+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "assignee.absent": 2, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {}}', 0);
INSERT INTO public.allot_commits VALUES (23, 'b5835526-2264-491e-b9b7-c7a74887fba7', 24, '2027-01-01 04:59:33.400008+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.created": 1, "assignee.absent": 2, "ticket.assigned": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"assigned": 1}}', 0);
INSERT INTO public.allot_commits VALUES (24, '087cd56e-b67d-4bbe-98bd-aa49acba214b', 26, '2027-01-01 04:59:33.425591+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.created": 2, "assignee.absent": 2, "ticket.assigned": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 1, "assigned": 1}}', 0);
INSERT INTO public.allot_commits VALUES (25, '7e87a7aa-93e4-4a71-b8a3-b7bb7062deff', 27, '2027-01-01 04:59:33.43722+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.created": 2, "assignee.absent": 2, "ticket.assigned": 2, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (26, 'ec96df7b-8345-4fd3-8dea-c3aff24e7a4a', 28, '2027-01-01 04:59:33.55412+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.created": 3, "assignee.absent": 2, "ticket.assigned": 2, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (27, 'cc3ec47d-a95c-4b9d-8039-0b11d050711a', 29, '2027-01-01 04:59:33.575311+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.created": 3, "ticket.touched": 1, "assignee.absent": 2, "ticket.assigned": 2, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (28, 'd2a76ca7-ae0d-45b0-8810-46fc39f23091', 30, '2027-01-01 04:59:33.593054+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.created": 4, "ticket.touched": 1, "assignee.absent": 2, "ticket.assigned": 2, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (29, '4df0da56-8e33-499c-bf43-d3ba0233526a', 31, '2027-01-01 04:59:33.605661+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.created": 4, "ticket.touched": 1, "assignee.absent": 2, "ticket.assigned": 3, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 1, "assigned": 3}}', 0);
INSERT INTO public.allot_commits VALUES (30, 'a93557e1-aed3-40bd-bed4-7021ed797ef8', 32, '2027-01-01 04:59:33.621942+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 4, "ticket.touched": 1, "assignee.absent": 2, "ticket.assigned": 3, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 1, "closed": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (31, 'd1385976-4687-4923-9093-7d349ce6c84a', 33, '2027-01-01 04:59:33.639042+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 5, "ticket.touched": 1, "assignee.absent": 2, "ticket.assigned": 3, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (32, 'ce8b6e78-065a-4fff-8ce7-b78ba64b228e', 34, '2027-01-01 04:59:34.643158+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 5, "ticket.overdue": 1, "ticket.touched": 1, "assignee.absent": 2, "ticket.assigned": 3, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (33, 'c0ec8906-f262-4f83-ba15-72cc44d16f39', 36, '2027-01-01 04:59:34.735702+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.overdue": 1, "ticket.touched": 1, "assignee.absent": 2, "ticket.assigned": 3, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 3, "closed": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (34, '43b16a8b-f514-449b-b62a-4851f2f19777', 37, '2027-01-01 04:59:34.748544+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.assigned": 3, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 3, "closed": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (35, 'eec9489a-eabb-4694-a7bf-fd59a13d3a06', 38, '2027-01-01 04:59:34.763836+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 1, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.assigned": 3, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "offered": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (36, '33ad8027-8ad7-42eb-9a9a-7c33de12f0fb', 39, '2027-01-01 04:59:34.776899+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 1, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.assigned": 3, "ticket.declined": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 3, "closed": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (37, '4d6f8f8e-687a-4806-b3a6-375753609b46', 40, '2027-01-01 04:59:34.787027+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 2, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.assigned": 3, "ticket.declined": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "offered": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (38, '109cd967-388d-4dbe-baa0-97c1d6b3e315', 41, '2027-01-01 04:59:34.796135+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 2, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 3, "ticket.declined": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "offered": 0, "assigned": 3}}', 0);
INSERT INTO public.allot_commits VALUES (39, '485ad752-bda3-43d6-b5a2-e9c6d614febc', 42, '2027-01-01 04:59:34.803987+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 2, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 3, "ticket.declined": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "offered": 0, "assigned": 3}}', 0);
INSERT INTO public.allot_commits VALUES (40, 'a45de0a5-0f33-472a-9c67-024c460ef28e', 43, '2027-01-01 04:59:34.810703+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 2, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 3, "ticket.declined": 1, "ticket.released": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 3, "closed": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (41, 'fa76fa33-613e-46af-8e1f-e15ced049a73', 44, '2027-01-01 04:59:34.820054+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 3, "ticket.declined": 1, "ticket.released": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "offered": 1, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (42, '7525fc7a-f1f5-4599-bbb7-6269c77afa30', 45, '2027-01-01 04:59:35.838337+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.created": 6, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 3, "ticket.declined": 1, "ticket.released": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1}, "tickets": {"open": 3, "closed": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (43, 'fda6a09e-e8dd-4a30-a0f8-b88b34a4a3b5', 46, '2027-01-01 04:59:35.910769+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.parked": 1, "ticket.created": 6, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 3, "ticket.declined": 1, "ticket.released": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "parked": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (44, '4dc27793-6938-42eb-abed-6b27e3ac01a6', 47, '2027-01-01 04:59:35.92161+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.parked": 1, "ticket.created": 6, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 4, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "parked": 0, "offered": 0, "assigned": 3}}', 0);
INSERT INTO public.allot_commits VALUES (45, '63212d29-751c-45ab-b22f-2165e0d574ac', 49, '2027-01-01 04:59:35.926565+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.parked": 2, "ticket.created": 6, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 4, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1}, "tickets": {"open": 2, "closed": 1, "parked": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (46, 'aa81691e-9445-419a-b8ff-22625b66fde9', 50, '2027-01-01 04:59:35.941488+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.parked": 2, "ticket.created": 7, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 4, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1}, "tickets": {"open": 3, "closed": 1, "parked": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (47, 'f2afdf17-9d99-4779-9acb-baa508e197a7', 52, '2027-01-01 04:59:36.95264+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 1, "ticket.parked": 2, "ticket.created": 7, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 4, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 1, "parked": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (48, '67f8a271-4bfc-433e-b8bd-fde93a98090e', 53, '2027-01-01 04:59:37.04648+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 2, "ticket.parked": 2, "ticket.created": 8, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 4, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 2, "parked": 1, "offered": 0, "assigned": 2}}', 0);
INSERT INTO public.allot_commits VALUES (49, 'bc76b789-2284-499c-9adf-b918873a2622', 55, '2027-01-01 04:59:37.066122+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 2, "ticket.parked": 2, "ticket.created": 9, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 5, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 2, "parked": 1, "offered": 0, "assigned": 3}}', 0);
INSERT INTO public.allot_commits VALUES (50, '9d97deb4-a7eb-46db-b0a1-5241bf5399f9', 57, '2027-01-01 04:59:37.075486+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 2, "ticket.parked": 2, "ticket.created": 9, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 5, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 2, "parked": 1, "offered": 0, "assigned": 3}}', 0);
INSERT INTO public.allot_commits VALUES (51, 'afc47d73-09d5-4dd4-8619-7db1654f054d', 57, '2027-01-01 04:59:37.08727+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 2, "ticket.parked": 2, "ticket.created": 9, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 5, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 2, "parked": 1, "offered": 0, "assigned": 3}}', 0);
INSERT INTO public.allot_commits VALUES (52, 'dd225e21-96fb-4aef-94f7-a576959733cd', 57, '2027-01-01 04:59:37.124859+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 2, "ticket.parked": 2, "ticket.created": 10, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 6, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 3, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 2, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (53, 'e5c21f21-d115-466c-a580-d41755587016', 59, '2027-01-01 04:59:37.136138+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 2, "ticket.parked": 2, "ticket.created": 10, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 6, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 2, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (54, 'c153bd0c-65b4-47eb-ac90-780c9eb7c25c', 60, '2027-01-01 04:59:37.146941+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 2, "ticket.parked": 2, "ticket.created": 11, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 7, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 2, "parked": 1, "offered": 0, "assigned": 5}}', 0);
INSERT INTO public.allot_commits VALUES (55, 'e5aa9f1a-10a0-4595-8314-c47a489cc8a8', 62, '2027-01-01 04:59:37.154675+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 3, "ticket.parked": 2, "ticket.created": 11, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 7, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 3, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (56, 'b53b2761-8981-4bd5-9a9c-d1c5bad6cbf1', 63, '2027-01-01 04:59:37.161516+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 3, "ticket.parked": 2, "ticket.created": 11, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 7, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.removed": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 3, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (57, 'ae7b53fb-5f80-4088-ac9a-981c297b51d9', 64, '2027-01-01 04:59:37.182504+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 3, "ticket.erased": 1, "ticket.parked": 2, "ticket.created": 11, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 7, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.removed": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 3, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (58, '4d7a0733-45f0-4662-81c6-224fa0d9c6cb', 65, '2027-01-01 04:59:37.315957+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 3, "ticket.erased": 1, "ticket.parked": 2, "ticket.created": 11, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 7, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.removed": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 3, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (59, 'dfb5a151-c952-4765-9ff2-c9a054c2bbc2', 65, '2027-01-01 04:59:37.431481+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 3, "ticket.erased": 1, "ticket.parked": 2, "ticket.created": 11, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "ticket.accepted": 1, "ticket.assigned": 7, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.removed": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 3, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (60, '1e86b0d3-d1ba-4262-a9f1-b9a27f1e981a', 65, '2027-01-01 04:59:37.469402+00', '{"events": {"queue.created": 6, "queue.deleted": 1, "queue.updated": 1, "ticket.closed": 3, "ticket.erased": 1, "ticket.parked": 2, "ticket.created": 11, "ticket.offered": 3, "ticket.overdue": 1, "ticket.touched": 1, "ticket.updated": 1, "assignee.absent": 2, "assignee.erased": 1, "ticket.accepted": 1, "ticket.assigned": 7, "ticket.declined": 1, "ticket.released": 1, "ticket.reopened": 1, "assignee.created": 4, "assignee.present": 1, "assignee.removed": 1, "assignee.updated": 2, "schedule.created": 3, "schedule.deleted": 1, "schedule.updated": 1, "settings.updated": 1, "ticket.escalated": 1, "ticket.overflowed": 1, "ticket.transferred": 1, "assignee.shift_ended": 1, "ticket.offer_expired": 1, "assignee.shift_started": 1, "ticket.escalation_changed": 1}, "tickets": {"open": 3, "closed": 3, "parked": 1, "offered": 0, "assigned": 4}}', 0);
INSERT INTO public.allot_commits VALUES (0, 'e7eaebcb-70f5-4dff-9b0e-e6fec095b85f', 0, '2027-01-01 04:59:37.560424+00', '{"events": {}, "tickets": {}}', 1);
INSERT INTO public.allot_commits VALUES (1, '1730366a-340e-456c-9391-28b00f677cdd', 0, '2027-01-01 04:59:37.602455+00', '{"events": {"assignee.created": 1}, "tickets": {}}', 1);
INSERT INTO public.allot_commits VALUES (2, '82e4d670-6cf8-42f9-a8a1-4083165aab70', 1, '2027-01-01 04:59:37.623948+00', '{"events": {"ticket.created": 1, "ticket.assigned": 1, "assignee.created": 1}, "tickets": {"assigned": 1}}', 1);
INSERT INTO public.allot_commits VALUES (3, '867882ad-4150-4f69-9bd7-0440fbcdcb16', 3, '2027-01-01 04:59:37.637442+00', '{"events": {"ticket.created": 2, "ticket.assigned": 2, "assignee.created": 1}, "tickets": {"assigned": 2}}', 1);
INSERT INTO public.allot_commits VALUES (4, '3f188279-f97d-4746-8071-e7e219b7ddf5', 5, '2027-01-01 04:59:37.645687+00', '{"events": {"ticket.closed": 1, "ticket.created": 2, "ticket.assigned": 2, "assignee.created": 1}, "tickets": {"closed": 1, "assigned": 1}}', 1);
INSERT INTO public.allot_commits VALUES (5, '83e11f82-53e7-43bb-8e49-0de29cf2a546', 6, '2027-01-01 04:59:37.659509+00', '{"events": {"ticket.closed": 1, "ticket.created": 3, "ticket.assigned": 2, "assignee.created": 1}, "tickets": {"open": 1, "closed": 1, "assigned": 1}}', 1);
INSERT INTO public.allot_commits VALUES (6, '9a151ec5-29e8-4423-a577-c762107a2e89', 7, '2027-01-01 04:59:37.702495+00', '{"events": {"ticket.closed": 1, "ticket.created": 3, "ticket.assigned": 2, "assignee.created": 1}, "tickets": {"open": 1, "closed": 0, "assigned": 1}}', 1);

INSERT INTO public.allot_dead_letters VALUES (1, 'picky', 13, '726cd76f-5f3d-4aaa-b8a6-402b34fcd1e9', 'queue.deleted', 'gone', 2, 'the receiver answered 400 Bad Request', '2027-01-01 04:59:31.056097+00', '2027-01-01 04:59:31.085791+00', 1, 'd97e613d063bc9c13b9c64ff7e44fd4e3289bd72f15eb58814f3e6c4c3e1d43a', '72f39b54-7f0f-4fb8-84db-b3368f59ca55', 'open', 0);

INSERT INTO public.allot_deployment VALUES (true, '3771cae2-b94b-47b8-97d9-96528f187296', 2, '408f95ea5d752cfbc0591ff5d3c03bf825209974637e60fcefb4dcdba7482d59ba1f8bdd476f7b7cd34541199f130dfe126aa51a59839c07df3d986ebe9935d4');

INSERT INTO public.allot_directory VALUES (true);

INSERT INTO public.allot_directory_changes VALUES (0, 'd48272e6-0bec-4c8b-9a98-060d6cda99ab', NULL, NULL);
INSERT INTO public.allot_directory_changes VALUES (1, 'a2af8109-bbc6-4f10-a48d-d25a2bcb9948', 'eaf91fa564fd770d1402335ad18103dbbd6414a27a128f9469beacf88c91e885', NULL);
INSERT INTO public.allot_directory_changes VALUES (2, 'a5f4eb14-4b20-4755-aa09-20f3c66d656b', 'cda11736572bd4acace5058d426dad6d1ec6357f2cc2f0fe8f02a3761dd0ea87', NULL);
INSERT INTO public.allot_directory_changes VALUES (3, 'ac3aeef1-ae16-4917-a83c-66053ab72a21', 'cda11736572bd4acace5058d426dad6d1ec6357f2cc2f0fe8f02a3761dd0ea87', NULL);
INSERT INTO public.allot_directory_changes VALUES (4, 'd7a5d714-5dd3-492e-962c-1014f739ea5a', '6034f1d4c16625c085d2b7e8ebfca66dcbd5fcbae9a055314c9465941938302a', NULL);
INSERT INTO public.allot_directory_changes VALUES (5, 'bfcfd445-fa99-4180-add1-e6bda4b70f37', NULL, 1);
INSERT INTO public.allot_directory_changes VALUES (6, '94372eca-29b5-4e42-9ccb-0f16d489d665', '9b26c2eb750f79c50739f5700d9958e8872a0377ddbf4613e01c52a6410e57c2', NULL);

INSERT INTO public.allot_events VALUES (1, 'f612f65d-83c8-401a-927c-3227e880065e', 'schedule.created', NULL, NULL, NULL, NULL, '{"@":"2027-01-01T04:59:30.837566Z","o":0,"actor":"admin","r":"f272048c-f7bd-49f4-b9a7-71dc34636f4e","c":"create_schedule","schedule":{"id":"always","name":"Always","zone":"Europe/Madrid","hours":[{"days":["mon","tue","wed","thu","fri","sat","sun"],"from":"00:00","to":"24:00"}],"version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (2, '578c5606-9fdd-43b8-ae34-288b02c12e4a', 'schedule.created', NULL, NULL, NULL, NULL, '{"@":"2027-01-01T04:59:30.857269Z","o":0,"actor":"admin","r":"88bf263c-98d4-48e5-8d61-0d5a97517180","c":"create_schedule","schedule":{"id":"nights","zone":"Asia/Tokyo","hours":[{"days":["mon","tue"],"from":"22:00","to":"06:00:30"}],"version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (3, '8031718d-06b4-4f01-b2f5-aa25447b5aee', 'schedule.updated', NULL, NULL, NULL, NULL, '{"@":"2027-01-01T04:59:30.889237Z","o":0,"actor":"admin","r":"440d9ee2-ad69-4a3b-94c0-f30c1cf34ca5","c":"update_schedule","schedule":{"id":"nights","zone":"Asia/Tokyo","hours":[{"days":["mon","tue"],"from":"22:00","to":"06:00:30"}],"closed":["2027-01-06"],"version":2},"b":{"schedule":{"closed":[],"version":1}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (4, '2d52a14f-79de-476c-8392-d203ba9cbd53', 'schedule.created', NULL, NULL, NULL, NULL, '{"@":"2027-01-01T04:59:30.919045Z","o":0,"actor":"admin","r":"99b58d96-76b1-4e5f-b6bb-b3e2f5529310","c":"create_schedule","schedule":{"id":"never","zone":"UTC","hours":[{"days":["mon"],"from":"01:00","to":"02:00"}],"version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (5, '3c32717d-2868-46e9-bd3c-43b37bbc9d1d', 'settings.updated', NULL, NULL, NULL, NULL, '{"@":"2027-01-01T04:59:30.937638Z","o":0,"actor":"admin","r":"9cf09c04-526a-4a02-ad3f-a5120fdf06d0","c":"update_settings","settings":{"order":"due","away_after_missed_offers":3,"version":1},"b":{"settings":{"order":"priority","away_after_missed_offers":null,"version":0}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (6, '044c3c77-d607-4f6b-877a-1823059d91ef', 'queue.created', NULL, NULL, NULL, 'unstaffed', '{"@":"2027-01-01T04:59:30.955546Z","o":0,"actor":"admin","r":"dfb204ba-be59-4d55-b8a1-b97b43091caa","c":"create_queue","queue":{"id":"unstaffed","strategy":"least_loaded","version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (7, '93db5136-eded-4cb2-8090-3982c9d8fc49', 'queue.created', NULL, NULL, NULL, 'chat', '{"@":"2027-01-01T04:59:30.970441Z","o":0,"actor":"admin","r":"3eb1196c-75dd-4ffc-befa-bbe0a3bfbfeb","c":"create_queue","queue":{"id":"chat","name":"Chat","strategy":"rotation","steps":[{"skill_levels":{"es":4}}],"targets":{"urgent":900},"schedule_id":"always","release_when_away":"offers","away_grace_seconds":30,"hold_room_after_seconds":600,"version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (8, 'f43b6e8f-454a-4fbc-9326-c2545daef92d', 'queue.created', NULL, NULL, NULL, 'mail', '{"@":"2027-01-01T04:59:30.980444Z","o":0,"actor":"admin","r":"4bcca3b2-c7eb-439d-851d-0b7be5a73c78","c":"create_queue","queue":{"id":"mail","strategy":"least_loaded","mode":"pull","pace_seconds":1,"wrap_up_seconds":1,"version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (9, '0e799a7e-5928-4253-91f4-e2a1e1fbb13c', 'queue.created', NULL, NULL, NULL, 'idle', '{"@":"2027-01-01T04:59:30.996947Z","o":0,"actor":"admin","r":"cac33e88-155f-4170-be36-f15f6d79a608","c":"put_queue","queue":{"id":"idle","name":"Idle","strategy":"least_loaded","offer_timeout_seconds":20,"mode":"pull","idle_release_seconds":3600,"version":1,"source_version":7}}', 0, NULL);
INSERT INTO public.allot_events VALUES (10, '82f3ef1c-274a-4cdd-9d3b-aebf14f13da3', 'queue.created', NULL, NULL, NULL, 'spill', '{"@":"2027-01-01T04:59:31.008469Z","o":0,"actor":"admin","r":"3a236f2a-9d82-42e9-b72b-d96eacc99c0c","c":"create_queue","queue":{"id":"spill","strategy":"least_loaded","overflow_queue_id":"unstaffed","overflow_after_seconds":1,"version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (11, '4d34e35e-4e94-45ba-a5f2-f78afa67282c', 'queue.updated', NULL, NULL, NULL, 'spill', '{"@":"2027-01-01T04:59:31.019522Z","o":0,"actor":"admin","r":"3c7cbda7-94d6-4588-bd59-d3d3254b49ef","c":"update_queue","queue":{"id":"spill","name":"Spill","strategy":"least_loaded","overflow_queue_id":"unstaffed","overflow_after_seconds":1,"version":2},"b":{"queue":{"name":null,"version":1}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (12, 'f41f85b6-bd07-41a9-806c-00e6505b278f', 'queue.created', NULL, NULL, NULL, 'gone', '{"@":"2027-01-01T04:59:31.03517Z","o":0,"actor":"admin","r":"4e697aff-6435-4610-96c6-fb0990bb9b12","c":"create_queue","queue":{"id":"gone","strategy":"least_loaded","version":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (13, '726cd76f-5f3d-4aaa-b8a6-402b34fcd1e9', 'queue.deleted', NULL, NULL, NULL, 'gone', '{"@":"2027-01-01T04:59:31.055875Z","o":0,"actor":"admin","r":"72f39b54-7f0f-4fb8-84db-b3368f59ca55","c":"delete_queue","queue":{"id":"gone","strategy":"least_loaded","version":2,"deleted":true},"b":{"queue":{"version":1,"deleted":false}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (14, '11510340-44e1-4180-85d9-57802fe3702f', 'assignee.created', NULL, 'ana', NULL, NULL, '{"@":"2027-01-01T04:59:31.07442Z","o":0,"actor":"helpdesk","r":"b5a18101-9dcd-4b86-8635-4c23dbf860c3","c":"create_assignee","a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"schedule_id":"always"}}', 0, NULL);
INSERT INTO public.allot_events VALUES (15, 'b4142d28-b966-4842-a0d6-4c3f3b8f5886', 'assignee.created', NULL, 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:31.09935Z","o":0,"actor":"helpdesk","r":"dbd24ae3-3f1a-44e8-a7b4-9702d7dcb1e5","c":"put_assignee","a":{"id":"bo","s":"available","c":5,"source_version":3}}', 0, NULL);
INSERT INTO public.allot_events VALUES (16, '515605a4-6671-4a98-89b0-a86fd75df8ec', 'assignee.created', NULL, 'cy', NULL, NULL, '{"@":"2027-01-01T04:59:31.109926Z","o":0,"actor":"admin","r":"07c44834-672d-41db-898a-ed7191c6f35b","c":"create_assignee","a":{"id":"cy","s":"away","c":2,"presence_timeout_seconds":1,"away_until":-2272129228890074,"wrap_up_until":-2272129228890074,"timeout_set_at":0,"off_duty_since":0}}', 0, NULL);
INSERT INTO public.allot_events VALUES (17, 'a65bca6d-2379-4392-8da9-89a797301923', 'assignee.absent', NULL, 'cy', NULL, NULL, '{"@":"2027-01-01T04:59:32.142835Z","o":0,"actor":"router","r":"62a4f4d4-5113-479a-828d-71b1bdbb2f13","c":"deadline","a":{"id":"cy","s":"away","c":2,"u":1,"presence_timeout_seconds":1,"present":false,"away_until":-2272129227857165,"wrap_up_until":-2272129227857165,"timeout_set_at":1032909,"off_duty_since":1032909},"b":{"a":{"u":0,"present":true}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (18, 'c0cb5aba-5c96-403c-8312-aa75269489e4', 'assignee.present', NULL, 'cy', NULL, NULL, '{"@":"2027-01-01T04:59:32.228287Z","o":0,"actor":"admin","r":"0cd9cda3-2423-4459-a312-87c22a795a0b","c":"heartbeat","a":{"id":"cy","s":"away","c":2,"u":2,"presence_timeout_seconds":1,"away_until":-2272129227771713,"wrap_up_until":-2272129227771713,"timeout_set_at":1118361,"off_duty_since":1118361},"b":{"a":{"u":1,"present":false}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (19, '66d9e448-3ba0-4137-b7fe-9fdacbdbd360', 'assignee.absent', NULL, 'cy', NULL, NULL, '{"@":"2027-01-01T04:59:33.247792Z","o":0,"actor":"router","r":"d11eedb6-26eb-4c61-b56f-cf9a06499af5","c":"deadline","a":{"id":"cy","s":"away","c":2,"u":3,"presence_timeout_seconds":1,"present":false,"away_until":-2272129226752208,"wrap_up_until":-2272129226752208,"timeout_set_at":2137866,"off_duty_since":2137866},"b":{"a":{"u":2,"present":true}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (20, 'd50dfea3-be5a-441e-9b26-c08bd8bcd7d5', 'assignee.updated', NULL, 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:33.316086Z","o":0,"actor":"admin","r":"bf5c5d40-34bd-4ffa-89c7-3240e096056d","c":"update_assignee","a":{"id":"bo","s":"available","c":5,"u":1,"schedule_id":"never","source_version":3},"b":{"a":{"u":0,"schedule_id":null}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (21, '69ca5871-5059-4dcb-aaff-6874af1c8405', 'assignee.shift_ended', NULL, 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:33.316086Z","o":0,"actor":"admin","r":"bf5c5d40-34bd-4ffa-89c7-3240e096056d","c":"update_assignee","a":{"id":"bo","s":"available","c":5,"u":2,"schedule_id":"never","on_shift":false,"source_version":3,"off_duty_since":0},"b":{"a":{"u":1,"on_shift":true,"off_duty_since":null}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (22, '34c60c13-9056-4419-9937-bbb0dd5e1019', 'assignee.updated', NULL, 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:33.328994Z","o":0,"actor":"admin","r":"c169e993-bdcc-4e81-80b4-292cd970cdfc","c":"update_assignee","a":{"id":"bo","s":"available","c":5,"u":3,"on_shift":false,"source_version":3,"off_duty_since":12908},"b":{"a":{"u":2,"schedule_id":"never"}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (23, 'd12e2a71-9214-4cb8-ba09-b311573f9485', 'assignee.shift_started', NULL, 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:33.328994Z","o":0,"actor":"admin","r":"c169e993-bdcc-4e81-80b4-292cd970cdfc","c":"update_assignee","a":{"id":"bo","s":"available","c":5,"u":4,"source_version":3},"b":{"a":{"u":3,"on_shift":false,"off_duty_since":12908}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (24, '28ded85d-e37e-4ff2-9b74-df39c83a1c56', 'schedule.deleted', NULL, NULL, NULL, NULL, '{"@":"2027-01-01T04:59:33.361594Z","o":0,"actor":"admin","r":"f6c28ae2-6820-426c-9bc9-c064534d64e9","c":"delete_schedule","schedule":{"id":"never","zone":"UTC","hours":[{"days":["mon"],"from":"01:00","to":"02:00"}],"version":2,"deleted":true},"b":{"schedule":{"version":1,"deleted":false}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (25, 'bb771416-7584-49dc-ac08-5b024a1357cc', 'ticket.created', 'large', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:33.394416Z","o":0,"actor":"helpdesk","on_behalf_of":"sam","r":"fdf7b4c5-0e44-4bdd-970e-d8dc864dd954","c":"create_ticket","t":{"id":"large","j":"It''s \"big\"","p":"normal","s":"open","attributes":"764 620e8f2f-02ed-439b-9bb5-d4ade00e080d","v":1,"c":0,"u":0,"w":2}}', 0, NULL);
INSERT INTO public.allot_events VALUES (26, '83e3cbed-f4f3-4999-8b2f-c473c13e84fb', 'ticket.assigned', 'large', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:33.394416Z","o":0,"actor":"helpdesk","on_behalf_of":"sam","r":"fdf7b4c5-0e44-4bdd-970e-d8dc864dd954","c":"create_ticket","t":{"id":"large","j":"It''s \"big\"","p":"normal","s":"assigned","a":"bo","l":"bo","attributes":"764 620e8f2f-02ed-439b-9bb5-d4ade00e080d","v":2,"c":0,"u":0,"w":2},"a":{"id":"bo","s":"available","c":5,"l":2,"u":5,"source_version":3},"b":{"t":{"s":"open","a":null,"l":null,"v":1},"a":{"l":0,"u":4}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (27, '70f4bb32-29de-4151-a578-c340369bd781', 'ticket.created', 'routed', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:33.423884Z","o":0,"actor":"admin","r":"6444fa49-1cb2-4f4b-b5ef-f8d0c5917aee","c":"create_ticket","t":{"id":"routed","p":"urgent","s":"open","v":1,"c":0,"u":0,"q":"chat","skills":["vat"],"w":1,"e":0,"channel":"chat","due_at":-2272129226576116}}', 0, NULL);
INSERT INTO public.allot_events VALUES (28, 'bb44e96c-aff0-41e4-91da-5641fa5c1752', 'ticket.assigned', 'routed', 'ana', NULL, NULL, '{"@":"2027-01-01T04:59:33.4326Z","o":0,"actor":"router","r":"5040bc17-f70a-45e0-a055-6cdc1e79d0b7","c":"route","decision":{"strategy":"rotation","step":1},"t":{"id":"routed","p":"urgent","s":"assigned","a":"ana","l":"ana","v":2,"c":8716,"u":0,"q":"chat","skills":["vat"],"w":1,"channel":"chat","due_at":-2272129226567400},"a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"l":1,"u":1,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","turns":[{"queue_id":"chat","given_at":0,"number":1798779573432600000}]},"b":{"t":{"s":"open","a":null,"l":null,"v":1,"u":8716,"e":8716},"a":{"l":0,"u":0,"channel_loads":{},"turns":[]}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (29, '286c251b-706b-42f7-93da-436dd25cd954', 'ticket.created', 'waiting', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:33.551066Z","o":0,"actor":"admin","r":"5b6fab4b-1dd7-4806-abab-8825c5af4b74","c":"create_ticket","t":{"id":"waiting","p":"normal","s":"open","v":1,"c":0,"u":0,"q":"chat","w":1,"e":0,"channel":"chat","steps":[{"seconds":1,"assignees":["bo"]},{"queues":["mail"]}]}}', 0, NULL);
INSERT INTO public.allot_events VALUES (30, '6c118df5-30e1-4ed2-93a3-635c736a1b56', 'ticket.touched', 'routed', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:33.574039Z","o":0,"actor":"ana","r":"dee2f356-bed7-445c-b07c-7cbc6580be40","c":"touch","t":{"id":"routed","p":"urgent","s":"assigned","a":"ana","l":"ana","v":3,"c":150155,"u":0,"q":"chat","skills":["vat"],"w":1,"channel":"chat","due_at":-2272129226425961},"b":{"t":{"v":2,"u":141439}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (31, '25010ed1-ecb9-45c5-b67a-47b2085f3f75', 'ticket.created', 'pulled', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:33.591703Z","o":0,"actor":"admin","r":"22364f58-92d6-4811-bb2a-42a7e0abe864","c":"create_ticket","t":{"id":"pulled","p":"normal","s":"open","v":1,"c":90012693,"u":0,"q":"mail","w":1,"e":0}}', 0, NULL);
INSERT INTO public.allot_events VALUES (32, '13b19763-a392-4959-aef0-139f63dbd152', 'ticket.assigned', 'pulled', 'ana', NULL, NULL, '{"@":"2027-01-01T04:59:33.603382Z","o":0,"actor":"ana","r":"b5771424-8865-4c0d-94aa-6a6e7939436c","c":"next","t":{"id":"pulled","p":"normal","s":"assigned","a":"ana","l":"ana","v":2,"c":90024372,"u":0,"q":"mail","w":1},"a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"l":2,"u":2,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","turns":[{"queue_id":"chat","given_at":170782,"number":1798779573432600000},{"queue_id":"mail","given_at":0,"number":1798779573603382000}]},"b":{"t":{"s":"open","a":null,"l":null,"v":1,"u":11679,"e":11679},"a":{"l":1,"u":1,"turns":[{"queue_id":"chat","given_at":170782,"number":1798779573432600000}]}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (33, '82974ce2-f736-47fe-b90b-15dba520579e', 'ticket.closed', 'pulled', 'ana', NULL, NULL, '{"@":"2027-01-01T04:59:33.61973Z","o":0,"actor":"ana","r":"468262bd-4b4b-400f-a52a-eb158791b3e0","c":"close","reason":"solved","t":{"id":"pulled","p":"normal","s":"closed","l":"ana","v":3,"c":90040720,"u":0,"q":"mail","w":1},"a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"l":1,"u":3,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","wrap_up_until":-1000000,"turns":[{"queue_id":"chat","given_at":187130,"number":1798779573432600000},{"queue_id":"mail","given_at":16348,"number":1798779573603382000}]},"b":{"t":{"s":"assigned","a":"ana","v":2,"u":16348},"a":{"l":2,"u":2,"wrap_up_until":null}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (34, '015a1d1a-1f35-47ce-b439-3074ebcc9066', 'ticket.created', 'late', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:33.636127Z","o":0,"actor":"admin","r":"e1c85bdd-a9f0-4249-9d7e-727a56e19489","c":"create_ticket","t":{"id":"late","p":"normal","s":"open","v":1,"c":0,"u":0,"q":"spill","w":1,"e":0,"due_at":-991192}}', 0, NULL);
INSERT INTO public.allot_events VALUES (35, '66e178c7-6d26-41a5-b294-d64fb115abe3', 'ticket.overflowed', 'late', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:34.641436Z","o":0,"actor":"router","r":"48640b97-4669-4d36-9f39-c1228a31ca00","c":"deadline","t":{"id":"late","p":"normal","s":"open","v":2,"c":1005309,"u":0,"q":"unstaffed","w":1,"e":0,"due_at":14117},"b":{"t":{"v":1,"u":1005309,"q":"spill","e":1005309}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (36, '2ba1c97d-9813-441d-a34e-f0b90e9c8d1a', 'ticket.overdue', 'late', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:34.641436Z","o":0,"actor":"router","r":"48640b97-4669-4d36-9f39-c1228a31ca00","c":"deadline","t":{"id":"late","p":"normal","s":"open","v":3,"c":1005309,"u":0,"q":"unstaffed","w":1,"e":0,"due_at":14117,"overdue":true},"b":{"t":{"v":2,"overdue":false}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (37, '5ef105c9-53f9-4f63-9fb2-e98cfb7e9b50', 'ticket.created', 'moved', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:34.731373Z","o":0,"actor":"admin","r":"f5a83bfe-de71-4f7d-acbc-28486ffbbc22","c":"create_ticket","t":{"id":"moved","p":"normal","s":"open","v":1,"c":0,"u":0,"w":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (38, '41907cb7-6176-4760-a600-093aedfd2a66', 'ticket.updated', 'moved', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:34.744837Z","o":0,"actor":"admin","r":"783c9bd0-e19a-4f35-a23b-47330df68536","c":"update_ticket","t":{"id":"moved","j":"Moved","p":"low","s":"open","v":2,"c":13464,"u":0,"w":1},"b":{"t":{"j":null,"p":"normal","v":1,"u":13464}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (39, 'af9f8461-36c8-419c-8b51-8755dfe1d7ea', 'ticket.offered', 'moved', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:34.758164Z","o":0,"actor":"admin","r":"c7370f51-8e65-4106-bbaa-8d8c31b45445","c":"offer","t":{"id":"moved","j":"Moved","p":"low","s":"offered","a":"bo","v":3,"c":26791,"u":0,"w":1,"offer_expires_at":-60000000},"a":{"id":"bo","s":"available","c":5,"l":3,"u":6,"source_version":3},"b":{"t":{"s":"open","a":null,"v":2,"u":13327,"offer_expires_at":null},"a":{"l":2,"u":5}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (60, 'f62c345d-5073-4a48-a31b-2083c63e57b5', 'assignee.created', NULL, 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', NULL, NULL, '{"@":"2027-01-01T04:59:37.135131Z","o":0,"actor":"admin","r":"518a327f-abd2-45aa-8221-ac7513739a67","c":"create_assignee","a":{"id":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","s":"available","c":1},"redacted":true}', 0, NULL);
INSERT INTO public.allot_events VALUES (40, '07f75d9f-5324-4167-bcf9-5b02df755202', 'ticket.declined', 'moved', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:34.771485Z","o":0,"actor":"admin","r":"3b9586cb-687c-447f-ae18-bdaea40d6f36","c":"decline","t":{"id":"moved","j":"Moved","p":"low","s":"open","v":4,"c":40112,"u":0,"w":1,"b":[{"by":"bo","at":0}]},"a":{"id":"bo","s":"available","c":5,"l":2,"u":7,"source_version":3},"b":{"t":{"s":"offered","a":"bo","v":3,"u":13321,"offer_expires_at":-59986679,"b":[]},"a":{"l":3,"u":6}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (41, '8aded986-ec39-4345-94e4-102a963ce945', 'ticket.offered', 'moved', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:34.781788Z","o":0,"actor":"admin","r":"7655b5f7-5018-49a8-924a-b96caf0615db","c":"offer","t":{"id":"moved","j":"Moved","p":"low","s":"offered","a":"bo","v":5,"c":50415,"u":0,"w":1,"offer_expires_at":-60000000,"b":[{"by":"bo","at":10303}]},"a":{"id":"bo","s":"available","c":5,"l":3,"u":8,"source_version":3},"b":{"t":{"s":"open","a":null,"v":4,"u":10303,"offer_expires_at":null},"a":{"l":2,"u":7}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (42, '9bed4a16-2b61-4a3a-aa17-ef134fcc0a80', 'ticket.accepted', 'moved', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:34.791573Z","o":0,"actor":"admin","r":"e5c726ce-b3d3-480f-a822-ee8bcf36fa1e","c":"accept","t":{"id":"moved","j":"Moved","p":"low","s":"assigned","a":"bo","l":"bo","v":6,"c":60200,"u":0,"w":1,"b":[{"by":"bo","at":20088}]},"b":{"t":{"s":"offered","l":null,"v":5,"u":9785,"offer_expires_at":-59990215}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (43, '74cab4f3-8b40-428d-b0f8-e56a049b9bcb', 'ticket.transferred', 'moved', 'ana', 'bo', NULL, '{"@":"2027-01-01T04:59:34.801884Z","o":0,"actor":"admin","r":"5f49a3c2-28d3-4df8-84f5-26771d5b7f2a","c":"transfer","t":{"id":"moved","j":"Moved","p":"low","s":"assigned","a":"ana","l":"ana","v":7,"c":70511,"u":0,"w":1,"b":[{"by":"bo","at":30399}]},"a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"l":2,"u":4,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","wrap_up_until":182154,"turns":[{"queue_id":"chat","given_at":1369284,"number":1798779573432600000},{"queue_id":"mail","given_at":1198502,"number":1798779573603382000}]},"p":{"id":"bo","s":"available","c":5,"l":2,"u":9,"source_version":3},"b":{"t":{"a":"bo","l":"bo","v":6,"u":10311},"a":{"l":1,"u":3},"p":{"l":3,"u":8}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (44, 'ab8108f4-90ef-4881-8721-fc728e032d98', 'ticket.released', 'moved', 'ana', NULL, NULL, '{"@":"2027-01-01T04:59:34.808084Z","o":0,"actor":"admin","r":"797d1b43-c3cb-4b84-a0b7-7b7ab103f72f","c":"release","reason":"not mine","t":{"id":"moved","j":"Moved","p":"low","s":"open","l":"ana","v":8,"c":76711,"u":0,"w":1,"b":[{"by":"bo","at":36599},{"by":"ana","at":0}],"g":true},"a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"l":1,"u":5,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","wrap_up_until":188354,"turns":[{"queue_id":"chat","given_at":1375484,"number":1798779573432600000},{"queue_id":"mail","given_at":1204702,"number":1798779573603382000}]},"b":{"t":{"s":"assigned","a":"ana","v":7,"u":6200,"b":[{"by":"bo","at":36599}],"g":false},"a":{"l":2,"u":4}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (45, '2939babb-46aa-43c1-83dc-a4561bfc0462', 'ticket.offered', 'moved', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:34.817923Z","o":0,"actor":"admin","r":"95c53848-7be1-493e-965a-23ff5921af7f","c":"offer","t":{"id":"moved","j":"Moved","p":"low","s":"offered","a":"bo","l":"ana","v":9,"c":86550,"u":0,"w":1,"offer_expires_at":-1000000,"b":[{"by":"bo","at":46438},{"by":"ana","at":9839}],"g":true},"a":{"id":"bo","s":"available","c":5,"l":3,"u":10,"source_version":3},"b":{"t":{"s":"open","a":null,"v":8,"u":9839,"offer_expires_at":null},"a":{"l":2,"u":9}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (46, '71eab4a7-acdb-432c-ac59-380ae42a4d8a', 'ticket.offer_expired', 'moved', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:35.836094Z","o":0,"actor":"router","r":"b7a2adf9-ea0f-4001-9a78-23084dbbf513","c":"deadline","t":{"id":"moved","j":"Moved","p":"low","s":"open","l":"ana","v":10,"c":1104721,"u":0,"w":1,"b":[{"by":"ana","at":1028010},{"by":"bo","at":0}],"g":true},"a":{"id":"bo","s":"available","c":5,"l":2,"u":11,"missed_offers":1,"source_version":3},"b":{"t":{"s":"offered","a":"bo","v":9,"u":1018171,"offer_expires_at":18171,"b":[{"by":"bo","at":1064609},{"by":"ana","at":1028010}]},"a":{"l":3,"u":10,"missed_offers":0}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (47, 'c9101013-3d45-4f6b-9098-fc28cdc1a844', 'ticket.parked', 'moved', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:35.90937Z","o":0,"actor":"admin","r":"ef71059a-6fe0-4142-a75d-7982d766e58a","c":"park","t":{"id":"moved","j":"Moved","p":"low","s":"parked","l":"ana","v":11,"c":1177997,"u":0,"w":1,"b":[{"by":"ana","at":1101286},{"by":"bo","at":73276}],"g":true},"b":{"t":{"s":"open","v":10,"u":73276}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (48, '44b8ff4b-22b5-4a9f-b27a-17f446c4f9cc', 'ticket.reopened', 'moved', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:35.917165Z","o":0,"actor":"admin","r":"5dc33a22-edc8-44f1-92fc-5b0cdc0f383e","c":"reopen","t":{"id":"moved","j":"Moved","p":"low","s":"open","l":"ana","v":12,"c":1185792,"u":0,"w":1,"b":[{"by":"ana","at":1109081},{"by":"bo","at":81071}],"g":true},"b":{"t":{"s":"parked","v":11,"u":7795}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (49, 'e730b2ff-abc3-46fb-8319-63bc4a98cf73', 'ticket.assigned', 'moved', 'ana', NULL, NULL, '{"@":"2027-01-01T04:59:35.917165Z","o":0,"actor":"admin","r":"5dc33a22-edc8-44f1-92fc-5b0cdc0f383e","c":"reopen","t":{"id":"moved","j":"Moved","p":"low","s":"assigned","a":"ana","l":"ana","v":13,"c":1185792,"u":0,"w":1,"b":[{"by":"ana","at":1109081},{"by":"bo","at":81071}]},"a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"l":2,"u":6,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","wrap_up_until":1297435,"turns":[{"queue_id":"chat","given_at":2484565,"number":1798779573432600000},{"queue_id":"mail","given_at":2313783,"number":1798779573603382000}]},"b":{"t":{"s":"open","a":null,"v":12,"g":true},"a":{"l":1,"u":5}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (50, '5ee4f5a5-0cf8-48de-b06d-b29a525b86fe', 'ticket.parked', 'moved', 'ana', NULL, NULL, '{"@":"2027-01-01T04:59:35.922877Z","o":0,"actor":"admin","r":"42dd2135-7ab9-4060-9fd6-7d31b7e6d7c2","c":"park","t":{"id":"moved","j":"Moved","p":"low","s":"parked","l":"ana","v":14,"c":1191504,"u":0,"w":1,"b":[{"by":"ana","at":1114793},{"by":"bo","at":86783}],"parked_until":-2272129224077123},"a":{"id":"ana","name":"Ana Ñ","s":"available","c":10,"l":1,"u":7,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","wrap_up_until":1303147,"turns":[{"queue_id":"chat","given_at":2490277,"number":1798779573432600000},{"queue_id":"mail","given_at":2319495,"number":1798779573603382000}]},"b":{"t":{"s":"assigned","a":"ana","v":13,"u":5712,"parked_until":null},"a":{"l":2,"u":6}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (51, '04b9c85f-8c08-4ece-9046-44b58c6eff2e', 'ticket.created', 'review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:35.936914Z","o":0,"actor":"admin","r":"8f9871a2-b9bb-46b1-a7be-ed3739223541","c":"escalate","reason":"refund","t":{"id":"review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c","j":"It''s \"big\"","p":"normal","s":"open","v":1,"c":0,"u":0,"q":"unstaffed","w":1,"e":0,"review_of":"large"}}', 0, NULL);
INSERT INTO public.allot_events VALUES (52, '7a2537e7-cd70-4f93-b955-6c650a2d3dbc', 'ticket.escalated', 'large', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:35.936914Z","o":0,"actor":"admin","r":"8f9871a2-b9bb-46b1-a7be-ed3739223541","c":"escalate","reason":"refund","t":{"id":"large","j":"It''s \"big\"","p":"normal","s":"assigned","a":"bo","l":"bo","attributes":"764 620e8f2f-02ed-439b-9bb5-d4ade00e080d","v":3,"c":2542498,"u":0,"w":2,"escalation":{"state":"awaiting_reviewer","review_ticket_id":"review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c","deadline":-1000000}},"b":{"t":{"v":2,"u":2542498,"escalation":null}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (53, '45c05db2-453f-410f-b6a8-7d8fa2e0b352', 'ticket.escalation_changed', 'large', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:36.951878Z","o":0,"actor":"router","r":"3735ea01-3ceb-47cf-a6a8-f9684a6903f9","c":"deadline","t":{"id":"large","j":"It''s \"big\"","p":"normal","s":"assigned","a":"bo","l":"bo","attributes":"764 620e8f2f-02ed-439b-9bb5-d4ade00e080d","v":4,"c":3557462,"u":0,"w":2,"escalation":{"state":"overdue","review_ticket_id":"review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c","deadline":14964},"touched_at":1014964},"b":{"t":{"v":3,"u":1014964,"escalation":{"state":"awaiting_reviewer","review_ticket_id":"review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c","deadline":14964},"touched_at":null}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (54, '1f67ea53-3e38-49b3-a699-14fb9e58f16f', 'ticket.created', 'synced', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:37.04546Z","o":5007919,"actor":"helpdesk","r":"7f66b9bd-a804-49c7-b270-a0cdfb2290a4","c":"put_ticket","t":{"id":"synced","p":"normal","s":"open","l":"bo","v":1,"c":0,"u":0,"w":1,"source_version":9}}', 0, NULL);
INSERT INTO public.allot_events VALUES (55, '8d1e87a5-713f-4d46-af22-02b2f84514b2', 'ticket.closed', 'synced', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:37.04546Z","o":5007919,"actor":"helpdesk","r":"7f66b9bd-a804-49c7-b270-a0cdfb2290a4","c":"put_ticket","t":{"id":"synced","p":"normal","s":"closed","l":"bo","v":2,"c":0,"u":0,"w":1,"source_version":9},"b":{"t":{"s":"open","v":1}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (56, '06591f26-c89e-4450-8ae2-bb43921ad975', 'ticket.created', 'pair', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:37.062872Z","o":0,"actor":"helpdesk","r":"d5372f14-ce12-4b1e-bb69-39aa72b671d5","c":"create_ticket","t":{"id":"pair","p":"normal","s":"open","v":1,"c":0,"u":0,"w":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (57, 'c1e3547b-e90f-4f31-ac28-68b0c21cbf68', 'ticket.assigned', 'pair', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:37.062872Z","o":0,"actor":"helpdesk","r":"d5372f14-ce12-4b1e-bb69-39aa72b671d5","c":"assign","t":{"id":"pair","p":"normal","s":"assigned","a":"bo","l":"bo","v":2,"c":0,"u":0,"w":1},"a":{"id":"bo","s":"available","c":5,"l":3,"u":12,"missed_offers":1,"source_version":3},"b":{"t":{"s":"open","a":null,"l":null,"v":1},"a":{"l":2,"u":11}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (58, '01b580c5-0a26-4ee1-baa6-f2be56d91061', 'ticket.created', 'imported', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:37.12349Z","o":0,"actor":"admin","r":"7491768c-8027-45c3-9ca5-b951ede54119","c":"import","t":{"id":"imported","j":"From a file","p":"normal","s":"open","v":1,"c":0,"u":0,"w":1}}', 0, NULL);
INSERT INTO public.allot_events VALUES (59, 'a79c2f7f-4109-48d8-bab7-82a49e72e252', 'ticket.assigned', 'imported', 'bo', NULL, NULL, '{"@":"2027-01-01T04:59:37.12349Z","o":0,"actor":"admin","r":"7491768c-8027-45c3-9ca5-b951ede54119","c":"import","t":{"id":"imported","j":"From a file","p":"normal","s":"assigned","a":"bo","l":"bo","v":2,"c":0,"u":0,"w":1},"a":{"id":"bo","s":"available","c":5,"l":4,"u":13,"missed_offers":1,"source_version":3},"b":{"t":{"s":"open","a":null,"l":null,"v":1},"a":{"l":3,"u":12}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (66, '4b85025d-ec0f-4884-838c-c9290673bfb9', 'assignee.erased', NULL, 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', NULL, NULL, '{"@":"2027-01-01T04:59:37.468293Z","o":0,"actor":"admin","r":"01a2cf9e-23d5-7c8a-a6e2-6c13868b1d23","c":"erase","a":{"id":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","s":"removed","c":1,"u":4,"off_duty_since":0},"b":{"a":{"u":3,"off_duty_since":307985}}}', 0, NULL);
INSERT INTO public.allot_events VALUES (61, '42721283-56c4-4418-9cc5-393606a7ae6e', 'ticket.created', 'private', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:37.145569Z","o":0,"actor":"admin","r":"74d8754a-2c25-4e74-a2d1-ef1e9103cf96","c":"create_ticket","t":{"id":"private","p":"normal","s":"open","v":1,"c":0,"u":0,"w":1},"redacted":true}', 0, NULL);
INSERT INTO public.allot_events VALUES (64, 'b4c5aed0-8327-4176-8676-0b10413c69cb', 'assignee.removed', NULL, 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', NULL, NULL, '{"@":"2027-01-01T04:59:37.160308Z","o":0,"actor":"admin","r":"0862c9e5-1303-4313-8d40-67886f4de853","c":"remove_assignee","a":{"id":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","s":"removed","c":1,"u":3,"off_duty_since":0},"b":{"a":{"s":"available","u":2,"off_duty_since":null}},"redacted":true}', 0, NULL);
INSERT INTO public.allot_events VALUES (63, '00d8f565-6f31-48de-986b-95895cd2bf69', 'ticket.closed', 'private', 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', NULL, NULL, '{"@":"2027-01-01T04:59:37.153345Z","o":0,"actor":"admin","r":"9ceb6b15-172a-41aa-82bf-bba6014c4072","c":"close","t":{"id":"private","p":"normal","s":"closed","l":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","v":3,"c":7776,"u":0,"w":1},"a":{"id":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","s":"available","c":1,"u":2},"b":{"t":{"s":"assigned","a":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","v":2,"u":7776},"a":{"l":1,"u":1}},"redacted":true}', 0, NULL);
INSERT INTO public.allot_events VALUES (62, 'acec02ea-3e53-48e4-ae32-5dc9f17852d6', 'ticket.assigned', 'private', 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', NULL, NULL, '{"@":"2027-01-01T04:59:37.145569Z","o":0,"actor":"admin","r":"74d8754a-2c25-4e74-a2d1-ef1e9103cf96","c":"create_ticket","t":{"id":"private","p":"normal","s":"assigned","a":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","l":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","v":2,"c":0,"u":0,"w":1},"a":{"id":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","s":"available","c":1,"l":1,"u":1},"b":{"t":{"s":"open","a":null,"l":null,"v":1},"a":{"l":0,"u":0}},"redacted":true}', 0, NULL);
INSERT INTO public.allot_events VALUES (7, '75b986ee-dbbb-4798-bf40-3d3e00f4e16d', 'ticket.created', 'later', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:37.656459Z","o":0,"actor":"tenant","r":"3931716c-ce7f-46c3-a8a4-56adba46f86f","c":"create_ticket","t":{"id":"later","p":"normal","s":"open","v":1,"c":0,"u":0,"w":1}}', 1, NULL);
INSERT INTO public.allot_events VALUES (6, '4de19b39-73bb-474b-8251-fe5bca05d47a', '', NULL, NULL, NULL, NULL, '{}', 1, NULL);
INSERT INTO public.allot_events VALUES (65, '75ce9f2d-6179-444b-a2b3-3959b9a38de4', 'ticket.erased', 'private', NULL, NULL, NULL, '{"@":"2027-01-01T04:59:37.181941Z","o":0,"actor":"admin","r":"01a2cf9e-2356-773b-9674-aff4cebe1b98","c":"erase","t":{"id":"private","p":"normal","s":"closed","l":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","v":4,"c":36372,"u":0,"w":1},"b":{"t":{"v":3,"u":28596}},"redacted":true}', 0, NULL);

INSERT INTO public.allot_heartbeats VALUES (0, 'cy', 1798779572228287);

INSERT INTO public.allot_jobs VALUES (0, '01a2cf9e-2356-773b-9674-aff4cebe1b98', false, 'erase_ticket', 'private', 'done', 4, 4, NULL, '2027-01-01 04:59:37.176001+00', 'admin', NULL, 65, 1, '{}');
INSERT INTO public.allot_jobs VALUES (0, '01a2cf9e-23d5-7c8a-a6e2-6c13868b1d23', false, 'erase_assignee', 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', 'done', 65, 65, NULL, '2027-01-01 04:59:37.302513+00', 'admin', NULL, 0, 2, '{}');
INSERT INTO public.allot_jobs VALUES (1, '01a2cf9e-254b-72a6-a360-f577f4ac1877', false, 'prune', '6', 'done', 6, 6, NULL, '2027-01-01 04:59:37.665318+00', '', NULL, 6, 0, '{}');

INSERT INTO public.allot_keys VALUES ('key_vamgn65vtj', 'helpdesk', 'writer', 'eaf91fa564fd770d1402335ad18103dbbd6414a27a128f9469beacf88c91e885', '2027-01-01 04:59:30.647575+00', NULL, 0, false, '2099-01-01 00:00:00+00', NULL, 0);
INSERT INTO public.allot_keys VALUES ('key_6gsaszmrsr', 'retired', 'reader', 'cda11736572bd4acace5058d426dad6d1ec6357f2cc2f0fe8f02a3761dd0ea87', '2027-01-01 04:59:30.692073+00', '2027-01-01 04:59:30.718463+00', 0, false, NULL, NULL, 0);
INSERT INTO public.allot_keys VALUES ('key_rxmwtoixr5', 'ana', 'agent', '6034f1d4c16625c085d2b7e8ebfca66dcbd5fcbae9a055314c9465941938302a', '2027-01-01 04:59:33.37719+00', NULL, 0, false, NULL, 'ana', 0);
INSERT INTO public.allot_keys VALUES ('key_tqcci4jqsi', 'tenant', 'admin', '9b26c2eb750f79c50739f5700d9958e8872a0377ddbf4613e01c52a6410e57c2', '2027-01-01 04:59:37.57614+00', NULL, 1, false, NULL, NULL, 0);

INSERT INTO public.allot_leases VALUES (0, '1970-01-01 00:00:00+00', 'cee79b11-acb4-4337-b566-c1f33b5ac50a');
INSERT INTO public.allot_leases VALUES (1, '1970-01-01 00:00:00+00', 'cee79b11-acb4-4337-b566-c1f33b5ac50a');

INSERT INTO public.allot_logs VALUES (0, '3771cae2-b94b-47b8-97d9-96528f187296', false, NULL, false, 9, 1, 59, 5, 2, 2, 0, '{}', 0, 0, 0, 0);
INSERT INTO public.allot_logs VALUES (1, '9b4937aa-2e48-4d52-ad40-8c370cfdfb81', false, NULL, false, 3, 0, 0, 1, 0, 0, 6, '{"ticket.closed": 1, "ticket.created": 2, "ticket.assigned": 2, "assignee.created": 1}', 6, 1, 1, 6);

INSERT INTO public.allot_migrations VALUES ('0001_desk.sql', 'ee55e7ea3f682be10802f0623c5ebadc01f3ebddc3cc17fc1512bd1367e6c4a4', '2027-01-01 04:59:29.752515+00');
INSERT INTO public.allot_migrations VALUES ('0002_write_path.sql', '5d841d5698b8a7faef2c960fc0ba969885b7dedc293851a7204a9c449d4c01ba', '2027-01-01 04:59:29.752515+00');
INSERT INTO public.allot_migrations VALUES ('0003_operations.sql', 'ba220981321cba229338a91fcd191c1f9930a7772a571beaa338cdde1cd22b91', '2027-01-01 04:59:29.752515+00');
INSERT INTO public.allot_migrations VALUES ('0004_subscriptions.sql', '695883e90590399a7ecdacb4841e9cc3ca4fb7c2ea287ab6ac2aebe37840d6d4', '2027-01-01 04:59:29.752515+00');
INSERT INTO public.allot_migrations VALUES ('0005_workspaces.sql', '1d263f6ab1bafb56abbf02410bb3fe96333478350c0708c40ab974b94bb258e9', '2027-01-01 04:59:29.752515+00');
INSERT INTO public.allot_migrations VALUES ('0006_routing.sql', '4a97e7f9d9b37c32b11aee8425e7df5be4ea73c8a96ca156ffd6ef90b34b4ea3', '2027-01-01 04:59:29.752515+00');
INSERT INTO public.allot_migrations VALUES ('0007_forgetting.sql', '69aa90fbc5942834b875ffeb12da202a33784c970b333b89d1a4e791bb1b700d', '2027-01-01 04:59:29.752515+00');
INSERT INTO public.allot_migrations VALUES ('0008_reports.sql', '4a5781b0462a6662d47f1d58340f0811126d730c76f459564dc90889f2b4276c', '2027-01-01 04:59:29.752515+00');

INSERT INTO public.allot_nodes VALUES ('cee79b11-acb4-4337-b566-c1f33b5ac50a', '2027-01-01 04:59:44.308566+00', '2027-01-01 04:59:30.505144+00');

INSERT INTO public.allot_outcomes VALUES ('d539e511-78c9-1726-3133-6ab78a3af13e', '4b2125a5-808e-1a0f-d465-fc3c32e88e57', 1, '2027-01-01 04:59:30.846541+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('ee6b66c2-2245-1c92-2ffa-6b616f1e3b8d', '10ab9172-6cef-adab-5684-551cc44532ac', 2, '2027-01-01 04:59:30.874744+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('22362695-7c54-a7e2-2816-0c5c4f29256e', '0219eeb7-04b6-c2e5-4a15-21b4bba820aa', 3, '2027-01-01 04:59:30.895263+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('6df3d2c7-a980-a25f-3a9e-16317754b3e7', 'a666c3a3-787c-6539-1367-adad591abcd6', 4, '2027-01-01 04:59:30.925745+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('7fc48360-a75d-a2c3-be5a-901ed9518b33', 'ee7b5d25-2374-af73-539d-aeac0bc60928', 5, '2027-01-01 04:59:30.939033+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('bceaa7a2-2d3b-8a03-5c7a-726cb82ced23', '6c4d3a05-b5e9-307f-6812-548522d2b946', 6, '2027-01-01 04:59:30.958939+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('143fa98b-1887-8c4e-6eed-6923bb646be7', 'c3c46879-1c1a-47c9-c513-57a6615e8ff3', 7, '2027-01-01 04:59:30.971978+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('c0f9ef1b-aa75-664b-3a2c-a380e43ebfc1', 'cdfc8ddc-6a7f-600a-3a03-fee1dc556a2b', 8, '2027-01-01 04:59:30.983534+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('bbf89e74-925d-4cc8-42e2-8db5e9158694', '7ffef901-0755-b227-4d47-32c486898eb3', 9, '2027-01-01 04:59:30.998655+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('eacb8eb8-2bcb-a4f1-1fdb-9ec392f3bf98', '408723d4-1f6d-5fb7-398b-e0b8c5cb1f73', 10, '2027-01-01 04:59:31.009989+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('b3e26f21-f328-483b-9378-30cc780c579e', '7ce7e3de-e5b3-df2d-9d3d-94d6f2f54c53', 11, '2027-01-01 04:59:31.021057+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('70bb3b4e-4553-d1a6-9725-b8140d9a4fa6', '838be5f9-b9eb-7dfd-2c0f-c9b5ee366deb', 12, '2027-01-01 04:59:31.037791+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('a1bdb765-e5e0-a5d6-b8e5-379e3729d923', 'ee996574-8b51-b425-dafb-f0781a51c04d', 13, '2027-01-01 04:59:31.057097+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('f73f08ce-46e9-3dbd-f462-e9e91612037a', 'c93e38ae-4784-9e03-b6f5-fe662f217c01', 14, '2027-01-01 04:59:31.083685+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('ee117f8b-e359-1beb-6957-a745fe000686', '28c05c3f-e0d9-cc49-ba1d-28984f802710', 15, '2027-01-01 04:59:31.103403+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('f140339b-d640-fe99-7c33-ba9ab489d2c5', 'db88fa41-45fd-2032-f927-82eba5397c6d', 16, '2027-01-01 04:59:31.111338+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('2a8bd83e-4967-502f-8dfa-af971c54dab5', '98f6b244-3912-a677-5da0-011cf5fe25d7', 21, '2027-01-01 04:59:33.319001+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('421807b8-1a85-ddf9-662b-453d2a077436', 'cfba6bf7-7ec1-92f3-3454-392f37fa70ef', 23, '2027-01-01 04:59:33.330679+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('41c72552-1ef2-125e-03d8-808519f1b0b3', 'e1c184db-8766-52bb-7f97-f1b302a5eae5', 24, '2027-01-01 04:59:33.364384+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('cc6e1cac-fda5-c6c4-eb69-f7f1df783689', '9f576553-0957-82f0-4e78-1c2e7f02e684', 26, '2027-01-01 04:59:33.400008+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('fe40788f-1464-ae15-955d-47c95cfbe935', 'de54909a-11ae-ab65-3cfa-053b1d59dd57', 27, '2027-01-01 04:59:33.425591+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('dcc2186f-4998-c5d4-8430-9f97ff658405', 'd76be867-ef5d-59bc-1439-6248e98a2935', 29, '2027-01-01 04:59:33.55412+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('606246fb-06e9-76c5-9b19-f3976ac785e1', 'e30ad550-1965-10e2-d1aa-fc56288501d9', 30, '2027-01-01 04:59:33.575311+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('404c8d41-f785-d9c6-c506-a236eb47ce44', '39578d87-acb9-3d6c-cb94-685f01a56721', 31, '2027-01-01 04:59:33.593054+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('53d485d1-4b5d-4376-a4f8-ed672784bf4f', '0dee52bf-6a82-e7a2-0711-abc1e6073528', 32, '2027-01-01 04:59:33.605661+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('3d1cb2ae-5c01-6e63-cabd-9bb500fcbd47', 'da727b33-19e3-7c0e-eff0-86513b07c313', 33, '2027-01-01 04:59:33.621942+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('5e32a42d-b19e-a048-d038-452e001a04da', '8d41025b-3285-84dd-f177-330a4c70aa78', 34, '2027-01-01 04:59:33.639042+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('5df075ca-a52e-0f4f-ec50-fcbc4982d5a8', '21924daf-8ab9-7198-6497-53680778cb9b', 37, '2027-01-01 04:59:34.735702+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('3795824b-0420-e28b-2b30-8e7a80029309', 'ad28badc-332e-e8e2-9e13-6f117e87db63', 38, '2027-01-01 04:59:34.748544+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('87afc271-abff-7d40-80b0-1f860b3c46b3', '2ab0a330-6f6c-82f5-d59c-60e700439016', 39, '2027-01-01 04:59:34.763836+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('4deb202d-9854-c324-ce53-0c86ded5f633', '2a6f286b-5bab-46a5-5271-eb5e8bd2fb90', 40, '2027-01-01 04:59:34.776899+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('f2bca49f-172b-81a7-95ea-552666793dc4', '2ab0a330-6f6c-82f5-d59c-60e700439016', 41, '2027-01-01 04:59:34.787027+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('1dd4d065-1cf7-bdb7-5904-8e907d3f15cf', '98c35b5b-ccca-dcfd-fe6a-7c67800a043e', 42, '2027-01-01 04:59:34.796135+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('ce2747df-18bb-6ced-60a1-25356bb321f7', 'ae5beaf6-869a-4eee-dc71-35c68400eac0', 43, '2027-01-01 04:59:34.803987+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('7afced8b-367c-6953-3d02-87a0ac5d1b14', '353eef08-9894-aff4-5beb-8a4016dd96b7', 44, '2027-01-01 04:59:34.810703+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('5a6fe254-438a-339c-2cf4-bcc99ef79168', '7853061e-4ab2-1979-7fa7-ffd27532f315', 45, '2027-01-01 04:59:34.820054+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('b66ae8f8-5bdd-2624-b58c-2cb2a4c557ac', '1d13abd5-1a62-20d1-ff03-6a1bce8f8e74', 47, '2027-01-01 04:59:35.910769+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('a4513319-77c9-18ef-7d3d-188bd32fa1ac', 'f148af2a-18be-7501-f79a-ba313f811dd1', 49, '2027-01-01 04:59:35.92161+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('f2497f7f-2131-6e30-3370-bfbe42322a45', '2d65443d-de8b-41fd-2060-a7d84868f14a', 50, '2027-01-01 04:59:35.926565+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('2040711f-604b-03d3-5232-76d24876cdcd', '847800ed-300d-1785-f2cf-fd64cdc287e2', 52, '2027-01-01 04:59:35.941488+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('be6835b5-6b48-5629-0ad7-6bc8c730a889', 'd8d757e7-5af1-ce39-6be5-ffb81f87c184', 55, '2027-01-01 04:59:37.04648+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('eb976473-0f9c-3b55-4cdb-8d8b35975243', 'cdf2d7f9-d79c-4d6d-6066-7488fdb5b7e4', 57, '2027-01-01 04:59:37.066122+00', false, '{"parts":[{"ticket":{"id":"pair","priority":"normal","status":"open","version":1,"created_at":"2027-01-01T04:59:37.062872Z","updated_at":"2027-01-01T04:59:37.062872Z","weight":1},"created":true,"later":1},{"ticket":{"id":"pair","priority":"normal","status":"assigned","assignee_id":"bo","last_assignee_id":"bo","version":2,"created_at":"2027-01-01T04:59:37.062872Z","updated_at":"2027-01-01T04:59:37.062872Z","weight":1},"assignee":{"id":"bo","status":"available","capacity":5,"load":3,"update_id":12,"missed_offers":1,"source_version":3}}]}', 0);
INSERT INTO public.allot_outcomes VALUES ('c2342c90-c5d4-476c-181b-895853505513', 'd19451e8-7b0e-e603-f25c-e6fb3aefacbc', 57, '2027-01-01 04:59:37.075486+00', false, '{"refusal":{"code":"stale_update_id","detail":"assignee \"ana\" has changed: update_id is 7, not 0","ticket":{"id":"late","priority":"normal","status":"open","version":3,"created_at":"2027-01-01T04:59:33.636127Z","updated_at":"2027-01-01T04:59:34.641436Z","queue_id":"unstaffed","weight":1,"queued_at":"2027-01-01T04:59:34.641436Z","due_at":"2027-01-01T04:59:34.627319Z","overdue":true},"assignee":{"id":"ana","name":"Ana Ñ","status":"available","capacity":10,"load":1,"update_id":7,"queues":["chat","mail"],"skills":["vat"],"skill_levels":{"es":4},"channel_limits":{"chat":1},"channel_loads":{"chat":1},"schedule_id":"always","wrap_up_until":"2027-01-01T04:59:34.61973Z","turns":[{"queue_id":"chat","given_at":"2027-01-01T04:59:33.4326Z","number":1798779573432600000},{"queue_id":"mail","given_at":"2027-01-01T04:59:33.603382Z","number":1798779573603382000}]}}}', 0);
INSERT INTO public.allot_outcomes VALUES ('71b7ead2-1016-a36a-1502-3432d297c6d2', '8954d69e-bd58-be09-aaac-d721bcceeeb4', 57, '2027-01-01 04:59:37.08727+00', false, '{"refusal":{"code":"not_eligible","detail":"assignee \"cy\" is not eligible for ticket \"late\": not_member, away, absent","ticket":{"id":"late","priority":"normal","status":"open","version":3,"created_at":"2027-01-01T04:59:33.636127Z","updated_at":"2027-01-01T04:59:34.641436Z","queue_id":"unstaffed","weight":1,"queued_at":"2027-01-01T04:59:34.641436Z","due_at":"2027-01-01T04:59:34.627319Z","overdue":true},"assignee":{"id":"cy","status":"away","capacity":2,"update_id":3,"presence_timeout_seconds":1,"present":false,"away_until":"2099-01-01T00:00:00Z","wrap_up_until":"2099-01-01T00:00:00Z","timeout_set_at":"2027-01-01T04:59:31.109926Z","off_duty_since":"2027-01-01T04:59:31.109926Z"},"blocked_by":["not_member","away","absent"]}}', 0);
INSERT INTO public.allot_outcomes VALUES ('668fc099-a745-3b4d-21d9-e1df47de47a2', 'b910a9d3-ec7c-335f-349e-add59a611205', 60, '2027-01-01 04:59:37.136138+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('958a45f8-27ac-6f47-1832-7a0c04a7bdd5', 'f9a53746-a901-406d-2a61-b93f674d600f', 62, '2027-01-01 04:59:37.146941+00', true, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('2b0ee29f-83f3-6956-a8a1-a2debb0ab9f7', '5095383d-2ead-ad6d-bf02-09113a8f2ecd', 63, '2027-01-01 04:59:37.154675+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('09fc2c24-3bef-f926-6ad3-20aeae30b7a6', '709e80c8-8487-a241-1e1e-e4dfb9f22a86', 65, '2027-01-01 04:59:37.182504+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('d99fe400-3c90-1667-8aa9-2c7eca5e0535', '709e80c8-8487-a241-1e1e-e4dfb9f22a86', 66, '2027-01-01 04:59:37.469402+00', false, NULL, 0);
INSERT INTO public.allot_outcomes VALUES ('c5eb19cb-8fa4-1787-add9-9ae45c99c512', '933682b5-6dc6-d6e6-d128-c0e259c4b989', 7, '2027-01-01 04:59:37.659509+00', true, NULL, 1);
INSERT INTO public.allot_outcomes VALUES ('018c590c-a6c0-02a9-19dd-2f4123d8e008', '063b7d03-dcb3-7ed1-04cd-f66ab0850f5f', 1, '2027-01-01 04:59:37.602455+00', true, '{"assignee":{"id":"ana","status":"available","capacity":2}}', 1);
INSERT INTO public.allot_outcomes VALUES ('9c61d4c6-a5e3-99e6-c446-f939a090d429', 'b1c75478-9d52-4f58-bd92-b51631b6af7c', 3, '2027-01-01 04:59:37.623948+00', true, '{"ticket":{"id":"dropped","priority":"normal","status":"assigned","assignee_id":"ana","last_assignee_id":"ana","version":2,"created_at":"2027-01-01T04:59:37.62088Z","updated_at":"2027-01-01T04:59:37.62088Z","weight":1},"assignee":{"id":"ana","status":"available","capacity":2,"load":1,"update_id":1}}', 1);
INSERT INTO public.allot_outcomes VALUES ('b43d9958-4d9c-691b-5c32-21ae390de0fd', '0a23dc6e-a19f-4f35-1a4e-46f04eb4cbd5', 5, '2027-01-01 04:59:37.637442+00', true, '{"ticket":{"id":"large","priority":"normal","status":"assigned","assignee_id":"ana","last_assignee_id":"ana","version":2,"created_at":"2027-01-01T04:59:37.633666Z","updated_at":"2027-01-01T04:59:37.633666Z","weight":1},"assignee":{"id":"ana","status":"available","capacity":2,"load":2,"update_id":2}}', 1);
INSERT INTO public.allot_outcomes VALUES ('2552a19f-70f4-badc-6e14-1b3d586e5f6e', '3b2d6bf8-9193-c699-f605-9e596dd397cc', 6, '2027-01-01 04:59:37.645687+00', false, '{"ticket":{"id":"dropped","priority":"normal","status":"closed","last_assignee_id":"ana","version":3,"created_at":"2027-01-01T04:59:37.62088Z","updated_at":"2027-01-01T04:59:37.642309Z","weight":1},"assignee":{"id":"ana","status":"available","capacity":2,"load":1,"update_id":3}}', 1);

INSERT INTO public.allot_queues VALUES ('unstaffed', 1, 6, false, NULL, '{"id":"unstaffed","strategy":"least_loaded","version":1}', 0, NULL);
INSERT INTO public.allot_queues VALUES ('chat', 1, 7, false, NULL, '{"id":"chat","name":"Chat","strategy":"rotation","steps":[{"skill_levels":{"es":4}}],"targets":{"urgent":900},"schedule_id":"always","release_when_away":"offers","away_grace_seconds":30,"hold_room_after_seconds":600,"version":1}', 0, 'always');
INSERT INTO public.allot_queues VALUES ('mail', 1, 8, false, NULL, '{"id":"mail","strategy":"least_loaded","mode":"pull","pace_seconds":1,"wrap_up_seconds":1,"version":1}', 0, NULL);
INSERT INTO public.allot_queues VALUES ('idle', 1, 9, false, NULL, '{"id":"idle","name":"Idle","strategy":"least_loaded","offer_timeout_seconds":20,"mode":"pull","idle_release_seconds":3600,"version":1,"source_version":7}', 0, NULL);
INSERT INTO public.allot_queues VALUES ('spill', 2, 11, false, 'unstaffed', '{"id":"spill","name":"Spill","strategy":"least_loaded","overflow_queue_id":"unstaffed","overflow_after_seconds":1,"version":2}', 0, NULL);
INSERT INTO public.allot_queues VALUES ('gone', 2, 13, true, NULL, '{"id":"gone","strategy":"least_loaded","version":2,"deleted":true}', 0, NULL);

INSERT INTO public.allot_report_days VALUES (0, true, 20819, 0, 'chat', 'ana', '\x13064001018c4400');
INSERT INTO public.allot_report_days VALUES (0, false, 20819, 0, 'mail', '', '\x130c4301010101b4d3f62a01dc7f');
INSERT INTO public.allot_report_days VALUES (0, true, 20819, 0, 'mail', 'ana', '\x130b42010101b4d3f62a01dc7f');
INSERT INTO public.allot_report_days VALUES (0, false, 20819, 0, 'spill', '', '\x130401010000');
INSERT INTO public.allot_report_days VALUES (0, false, 20819, 0, 'chat', '', '\x1307410201018c4400');
INSERT INTO public.allot_report_days VALUES (0, true, 20819, 0, '', 'ana', '\x130440020000');
INSERT INTO public.allot_report_days VALUES (0, false, 20819, 0, 'unstaffed', '', '\x13052101010000');
INSERT INTO public.allot_report_days VALUES (0, false, 20819, 0, '', '', '\x131d5f06020301010404c0da9703a8d603020003a70401020103010101e03c');
INSERT INTO public.allot_report_days VALUES (0, true, 20819, 0, '', 'bo', '\x13195c0301010303c0da9703a8d603020002a70401020102010100');
INSERT INTO public.allot_report_days VALUES (0, true, 20819, 0, '', 'erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade', '\x1308420101010001e03c');
INSERT INTO public.allot_report_days VALUES (1, true, 20819, 0, '', 'ana', '\x131042010202000001000201010201b5a701');
INSERT INTO public.allot_report_days VALUES (1, false, 20819, 0, '', '', '\x13114303010202000001000201010201b5a701');

INSERT INTO public.allot_report_tickets VALUES (0, 'large', '{"served":true,"since":1798779573394416}');
INSERT INTO public.allot_report_tickets VALUES (0, 'routed', '{"served":true,"since":1798779573432600}');
INSERT INTO public.allot_report_tickets VALUES (0, 'moved', '{"served":true,"shares":[{"assignee_id":"bo","micros":10311},{"assignee_id":"ana","micros":11912}]}');
INSERT INTO public.allot_report_tickets VALUES (0, 'synced', '{}');
INSERT INTO public.allot_report_tickets VALUES (0, 'pair', '{"served":true,"since":1798779577062872}');
INSERT INTO public.allot_report_tickets VALUES (1, 'large', '{"served":true,"since":1798779577633666}');

INSERT INTO public.allot_reports VALUES (0, 66, 'c9de47bb-b285-4642-b67b-ce6f6d487c06', false, NULL);
INSERT INTO public.allot_reports VALUES (1, 7, '26f4ac55-e942-4fee-8bf6-4cc1ddcc8734', false, NULL);

INSERT INTO public.allot_runs VALUES ('reconcile', 'idle', false, 0, 0, NULL, '2027-01-01 04:59:29.752515+00', NULL, NULL, 0);
INSERT INTO public.allot_runs VALUES ('verify', 'idle', false, 0, 0, NULL, '2027-01-01 04:59:29.752515+00', NULL, NULL, 0);
INSERT INTO public.allot_runs VALUES ('rebuild', 'done', false, 0, 0, '2027-01-01 04:59:30.550887+00', '2027-01-01 04:59:30.608011+00', '2027-01-01 04:59:30.617119+00', NULL, 0);
INSERT INTO public.allot_runs VALUES ('reconcile', 'idle', false, 0, 0, NULL, '2027-01-01 04:59:37.560424+00', NULL, NULL, 1);
INSERT INTO public.allot_runs VALUES ('verify', 'idle', false, 0, 0, NULL, '2027-01-01 04:59:37.560424+00', NULL, NULL, 1);
INSERT INTO public.allot_runs VALUES ('rebuild', 'done', false, 3, 3, '2027-01-01 04:59:37.617806+00', '2027-01-01 04:59:37.638283+00', '2027-01-01 04:59:37.658269+00', NULL, 1);

INSERT INTO public.allot_schedules VALUES (0, 'always', 1, 1, false, '{"id":"always","name":"Always","zone":"Europe/Madrid","hours":[{"days":["mon","tue","wed","thu","fri","sat","sun"],"from":"00:00","to":"24:00"}],"version":1}');
INSERT INTO public.allot_schedules VALUES (0, 'nights', 2, 3, false, '{"id":"nights","zone":"Asia/Tokyo","hours":[{"days":["mon","tue"],"from":"22:00","to":"06:00:30"}],"closed":["2027-01-06"],"version":2}');
INSERT INTO public.allot_schedules VALUES (0, 'never', 2, 24, true, '{"id":"never","zone":"UTC","hours":[{"days":["mon"],"from":"01:00","to":"02:00"}],"version":2,"deleted":true}');

INSERT INTO public.allot_settings VALUES (0, 'desk', 1, 5, '{"order":"due","away_after_missed_offers":3,"version":1}');

INSERT INTO public.allot_subscriptions VALUES ('picky', 'http://receiver.invalid/picky', '{queue.deleted}', 'whsec_RvZaQa3HpdSgvsAdXCz9VG7XSlawPPx+J0/+SuOj8Vw=', 1, false, '2027-01-01 04:59:30.793228+00', '2066b90d-37a4-461a-a2d3-9643fc9ecf78', '2066b90d-37a4-461a-a2d3-9643fc9ecf78', 66, 0, 1, '2027-01-01 04:59:31.074608+00', '2027-01-01 04:59:31.074608+00', 'the receiver answered 400 Bad Request', '2027-01-01 04:59:31.074608+00', NULL, 0, true, 5, 10, NULL, NULL);
INSERT INTO public.allot_subscriptions VALUES ('paused', 'http://receiver.invalid/paused', '{}', 'whsec_u9zLBD/in9EPsNLWEf1M8BrhJ15sKBnsq145871j+HI=', 8, true, '2027-01-01 04:59:30.758375+00', '73ef062a-e782-4c21-871e-424116cbfaf6', 'f5bc626a-aadc-4255-a57d-289b8537063e', 0, 0, 0, NULL, NULL, NULL, NULL, NULL, 0, true, 1, 20, 'whsec_nuETtqFvqn/I89DDjxv4Z3/FLW7exVwQi3ZyEOSG8dg=', '2027-01-02 04:59:37.54538+00');

INSERT INTO public.allot_tickets VALUES ('waiting', 1, 29, '2027-01-01 04:59:33.551066+00', 1, 'open', NULL, 'chat', NULL, '{"id":"waiting","priority":"normal","status":"open","version":1,"created_at":"2027-01-01T04:59:33.551066Z","updated_at":"2027-01-01T04:59:33.551066Z","queue_id":"chat","weight":1,"queued_at":"2027-01-01T04:59:33.551066Z","channel":"chat","steps":[{"seconds":1,"assignees":["bo"]},{"queues":["mail"]}]}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('routed', 3, 30, '2027-01-01 04:59:33.423884+00', 1, 'assigned', 'ana', 'chat', NULL, '{"id":"routed","priority":"urgent","status":"assigned","assignee_id":"ana","last_assignee_id":"ana","version":3,"created_at":"2027-01-01T04:59:33.423884Z","updated_at":"2027-01-01T04:59:33.574039Z","queue_id":"chat","skills":["vat"],"weight":1,"channel":"chat","due_at":"2099-01-01T00:00:00Z"}', 0, '2099-01-01 00:00:00+00', false);
INSERT INTO public.allot_tickets VALUES ('pulled', 3, 33, '2027-01-01 04:58:03.57901+00', 1, 'closed', NULL, 'mail', NULL, '{"id":"pulled","priority":"normal","status":"closed","last_assignee_id":"ana","version":3,"created_at":"2027-01-01T04:58:03.57901Z","updated_at":"2027-01-01T04:59:33.61973Z","queue_id":"mail","weight":1}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('late', 3, 36, '2027-01-01 04:59:33.636127+00', 1, 'open', NULL, 'unstaffed', NULL, '{"id":"late","priority":"normal","status":"open","version":3,"created_at":"2027-01-01T04:59:33.636127Z","updated_at":"2027-01-01T04:59:34.641436Z","queue_id":"unstaffed","weight":1,"queued_at":"2027-01-01T04:59:34.641436Z","due_at":"2027-01-01T04:59:34.627319Z","overdue":true}', 0, NULL, true);
INSERT INTO public.allot_tickets VALUES ('moved', 14, 50, '2027-01-01 04:59:34.731373+00', 1, 'parked', NULL, NULL, NULL, '{"id":"moved","subject":"Moved","priority":"low","status":"parked","last_assignee_id":"ana","version":14,"created_at":"2027-01-01T04:59:34.731373Z","updated_at":"2027-01-01T04:59:35.922877Z","weight":1,"passed_by":[{"assignee_id":"ana","at":"2027-01-01T04:59:34.808084Z"},{"assignee_id":"bo","at":"2027-01-01T04:59:35.836094Z"}],"parked_until":"2099-01-01T00:00:00Z"}', 0, '2099-01-01 00:00:00+00', false);
INSERT INTO public.allot_tickets VALUES ('review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c', 1, 51, '2027-01-01 04:59:35.936914+00', 1, 'open', NULL, 'unstaffed', NULL, '{"id":"review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c","subject":"It''s \"big\"","priority":"normal","status":"open","version":1,"created_at":"2027-01-01T04:59:35.936914Z","updated_at":"2027-01-01T04:59:35.936914Z","queue_id":"unstaffed","weight":1,"queued_at":"2027-01-01T04:59:35.936914Z","review_of":"large"}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('large', 4, 53, '2027-01-01 04:59:33.394416+00', 2, 'assigned', 'bo', NULL, 'overdue', '{"id":"large","subject":"It''s \"big\"","priority":"normal","status":"assigned","assignee_id":"bo","last_assignee_id":"bo","attributes":"764 620e8f2f-02ed-439b-9bb5-d4ade00e080d","version":4,"created_at":"2027-01-01T04:59:33.394416Z","updated_at":"2027-01-01T04:59:36.951878Z","weight":2,"escalation":{"state":"overdue","review_ticket_id":"review-01a2cf9e-1e7f-77e8-a425-a474614a4b5c","deadline":"2027-01-01T04:59:36.936914Z"},"touched_at":"2027-01-01T04:59:35.936914Z"}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('synced', 2, 55, '2027-01-01 04:59:37.04546+00', 1, 'closed', NULL, NULL, NULL, '{"id":"synced","priority":"normal","status":"closed","last_assignee_id":"bo","version":2,"created_at":"2027-01-01T04:59:37.04546Z","updated_at":"2027-01-01T04:59:37.04546Z","weight":1,"source_version":9}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('pair', 2, 57, '2027-01-01 04:59:37.062872+00', 1, 'assigned', 'bo', NULL, NULL, '{"id":"pair","priority":"normal","status":"assigned","assignee_id":"bo","last_assignee_id":"bo","version":2,"created_at":"2027-01-01T04:59:37.062872Z","updated_at":"2027-01-01T04:59:37.062872Z","weight":1}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('imported', 2, 59, '2027-01-01 04:59:37.12349+00', 1, 'assigned', 'bo', NULL, NULL, '{"id":"imported","subject":"From a file","priority":"normal","status":"assigned","assignee_id":"bo","last_assignee_id":"bo","version":2,"created_at":"2027-01-01T04:59:37.12349Z","updated_at":"2027-01-01T04:59:37.12349Z","weight":1}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('private', 4, 65, '2027-01-01 04:59:37.145569+00', 1, 'closed', NULL, NULL, NULL, '{"id":"private","priority":"normal","status":"closed","last_assignee_id":"erased-01a2cf9e-23d5-7c84-b05d-13c1e0223ade","version":4,"created_at":"2027-01-01T04:59:37.145569Z","updated_at":"2027-01-01T04:59:37.181941Z","weight":1}', 0, NULL, false);
INSERT INTO public.allot_tickets VALUES ('large', 2, 5, '2027-01-01 04:59:37.633666+00', 1, 'assigned', 'ana', NULL, NULL, '{"id":"large","priority":"normal","status":"assigned","assignee_id":"ana","last_assignee_id":"ana","version":2,"created_at":"2027-01-01T04:59:37.633666Z","updated_at":"2027-01-01T04:59:37.633666Z","weight":1}', 1, NULL, false);
INSERT INTO public.allot_tickets VALUES ('later', 1, 7, '2027-01-01 04:59:37.656459+00', 1, 'open', NULL, NULL, NULL, '{"id":"later","priority":"normal","status":"open","version":1,"created_at":"2027-01-01T04:59:37.656459Z","updated_at":"2027-01-01T04:59:37.656459Z","weight":1}', 1, NULL, false);

INSERT INTO public.allot_workspaces VALUES (0, 'default', NULL, NULL, '2027-01-01 04:59:29.752515+00', false, 3);
INSERT INTO public.allot_workspaces VALUES (1, 'pruned', 'Pruned', 5000, '2027-01-01 04:59:37.560424+00', false, 1);

SELECT pg_catalog.setval('public.allot_workspaces_id_seq', 1, true);

ALTER TABLE ONLY public.allot_assignees
    ADD CONSTRAINT allot_assignees_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_attributes
    ADD CONSTRAINT allot_attributes_pkey PRIMARY KEY (workspace_id, ticket_id, digest);

ALTER TABLE ONLY public.allot_audit
    ADD CONSTRAINT allot_audit_pkey PRIMARY KEY (workspace_id, at, id);

ALTER TABLE ONLY public.allot_checkpoints
    ADD CONSTRAINT allot_checkpoints_pkey PRIMARY KEY (workspace_id, kind, id);

ALTER TABLE ONLY public.allot_commits
    ADD CONSTRAINT allot_commits_pkey PRIMARY KEY (workspace_id, number);

ALTER TABLE ONLY public.allot_dead_letters
    ADD CONSTRAINT allot_dead_letters_once UNIQUE (workspace_id, subscription_id, sequence);

ALTER TABLE ONLY public.allot_dead_letters
    ADD CONSTRAINT allot_dead_letters_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_directory_changes
    ADD CONSTRAINT allot_directory_changes_pkey PRIMARY KEY (number);

ALTER TABLE ONLY public.allot_directory
    ADD CONSTRAINT allot_directory_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY public.allot_drops
    ADD CONSTRAINT allot_drops_pkey PRIMARY KEY (workspace_id, number);

ALTER TABLE ONLY public.allot_events
    ADD CONSTRAINT allot_events_pkey PRIMARY KEY (workspace_id, sequence) WITH (fillfactor='100');

ALTER TABLE ONLY public.allot_heartbeats
    ADD CONSTRAINT allot_heartbeats_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_jobs
    ADD CONSTRAINT allot_jobs_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_leases
    ADD CONSTRAINT allot_leases_pkey PRIMARY KEY (workspace_id);

ALTER TABLE ONLY public.allot_logs
    ADD CONSTRAINT allot_logs_pkey PRIMARY KEY (workspace_id);

ALTER TABLE ONLY public.allot_migrations
    ADD CONSTRAINT allot_migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.allot_nodes
    ADD CONSTRAINT allot_nodes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.allot_outcomes
    ADD CONSTRAINT allot_outcomes_pkey PRIMARY KEY (workspace_id, key);

ALTER TABLE ONLY public.allot_pending_indexes
    ADD CONSTRAINT allot_pending_indexes_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.allot_queues
    ADD CONSTRAINT allot_queues_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_report_days
    ADD CONSTRAINT allot_report_days_pkey PRIMARY KEY (workspace_id, of_assignee, day, queue_id, assignee_id, part);

ALTER TABLE ONLY public.allot_report_tickets
    ADD CONSTRAINT allot_report_tickets_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_reports
    ADD CONSTRAINT allot_reports_pkey PRIMARY KEY (workspace_id);

ALTER TABLE ONLY public.allot_runs
    ADD CONSTRAINT allot_runs_pkey PRIMARY KEY (workspace_id, name);

ALTER TABLE ONLY public.allot_schedules
    ADD CONSTRAINT allot_schedules_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_settings
    ADD CONSTRAINT allot_settings_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_subscriptions
    ADD CONSTRAINT allot_subscriptions_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_tickets
    ADD CONSTRAINT allot_tickets_pkey PRIMARY KEY (workspace_id, id);

ALTER TABLE ONLY public.allot_workspaces
    ADD CONSTRAINT allot_workspaces_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.allot_workspaces
    ADD CONSTRAINT allot_workspaces_slug_unique UNIQUE (slug);

ALTER TABLE ONLY public.allot_keys
    ADD CONSTRAINT api_keys_hash_unique UNIQUE (hash);

ALTER TABLE ONLY public.allot_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.allot_deployment
    ADD CONSTRAINT deployment_pkey PRIMARY KEY (only_row);

CREATE INDEX allot_assignees_by_status ON public.allot_assignees USING btree (workspace_id, status, id) WHERE (status IS NOT NULL);

CREATE INDEX allot_attributes_retired ON public.allot_attributes USING btree (workspace_id, retired_at) WHERE (retired_at IS NOT NULL);

CREATE INDEX allot_checkpoints_by_original ON public.allot_checkpoints USING btree (workspace_id, review_of) WHERE (review_of IS NOT NULL);

CREATE INDEX allot_dead_letters_open ON public.allot_dead_letters USING btree (workspace_id, id) WHERE (state = 'open'::text);

CREATE INDEX allot_events_by_assignee ON public.allot_events USING btree (workspace_id, assignee_id, sequence) WHERE (assignee_id IS NOT NULL);

CREATE INDEX allot_events_by_previous_assignee ON public.allot_events USING btree (workspace_id, previous_assignee_id, sequence) WHERE (previous_assignee_id IS NOT NULL);

CREATE INDEX allot_events_by_queue ON public.allot_events USING btree (workspace_id, queue_id, sequence) WHERE (queue_id IS NOT NULL);

CREATE INDEX allot_events_by_ticket ON public.allot_events USING btree (workspace_id, ticket_id, sequence) WHERE (ticket_id IS NOT NULL);

CREATE INDEX allot_events_by_type ON public.allot_events USING btree (workspace_id, type, sequence) WHERE (run IS DISTINCT FROM 0);

CREATE INDEX allot_jobs_running ON public.allot_jobs USING btree (workspace_id, created_at) WHERE (state = 'running'::text);

CREATE INDEX allot_keys_by_assignee ON public.allot_keys USING btree (workspace_id, assignee_id) WHERE ((assignee_id IS NOT NULL) AND (revoked_at IS NULL));

CREATE INDEX allot_keys_by_workspace ON public.allot_keys USING btree (workspace_id, id);

CREATE INDEX allot_leases_by_wake ON public.allot_leases USING btree (wake_at);

CREATE INDEX allot_outcomes_in_events ON public.allot_outcomes USING btree (workspace_id, sequence) WITH (fillfactor='100') WHERE (body IS NULL);

CREATE INDEX allot_outcomes_with_body ON public.allot_outcomes USING btree (workspace_id, sequence, stored_at) WHERE (body IS NOT NULL);

CREATE INDEX allot_tickets_by_escalation ON public.allot_tickets USING btree (workspace_id, escalation, id) WHERE (escalation IS NOT NULL);

CREATE INDEX allot_tickets_by_holder ON public.allot_tickets USING btree (workspace_id, assignee_id, id) WHERE (assignee_id IS NOT NULL);

CREATE INDEX allot_tickets_by_queue ON public.allot_tickets USING btree (workspace_id, queue_id, status, id) WHERE (queue_id IS NOT NULL);

CREATE INDEX allot_tickets_by_status ON public.allot_tickets USING btree (workspace_id, status, id) WHERE (status IS NOT NULL);

CREATE INDEX allot_tickets_late ON public.allot_tickets USING btree (workspace_id, id) INCLUDE (queue_id) WHERE late;

CREATE INDEX allot_tickets_with_deadline ON public.allot_tickets USING btree (workspace_id, id) WHERE (wake_at IS NOT NULL);

CREATE INDEX assignees_by_queue ON public.allot_assignees USING gin (queues);

CREATE TRIGGER events_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.allot_events FOR EACH STATEMENT EXECUTE FUNCTION public.allot_refuse_rewrite();

CREATE TRIGGER lock_directory BEFORE INSERT OR DELETE OR UPDATE OR TRUNCATE ON public.allot_keys FOR EACH STATEMENT EXECUTE FUNCTION public.allot_lock_directory();

CREATE TRIGGER lock_directory BEFORE INSERT OR DELETE OR UPDATE OR TRUNCATE ON public.allot_workspaces FOR EACH STATEMENT EXECUTE FUNCTION public.allot_lock_directory();

CREATE TRIGGER note_change AFTER INSERT OR DELETE OR UPDATE ON public.allot_keys FOR EACH ROW EXECUTE FUNCTION public.allot_note_change();

CREATE TRIGGER note_change AFTER INSERT OR DELETE OR UPDATE OF slug, name, commands_per_second, deleting ON public.allot_workspaces FOR EACH ROW EXECUTE FUNCTION public.allot_note_change();

CREATE TRIGGER note_truncation AFTER TRUNCATE ON public.allot_keys FOR EACH STATEMENT EXECUTE FUNCTION public.allot_note_change();
