-- Finds one of each kind that uses the queue $2 or the schedule $3, beyond the assignees $4, the tickets $5 and the queues $6.
(SELECT 'assignee', id FROM allot_assignees
 WHERE workspace_id = $1 AND (queues @> ARRAY[$2::text] OR schedule_id = $3) AND status <> 'removed' AND id <> ALL ($4) LIMIT 1)
UNION ALL
(SELECT 'ticket', id FROM allot_tickets
 WHERE workspace_id = $1 AND queue_id = $2 AND status IN ('open', 'offered', 'assigned', 'parked') AND id <> ALL ($5) LIMIT 1)
UNION ALL
(SELECT 'queue', id FROM allot_queues
 WHERE workspace_id = $1 AND (overflow_queue_id = $2 OR schedule_id = $3) AND NOT deleted AND id <> ALL ($6) LIMIT 1)
