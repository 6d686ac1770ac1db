-- For pgbench: one command's three statements, with no service, key or idempotency row.
-- Each client has its own assignee and ticket, and assigns and releases by turns.
BEGIN;
UPDATE assignees SET load = 1 - load, update_id = update_id + 1 WHERE id = 'a' || :client_id;
UPDATE tickets
SET status = CASE WHEN assignee_id IS NULL THEN 'assigned' ELSE 'open' END,
    assignee_id = CASE WHEN assignee_id IS NULL THEN 'a' || :client_id END,
    version = version + 1, updated_at = now()
WHERE id = 't' || :client_id;
INSERT INTO events (type, ticket_id, assignee_id, body) VALUES ('ticket.assigned', 't' || :client_id, 'a' || :client_id, repeat('0123456789', 60));
COMMIT;
