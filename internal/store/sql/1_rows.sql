-- What allot_commit is given: one type for each kind of row, in the order in which batch.go writes them.
-- An entity's fields are all in `doc`. Only what a guard or an index needs is repeated beside it.
--
-- `was` is the revision as it was read, or -1 for a row that didn't exist.
-- `last`, `given` and `at` count events from the start of the workspace's batch.

CREATE TYPE allot_batch AS (
    workspace_id integer,
    id           uuid,
    read_number  bigint,  -- with read_batch, the commit that it was decided from
    read_batch   uuid,
    must_be_next boolean, -- refuse it if anything at all has committed since
    writes       boolean, -- false if it only has guards to check
    wakes        boolean, -- false if it writes nothing that background work must hear of
    counted      jsonb    -- a list of [group, name, change] for the running counts
);

-- A row that was read and not changed.
CREATE TYPE allot_guard AS (workspace_id integer, kind text, id text, was bigint);

CREATE TYPE allot_assignee AS (
    workspace_id integer, id text, was bigint, update_id bigint, last bigint, doc text,
    given bigint, load bigint, status text, queues text[], schedule_id text
);

CREATE TYPE allot_ticket AS (
    workspace_id integer, id text, was bigint, version bigint, last bigint, doc text,
    created_at timestamptz, weight bigint, status text, assignee_id text, queue_id text, escalation text, wake_at timestamptz, late boolean
);

CREATE TYPE allot_queue AS (
    workspace_id integer, id text, was bigint, version bigint, last bigint, doc text,
    deleted boolean, overflow_queue_id text, schedule_id text
);

-- A schedule, or the settings.
CREATE TYPE allot_document AS (workspace_id integer, id text, was bigint, version bigint, last bigint, doc text, kind text, deleted boolean);

CREATE TYPE allot_heartbeat AS (workspace_id integer, id text, at bigint);

CREATE TYPE allot_attribute AS (workspace_id integer, ticket_id text, digest uuid, value text);

CREATE TYPE allot_outcome AS (workspace_id integer, key uuid, fingerprint uuid, at bigint, created boolean, body text);

CREATE TYPE allot_event AS (
    workspace_id integer, at bigint, id uuid, type text,
    ticket_id text, assignee_id text, previous_assignee_id text, queue_id text, body text, run smallint
);

-- What it answers for each batch: the number of its commit, and the head of the log before it.
CREATE TYPE allot_landing AS (number bigint, head bigint, head_id uuid);
