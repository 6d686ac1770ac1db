-- Long work, so that any node can ask for it and show its progress.
CREATE TABLE jobs (
    name        text CONSTRAINT jobs_pkey PRIMARY KEY,
    state       text NOT NULL DEFAULT 'idle',
    requested   boolean NOT NULL DEFAULT false,
    done        bigint NOT NULL DEFAULT 0,
    total       bigint NOT NULL DEFAULT 0,
    started_at  timestamptz,
    updated_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    error       text
);

INSERT INTO jobs (name) VALUES ('rebuild'), ('reconcile'), ('verify');

-- Events that a consumer gave up on. The consumer is the replicator when
-- subscription_id is empty.
CREATE TABLE dead_letters (
    id              bigint GENERATED ALWAYS AS IDENTITY CONSTRAINT dead_letters_pkey PRIMARY KEY,
    subscription_id text COLLATE "C" NOT NULL,
    sequence        bigint NOT NULL,
    event_id        uuid NOT NULL,
    event_type      text NOT NULL,
    aggregate_id    text,
    source_version  bigint,
    reason          text NOT NULL,
    first_failed_at timestamptz NOT NULL,
    last_failed_at  timestamptz NOT NULL,
    attempts        bigint NOT NULL,
    payload_hash    text NOT NULL,
    correlation_id  text,
    state           text NOT NULL,
    CONSTRAINT dead_letters_once UNIQUE (subscription_id, sequence)
);

CREATE INDEX dead_letters_open ON dead_letters (id) WHERE state = 'open';

-- All that the replicator asks before a pass, from one snapshot.
CREATE FUNCTION allot_control(
    at bigint, OUT head bigint, OUT head_id uuid, OUT id_at uuid,
    OUT is_paused boolean, OUT rebuild boolean, OUT reconcile boolean
) LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT s.head, s.head_id, s.id_at, (SELECT paused FROM deployment),
           (SELECT requested OR state IN ('running', 'failed') FROM jobs WHERE name = 'rebuild'),
           (SELECT requested FROM jobs WHERE name = 'reconcile')
    INTO head, head_id, id_at, is_paused, rebuild, reconcile
    FROM allot_log_status(at) s;
END $$;
