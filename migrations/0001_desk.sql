-- Each entity is stored as the JSON that is served (doc). The other columns
-- repeat what guards and indexes need. `sequence` is its last event.
--
-- Every secondary index that ends in the key is partial, even where that leaves
-- no row out. Otherwise a plan made while the table was tiny may look keys up by
-- scanning all of it, and the write path keeps its plans.

CREATE TABLE assignees (
    id         text COLLATE "C" CONSTRAINT assignees_pkey PRIMARY KEY,
    update_id  bigint NOT NULL,
    sequence   bigint NOT NULL,
    last_given bigint NOT NULL, -- the event that last gave them a ticket, or 0
    load       bigint NOT NULL,
    status     text NOT NULL,
    queues     text[] NOT NULL,
    doc        text NOT NULL
) WITH (fillfactor = 50); -- Room on the page keeps a change of load from touching any index.

CREATE INDEX assignees_by_status ON assignees (status, id) WHERE status IS NOT NULL;
CREATE INDEX assignees_by_queue ON assignees USING gin (queues);

CREATE TABLE tickets (
    id          text COLLATE "C" CONSTRAINT tickets_pkey PRIMARY KEY,
    version     bigint NOT NULL,
    sequence    bigint NOT NULL,
    created_at  timestamptz NOT NULL,
    weight      bigint NOT NULL,
    status      text COLLATE "C" NOT NULL,
    assignee_id text COLLATE "C",
    queue_id    text COLLATE "C",
    escalation  text,
    doc         text NOT NULL
);

CREATE INDEX tickets_by_status ON tickets (status, id) WHERE status IS NOT NULL;
CREATE INDEX tickets_by_holder ON tickets (assignee_id, id) WHERE assignee_id IS NOT NULL;
CREATE INDEX tickets_by_queue ON tickets (queue_id, status, id) WHERE queue_id IS NOT NULL;
CREATE INDEX tickets_by_escalation ON tickets (escalation, id) WHERE escalation IS NOT NULL;

CREATE TABLE queues (
    id                text COLLATE "C" CONSTRAINT queues_pkey PRIMARY KEY,
    version           bigint NOT NULL,
    sequence          bigint NOT NULL,
    deleted           boolean NOT NULL,
    overflow_queue_id text COLLATE "C",
    doc               text NOT NULL
);

CREATE TABLE events (
    sequence             bigint CONSTRAINT events_pkey PRIMARY KEY,
    id                   uuid NOT NULL,
    type                 text COLLATE "C" NOT NULL,
    ticket_id            text COLLATE "C",
    assignee_id          text COLLATE "C",
    previous_assignee_id text COLLATE "C",
    queue_id             text COLLATE "C",
    body                 text NOT NULL
);

CREATE INDEX events_by_type ON events (type, sequence) WHERE type IS NOT NULL;
CREATE INDEX events_by_ticket ON events (ticket_id, sequence) WHERE ticket_id IS NOT NULL;
CREATE INDEX events_by_assignee ON events (assignee_id, sequence) WHERE assignee_id IS NOT NULL;
CREATE INDEX events_by_previous_assignee ON events (previous_assignee_id, sequence) WHERE previous_assignee_id IS NOT NULL;
CREATE INDEX events_by_queue ON events (queue_id, sequence) WHERE queue_id IS NOT NULL;

CREATE FUNCTION allot_refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'events is append-only: % is refused', TG_OP;
END $$;

CREATE TRIGGER events_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION allot_refuse_rewrite();

-- One row for each recent batch. The newest holds the running counts. Rows are
-- appended, not updated: beside a long transaction, which stops Postgres
-- pruning, one updated row would make every commit walk all its dead versions.
CREATE TABLE commits (
    number       bigint CONSTRAINT commits_pkey PRIMARY KEY,
    batch        uuid NOT NULL,
    base         bigint NOT NULL, -- the head of the log before the batch
    committed_at timestamptz NOT NULL,
    stats        jsonb NOT NULL
);

INSERT INTO commits VALUES (0, gen_random_uuid(), 0, now(), '{"tickets": {}, "events": {}}');

-- The first outcome of each idempotency key.
CREATE TABLE outcomes (
    key         uuid CONSTRAINT outcomes_pkey PRIMARY KEY, -- a hash of the actor and the key
    fingerprint uuid NOT NULL,                             -- a hash of the request
    sequence    bigint NOT NULL,
    stored_at   timestamptz NOT NULL,
    created     boolean NOT NULL,
    body        text -- null when the event at `sequence` carries the same entities
);

CREATE INDEX outcomes_by_age ON outcomes (stored_at);

CREATE TABLE deployment (
    only_row boolean CONSTRAINT deployment_pkey PRIMARY KEY CONSTRAINT deployment_has_one_row CHECK (only_row),
    origin   uuid NOT NULL, -- stands in for the id of event 0, and so tells databases apart
    paused   boolean NOT NULL
);

INSERT INTO deployment VALUES (true, gen_random_uuid(), false);

CREATE TABLE leases (
    name       text CONSTRAINT leases_pkey PRIMARY KEY,
    holder     uuid NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE api_keys (
    id         text CONSTRAINT api_keys_pkey PRIMARY KEY,
    name       text NOT NULL,
    role       text NOT NULL CONSTRAINT api_keys_role_known CHECK (role IN ('reader', 'writer', 'admin')),
    hash       text NOT NULL CONSTRAINT api_keys_hash_unique UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE VIEW log_head AS SELECT coalesce((SELECT sequence FROM events ORDER BY sequence DESC LIMIT 1), 0) AS sequence;
