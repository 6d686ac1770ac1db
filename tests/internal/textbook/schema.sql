-- The same data and the same indexes for reading it as Allot has, in plain columns.
-- The log is a bigserial, which is cheaper than a gapless one and promises less.
CREATE TABLE assignees (
    id        text COLLATE "C" PRIMARY KEY,
    name      text,
    status    text NOT NULL DEFAULT 'available',
    capacity  bigint NOT NULL,
    load      bigint NOT NULL DEFAULT 0,
    update_id bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);
CREATE INDEX ON assignees (status, id);

CREATE TABLE tickets (
    id               text COLLATE "C" PRIMARY KEY,
    subject          text,
    priority         text NOT NULL DEFAULT 'normal',
    status           text COLLATE "C" NOT NULL DEFAULT 'open',
    assignee_id      text COLLATE "C",
    last_assignee_id text COLLATE "C",
    attributes       json NOT NULL DEFAULT '{}',
    version          bigint NOT NULL DEFAULT 1,
    created_at       timestamptz NOT NULL DEFAULT now(),
    updated_at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON tickets (status, id);
CREATE INDEX ON tickets (assignee_id, id) WHERE assignee_id IS NOT NULL;

CREATE TABLE events (
    sequence    bigserial PRIMARY KEY,
    type        text COLLATE "C" NOT NULL,
    ticket_id   text COLLATE "C",
    assignee_id text COLLATE "C",
    body        text NOT NULL
);
CREATE INDEX ON events (type, sequence);
CREATE INDEX ON events (ticket_id, sequence);
CREATE INDEX ON events (assignee_id, sequence);

CREATE TABLE outcomes (
    key         uuid PRIMARY KEY,
    fingerprint uuid NOT NULL,
    stored_at   timestamptz NOT NULL DEFAULT now(),
    sequence    bigint NOT NULL,
    body        text NOT NULL
);
CREATE INDEX ON outcomes (stored_at);
