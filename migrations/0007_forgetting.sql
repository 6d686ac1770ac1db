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

-- The event at the floor keeps its row, with only its sequence and id, so the head survives any pruning.
ALTER TABLE allot_logs
    ADD floor         bigint NOT NULL DEFAULT 0,   -- the last event that was pruned
    ADD floor_events  jsonb NOT NULL DEFAULT '{}', -- how many of each type were
    ADD floor_wanted  bigint NOT NULL DEFAULT 0,   -- how far the latest prune was asked to go
    ADD drops         bigint NOT NULL DEFAULT 0,   -- the tickets that have been dropped
    ADD drops_taken   bigint NOT NULL DEFAULT 0,   -- those of them that have left allot_drops
    ADD drop_commit   bigint NOT NULL DEFAULT 0;   -- the last commit that dropped any

ALTER TABLE allot_jobs ADD held_back_by text[] NOT NULL DEFAULT '{}';

ALTER TABLE allot_checkpoints ADD review_of text COLLATE "C";
CREATE INDEX allot_checkpoints_by_original ON allot_checkpoints (workspace_id, review_of) WHERE review_of IS NOT NULL;

-- Dropped tickets that the read model is yet to take out. No event tells of them.
CREATE TABLE allot_drops (
    workspace_id integer NOT NULL,
    number       bigint NOT NULL,
    ticket_id    text COLLATE "C" NOT NULL,
    queue_id     text COLLATE "C" NOT NULL,
    CONSTRAINT allot_drops_pkey PRIMARY KEY (workspace_id, number)
);

-- Since when only outcomes may refer to them.
ALTER TABLE allot_attributes ADD retired_at timestamptz;
CREATE INDEX allot_attributes_retired ON allot_attributes (workspace_id, retired_at) WHERE retired_at IS NOT NULL;
