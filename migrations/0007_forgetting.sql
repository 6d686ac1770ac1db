-- Format 2: erasure and pruning. Nothing here reads or rewrites a large table.

ALTER TABLE allot_logs
    ADD barrier   bigint NOT NULL DEFAULT 0, -- a batch that was decided before this commit is refused
    ADD rewrites  bigint NOT NULL DEFAULT 0, -- rises when anything that the log holds is changed in place
    ADD erasures  bigint NOT NULL DEFAULT 0, -- those that are over in Postgres
    ADD forgotten bigint NOT NULL DEFAULT 0; -- the last of those that is over in Redis too

ALTER TABLE allot_jobs
    ADD actor     text NOT NULL DEFAULT '',  -- of the events that it writes
    ADD former_id text,                      -- an assignee's own id, until their erasure is done
    ADD through   bigint NOT NULL DEFAULT 0, -- the last event that it concerns
    ADD erasure   bigint NOT NULL DEFAULT 0; -- its number among allot_logs.erasures, once it has one

-- Each entity as it was at the log's floor.
CREATE TABLE allot_checkpoints (
    workspace_id integer NOT NULL,
    kind         text COLLATE "C" NOT NULL,
    id           text COLLATE "C" NOT NULL,
    sequence     bigint NOT NULL,
    doc          text NOT NULL,
    CONSTRAINT allot_checkpoints_pkey PRIMARY KEY (workspace_id, kind, id)
);

-- Most outcomes only point at an event. An erasure reads the others.
INSERT INTO allot_pending_indexes VALUES
    ('allot_outcomes_with_body', 'allot_outcomes', '(workspace_id, sequence) WHERE body IS NOT NULL', NULL, false);
