-- A subscriber is only a position in the log. Commands never touch this table.
CREATE TABLE subscriptions (
    id                text COLLATE "C" CONSTRAINT subscriptions_pkey PRIMARY KEY,
    url               text NOT NULL,
    types             text[] NOT NULL,
    secret            text NOT NULL, -- in the clear, as signing needs it
    max_attempts      bigint NOT NULL,
    paused            boolean NOT NULL,
    created_at        timestamptz NOT NULL DEFAULT now(),
    -- revision changes with any setting, which restarts delivery. run changes
    -- with the position or the types, so that progress made under the old ones is void.
    revision          uuid NOT NULL,
    run               uuid NOT NULL,
    position          bigint NOT NULL,
    attempts          bigint NOT NULL DEFAULT 0, -- rejections of the next event
    dead_in_a_row     bigint NOT NULL DEFAULT 0,
    retry_at          timestamptz,
    failing_since     timestamptz,
    last_error        text,
    last_error_at     timestamptz,
    last_delivered_at timestamptz
);
