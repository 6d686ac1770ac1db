-- Format 2: the reports. They start at the beginning of the log, and are filled in while commands go on.

-- One row for each workspace. It commits with the figures, so each event counts once.
CREATE TABLE allot_reports (
    workspace_id     integer CONSTRAINT allot_reports_pkey PRIMARY KEY,
    position         bigint NOT NULL DEFAULT 0,
    stamp            uuid NOT NULL DEFAULT gen_random_uuid(), -- changes with every write, which must name the last
    clearing         boolean NOT NULL DEFAULT false,          -- a rebuild is yet to delete the old figures
    incomplete_after bigint                                   -- the event after this one was unreadable
);
INSERT INTO allot_reports (workspace_id) SELECT workspace_id FROM allot_logs;

-- A day in UTC, by quarter-hour: see internal/report/day.go. Part 0 takes what is new, and moves to another part when it is full.
CREATE TABLE allot_report_days (
    workspace_id integer NOT NULL,
    of_assignee  boolean NOT NULL,
    day          bigint NOT NULL,
    part         bigint NOT NULL,
    queue_id     text COLLATE "C" NOT NULL, -- empty for none
    assignee_id  text COLLATE "C" NOT NULL, -- empty in a queue's own row
    cells        bytea NOT NULL,
    CONSTRAINT allot_report_days_pkey PRIMARY KEY (workspace_id, of_assignee, day, queue_id, assignee_id, part)
) WITH (fillfactor = 80);

-- What the reports must remember of a ticket, such as who has had it for how long. Most closed tickets have no row.
CREATE TABLE allot_report_tickets (
    workspace_id integer NOT NULL,
    id           text COLLATE "C" NOT NULL,
    doc          text NOT NULL,
    CONSTRAINT allot_report_tickets_pkey PRIMARY KEY (workspace_id, id)
) WITH (fillfactor = 80);
