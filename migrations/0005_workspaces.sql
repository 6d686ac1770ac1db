-- Format 2: workspaces. What format 1 stored becomes workspace 0, `default`.
--
-- Nothing here reads or rewrites a large table, so it takes a moment at any size.
-- Their new indexes are only listed in allot_pending_indexes, and built afterwards.
-- Functions are not in migrations: see internal/store/sql.

-- Autovacuum gives way only to a lock that has been waited for longer than commands should wait.
-- This one holds up no command, so it can wait that long.
SET LOCAL lock_timeout = '10s';
LOCK assignees, tickets, queues, events, commits, outcomes, deployment, leases, api_keys, jobs, dead_letters, subscriptions
    IN SHARE UPDATE EXCLUSIVE MODE;
SET LOCAL lock_timeout = '750ms';

-- A format 1 node checks no format. It is stopped by losing every name that it knows,
-- and its log's lock lets the commit that it has in hand finish first.
SELECT pg_advisory_xact_lock(418430873460);

DROP FUNCTION allot_commit, allot_load, allot_lock_log, allot_control, allot_log_status, allot_event_id;
DROP VIEW log_head;
DROP TABLE leases;

ALTER TABLE assignees RENAME TO allot_assignees;
ALTER TABLE tickets RENAME TO allot_tickets;
ALTER TABLE queues RENAME TO allot_queues;
ALTER TABLE events RENAME TO allot_events;
ALTER TABLE commits RENAME TO allot_commits;
ALTER TABLE outcomes RENAME TO allot_outcomes;
ALTER TABLE deployment RENAME TO allot_deployment;
ALTER TABLE api_keys RENAME TO allot_keys;
ALTER TABLE jobs RENAME TO allot_runs;
ALTER TABLE dead_letters RENAME TO allot_dead_letters;
ALTER TABLE subscriptions RENAME TO allot_subscriptions;

-- Adding a column with a constant default touches no row. The default then goes,
-- so that no insert can forget its workspace.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['assignees', 'tickets', 'queues', 'events', 'commits', 'outcomes', 'keys', 'runs', 'dead_letters', 'subscriptions'] LOOP
        EXECUTE format('ALTER TABLE %I ADD workspace_id integer NOT NULL DEFAULT 0', 'allot_' || name);
        EXECUTE format('ALTER TABLE %I ALTER workspace_id DROP DEFAULT', 'allot_' || name);
    END LOOP;
END $$;

--
-- A workspace's own tables. On Citus they are distributed by workspace_id.
--

-- One row for each workspace. Locking it is what orders that workspace's log.
CREATE TABLE allot_logs (
    workspace_id integer CONSTRAINT allot_logs_pkey PRIMARY KEY,
    origin       uuid NOT NULL DEFAULT gen_random_uuid(), -- stands in for the id of event 0
    paused       boolean NOT NULL DEFAULT false,          -- the replicator
    paused_until timestamptz,                             -- set if that pause ends by itself
    asleep       boolean NOT NULL,                        -- no node attends it, so it must be woken before a commit
    signal       bigint NOT NULL DEFAULT 0,               -- rises with anything but an event that background work must hear of
    last_letter  bigint NOT NULL DEFAULT 0                -- the last dead letter's id
);

INSERT INTO allot_logs (workspace_id, origin, paused, asleep, last_letter)
SELECT 0, origin, paused, false, coalesce(pg_sequence_last_value(pg_get_serial_sequence('allot_dead_letters', 'id')), 0)
FROM allot_deployment;

-- Large attributes, once for each edit. Rows and events name them by digest.
CREATE TABLE allot_attributes (
    workspace_id integer NOT NULL,
    ticket_id    text COLLATE "C" NOT NULL,
    digest       uuid NOT NULL,
    value        text NOT NULL,
    CONSTRAINT allot_attributes_pkey PRIMARY KEY (workspace_id, ticket_id, digest)
);

-- Never later than the ticket's next deadline, and null if it has none.
ALTER TABLE allot_tickets ADD wake_at timestamptz;
UPDATE allot_tickets SET wake_at = 'epoch' WHERE status = 'offered';
UPDATE allot_tickets SET wake_at = 'epoch' WHERE escalation = 'awaiting_reviewer';

-- Overdue, and neither parked nor closed. Format 1 had no due times.
ALTER TABLE allot_tickets ADD late boolean NOT NULL DEFAULT false;

-- The index by type leaves out an event that continues a run of its type: see internal/store/runs.go.
ALTER TABLE allot_events ADD run smallint;

-- Without statistics the planner takes `workspace_id = 0` to select one row in 200, and reads a whole table for one page.
-- The smallest sample will do. A small table is left alone, or plans would count on it staying small.
DO $$
DECLARE
    name    text;
    setting text := current_setting('default_statistics_target');
BEGIN
    SET LOCAL default_statistics_target = 1;
    FOREACH name IN ARRAY ARRAY['assignees (workspace_id)', 'tickets (workspace_id, wake_at, late)', 'events (workspace_id, run)',
                                'commits (workspace_id)', 'outcomes (workspace_id)', 'dead_letters (workspace_id)'] LOOP
        IF pg_relation_size('allot_' || split_part(name, ' ', 1)) > 1 << 20 THEN
            EXECUTE 'ANALYZE allot_' || name;
        END IF;
    END LOOP;
    PERFORM set_config('default_statistics_target', setting, true);
END $$;

-- True if its URL was set by a key that ALLOT_WEBHOOK_ALLOW applies to.
ALTER TABLE allot_subscriptions ADD trusted boolean NOT NULL DEFAULT true;
ALTER TABLE allot_subscriptions ALTER trusted DROP DEFAULT;

ALTER TABLE allot_subscriptions ADD batch_size bigint NOT NULL DEFAULT 1, ADD timeout_seconds bigint NOT NULL DEFAULT 10,
    ADD previous_secret text, ADD overlap_until timestamptz; -- the secret before a rotation, which signs too until then

ALTER TABLE allot_queues DROP CONSTRAINT queues_pkey, ADD CONSTRAINT allot_queues_pkey PRIMARY KEY (workspace_id, id);
ALTER TABLE allot_runs DROP CONSTRAINT jobs_pkey, ADD CONSTRAINT allot_runs_pkey PRIMARY KEY (workspace_id, name);
ALTER TABLE allot_subscriptions DROP CONSTRAINT subscriptions_pkey, ADD CONSTRAINT allot_subscriptions_pkey PRIMARY KEY (workspace_id, id);

DROP INDEX dead_letters_open;
ALTER TABLE allot_dead_letters ALTER id DROP IDENTITY, DROP CONSTRAINT dead_letters_pkey, DROP CONSTRAINT dead_letters_once,
    ADD CONSTRAINT allot_dead_letters_pkey PRIMARY KEY (workspace_id, id),
    ADD CONSTRAINT allot_dead_letters_once UNIQUE (workspace_id, subscription_id, sequence);
CREATE INDEX allot_dead_letters_open ON allot_dead_letters (workspace_id, id) WHERE state = 'open';

-- Indexes that are yet to be built. Each takes the place of the one that it replaces, and its row then goes.
-- The old ones serve `default` meanwhile, and no other workspace can be made.
CREATE TABLE allot_pending_indexes (
    name       text CONSTRAINT allot_pending_indexes_pkey PRIMARY KEY,
    on_table   text NOT NULL,
    definition text NOT NULL,
    replaces   text,
    is_primary boolean NOT NULL
);

-- Every secondary index is partial, for the reason given in 0001. One that only grows at its end needs no room on its pages.
INSERT INTO allot_pending_indexes VALUES
    ('allot_assignees_pkey', 'allot_assignees', '(workspace_id, id)', 'assignees_pkey', true),
    ('allot_assignees_by_status', 'allot_assignees', '(workspace_id, status, id) WHERE status IS NOT NULL', 'assignees_by_status', false),
    ('allot_tickets_pkey', 'allot_tickets', '(workspace_id, id)', 'tickets_pkey', true),
    ('allot_tickets_by_status', 'allot_tickets', '(workspace_id, status, id) WHERE status IS NOT NULL', 'tickets_by_status', false),
    ('allot_tickets_by_holder', 'allot_tickets', '(workspace_id, assignee_id, id) WHERE assignee_id IS NOT NULL', 'tickets_by_holder', false),
    ('allot_tickets_by_queue', 'allot_tickets', '(workspace_id, queue_id, status, id) WHERE queue_id IS NOT NULL', 'tickets_by_queue', false),
    ('allot_tickets_by_escalation', 'allot_tickets', '(workspace_id, escalation, id) WHERE escalation IS NOT NULL', 'tickets_by_escalation', false),
    ('allot_tickets_with_deadline', 'allot_tickets', '(workspace_id, id) WHERE wake_at IS NOT NULL', NULL, false),
    ('allot_tickets_late', 'allot_tickets', '(workspace_id, id) INCLUDE (queue_id) WHERE late', NULL, false),
    ('allot_events_pkey', 'allot_events', '(workspace_id, sequence) WITH (fillfactor = 100)', 'events_pkey', true),
    ('allot_events_by_type', 'allot_events', '(workspace_id, type, sequence) WHERE run IS DISTINCT FROM 0', 'events_by_type', false),
    ('allot_events_by_ticket', 'allot_events', '(workspace_id, ticket_id, sequence) WHERE ticket_id IS NOT NULL', 'events_by_ticket', false),
    ('allot_events_by_assignee', 'allot_events', '(workspace_id, assignee_id, sequence) WHERE assignee_id IS NOT NULL', 'events_by_assignee', false),
    ('allot_events_by_previous_assignee', 'allot_events', '(workspace_id, previous_assignee_id, sequence) WHERE previous_assignee_id IS NOT NULL', 'events_by_previous_assignee', false),
    ('allot_events_by_queue', 'allot_events', '(workspace_id, queue_id, sequence) WHERE queue_id IS NOT NULL', 'events_by_queue', false),
    ('allot_commits_pkey', 'allot_commits', '(workspace_id, number)', 'commits_pkey', true),
    ('allot_outcomes_pkey', 'allot_outcomes', '(workspace_id, key)', 'outcomes_pkey', true),
    -- Most outcomes only point at an event, which pruning looks for. An erasure reads the others. Both are in order of age, for expiry.
    ('allot_outcomes_in_events', 'allot_outcomes', '(workspace_id, sequence) WITH (fillfactor = 100) WHERE body IS NULL', 'outcomes_by_age', false),
    ('allot_outcomes_with_body', 'allot_outcomes', '(workspace_id, sequence, stored_at) WHERE body IS NOT NULL', NULL, false);

-- Deleting a workspace has to get past this trigger, and says so in its transaction.
CREATE OR REPLACE FUNCTION allot_refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('allot.forgetting', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'the log is append-only: % is refused', TG_OP;
END $$;

--
-- The deployment's tables. On Citus they stay on the coordinator, but for allot_deployment, which is copied to each worker.
--

ALTER TABLE allot_deployment DROP paused,
    ADD format integer NOT NULL DEFAULT 2, -- a commit that names an older one is refused
    ADD functions text NOT NULL DEFAULT ''; -- the checksum of those that are installed

-- `id` is never used twice, so a workspace that takes a deleted one's name inherits nothing.
CREATE TABLE allot_workspaces (
    id                  integer GENERATED BY DEFAULT AS IDENTITY CONSTRAINT allot_workspaces_pkey PRIMARY KEY,
    slug                text COLLATE "C" NOT NULL CONSTRAINT allot_workspaces_slug_unique UNIQUE, -- the API's id
    name                text,
    commands_per_second bigint,
    created_at          timestamptz NOT NULL DEFAULT now(),
    deleting            boolean NOT NULL DEFAULT false,
    keys_at_most        bigint NOT NULL DEFAULT 0 -- its live keys when they were last counted, and all that were made since
);

INSERT INTO allot_workspaces (id, slug, created_at, keys_at_most)
SELECT 0, 'default', coalesce(min(applied_at), now()), (SELECT count(*) FROM allot_keys) FROM allot_migrations;

CREATE TABLE allot_nodes (
    id         uuid CONSTRAINT allot_nodes_pkey PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

-- Who runs a workspace's background work. The lease lasts as long as its holder's row in allot_nodes.
CREATE TABLE allot_leases (
    workspace_id integer CONSTRAINT allot_leases_pkey PRIMARY KEY,
    wake_at      timestamptz NOT NULL, -- it needs a holder from then on
    holder       uuid
);

CREATE INDEX allot_leases_by_wake ON allot_leases (wake_at);
INSERT INTO allot_leases VALUES (0, 'epoch', NULL);

-- Keys, jobs and audit entries that are the deployment's are filed under workspace 0.
ALTER TABLE allot_keys ADD of_deployment boolean NOT NULL DEFAULT false, ADD expires_at timestamptz,
    ADD assignee_id text COLLATE "C",
    ADD revivals bigint NOT NULL DEFAULT 0, -- the assignee's, when the key was made
    DROP CONSTRAINT api_keys_role_known,
    ADD CONSTRAINT allot_keys_role_known CHECK (role IN ('agent', 'reader', 'writer', 'admin')),
    ADD CONSTRAINT allot_keys_agent_has_assignee CHECK ((role = 'agent') = (assignee_id IS NOT NULL) AND NOT (role = 'agent' AND of_deployment));
CREATE INDEX allot_keys_by_workspace ON allot_keys (workspace_id, id);
CREATE INDEX allot_keys_by_assignee ON allot_keys (workspace_id, assignee_id) WHERE assignee_id IS NOT NULL AND revoked_at IS NULL;

CREATE TABLE allot_jobs (
    workspace_id  integer NOT NULL,
    id            uuid NOT NULL,
    of_deployment boolean NOT NULL,
    kind          text NOT NULL,
    target        text NOT NULL,
    state         text NOT NULL DEFAULT 'running',
    done          bigint NOT NULL DEFAULT 0,
    total         bigint NOT NULL DEFAULT 0,
    error         text,
    created_at    timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT allot_jobs_pkey PRIMARY KEY (workspace_id, id)
);

CREATE INDEX allot_jobs_running ON allot_jobs (workspace_id, created_at) WHERE state = 'running';

CREATE TABLE allot_audit (
    workspace_id  integer NOT NULL,
    at            timestamptz NOT NULL DEFAULT clock_timestamp(),
    id            uuid NOT NULL DEFAULT gen_random_uuid(),
    of_deployment boolean NOT NULL,
    actor         text NOT NULL,
    action        text NOT NULL,
    target        text,
    CONSTRAINT allot_audit_pkey PRIMARY KEY (workspace_id, at, id)
);

-- Its one row is the lock that puts the changes to the keys and the workspaces in order.
CREATE TABLE allot_directory (
    only_row boolean CONSTRAINT allot_directory_pkey PRIMARY KEY CONSTRAINT allot_directory_has_one_row CHECK (only_row)
);

INSERT INTO allot_directory VALUES (true);

-- The latest of those changes. Nodes keep a copy of the keys and the workspaces, and read again only what is
-- named here. They read everything for a change that names nothing, or if the last one that they took is gone.
CREATE TABLE allot_directory_changes (
    number    bigint CONSTRAINT allot_directory_changes_pkey PRIMARY KEY,
    id        uuid NOT NULL DEFAULT gen_random_uuid(),
    key_hash  text,
    workspace integer
);

INSERT INTO allot_directory_changes (number) VALUES (0);

-- The plans of these two are kept, and may be made while the table has one row.
CREATE FUNCTION allot_lock_directory() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    PERFORM FROM allot_directory FOR UPDATE;
    DELETE FROM allot_directory_changes WHERE number < (SELECT max(number) - 10000 FROM allot_directory_changes);
    RETURN NULL;
END $$;

CREATE FUNCTION allot_note_change() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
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

-- BEFORE, so that the lock is always taken ahead of a key's or a workspace's, and two changes can't deadlock.
CREATE TRIGGER lock_directory BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON allot_keys
    FOR EACH STATEMENT EXECUTE FUNCTION allot_lock_directory();
CREATE TRIGGER lock_directory BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON allot_workspaces
    FOR EACH STATEMENT EXECUTE FUNCTION allot_lock_directory();
CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE ON allot_keys
    FOR EACH ROW EXECUTE FUNCTION allot_note_change();
CREATE TRIGGER note_change AFTER INSERT OR UPDATE OF slug, name, commands_per_second, deleting OR DELETE ON allot_workspaces
    FOR EACH ROW EXECUTE FUNCTION allot_note_change();
CREATE TRIGGER note_truncation AFTER TRUNCATE ON allot_keys
    FOR EACH STATEMENT EXECUTE FUNCTION allot_note_change();
