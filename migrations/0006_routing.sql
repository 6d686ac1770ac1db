-- Format 2: schedules, settings and heartbeats. Nothing here reads or rewrites a large table.

CREATE TABLE allot_schedules (
    workspace_id integer NOT NULL,
    id           text COLLATE "C" NOT NULL,
    version      bigint NOT NULL,
    sequence     bigint NOT NULL,
    deleted      boolean NOT NULL,
    doc          text NOT NULL,
    CONSTRAINT allot_schedules_pkey PRIMARY KEY (workspace_id, id)
);

-- A workspace has one row, once it has changed a setting. It is shaped as the other entities are.
CREATE TABLE allot_settings (
    workspace_id integer NOT NULL,
    id           text COLLATE "C" NOT NULL,
    version      bigint NOT NULL,
    sequence     bigint NOT NULL,
    doc          text NOT NULL,
    CONSTRAINT allot_settings_pkey PRIMARY KEY (workspace_id, id)
);

-- Each assignee's last heartbeat, in Unix microseconds. Room on the page keeps an update from touching the index.
CREATE TABLE allot_heartbeats (
    workspace_id integer NOT NULL,
    id           text COLLATE "C" NOT NULL,
    at           bigint NOT NULL,
    CONSTRAINT allot_heartbeats_pkey PRIMARY KEY (workspace_id, id)
) WITH (fillfactor = 50);

ALTER TABLE allot_assignees ADD schedule_id text COLLATE "C";
ALTER TABLE allot_queues ADD schedule_id text COLLATE "C";

-- Since when some node or other has been checking in without a break.
ALTER TABLE allot_nodes ADD serving_since timestamptz NOT NULL DEFAULT now();
