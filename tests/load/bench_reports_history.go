package main

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"allot/internal/desk"
	"allot/internal/report"
	"allot/internal/store"
)

const (
	reportQueues, reportAssignees = 100, 500
	daysInYear, daysInMonth       = 365, 31
	// ticketsInPart makes about the size at which the reporter starts a new part of a day.
	ticketsInPart = 100
	// A ticket is created, assigned and closed, so every event adds to the reports.
	reportEventsEach = 3
	// Tickets are assigned and closed this many creations later, so the reports must remember those in between.
	assignedAfter, closedAfter = 100, 1000
)

var reportYear = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// pastTicket is one of a history's tickets.
type pastTicket struct {
	n, queue, holder int
	// at is when it was created, assigned and closed.
	at [reportEventsEach]time.Time
}

// pastTicketOf spreads tickets evenly over the days and the queues, which leaves the fewest quarter-hours empty. Each
// assignee serves two queues. Waits and handling times are log-normal, with medians of 45 seconds and 8 minutes.
func pastTicketOf(n, tickets, days int) pastTicket {
	random := rand.New(rand.NewPCG(uint64(n), 1)) //nolint:gosec // It counts from 0.
	around := func(median time.Duration, sigma float64) time.Duration {
		return time.Duration(float64(median) * math.Exp(sigma*random.NormFloat64())).Round(time.Microsecond)
	}
	t := pastTicket{n: n, holder: random.IntN(reportAssignees)}
	t.queue = (t.holder + random.IntN(2)) % reportQueues
	t.at[0] = reportYear.Add(time.Duration((float64(n) + random.Float64()) / float64(tickets) * float64(days) * float64(24*time.Hour)).Truncate(time.Microsecond))
	t.at[1] = t.at[0].Add(around(45*time.Second, 1.5))
	t.at[2] = t.at[1].Add(around(8*time.Minute, 1))
	return t
}

// event returns a row of allot_events, as format 1 wrote them. The reports don't read an event's assignee, so its load is only for show.
func (t pastTicket) event(sequence, step int) []any {
	holder := fmt.Sprintf(`"A-%d"`, t.holder)
	assignee := fmt.Sprintf(`{"id":%s,"name":null,"status":"available","capacity":4,"load":%d,"update_id":%d,"queues":[],"skills":[]}`, holder, step%2, sequence)
	is := [reportEventsEach]struct{ kind, command, status, holder, last, assignee, before string }{
		{"ticket.created", "create_ticket", "open", "null", "null", "null", ""},
		{"ticket.assigned", "assign", "assigned", holder, holder, assignee, `"ticket":{"status":"open","assignee_id":null,"last_assignee_id":null,"version":1},"assignee":{"load":0}`},
		{"ticket.closed", "close", "closed", "null", holder, assignee, `"ticket":{"status":"assigned","assignee_id":` + holder + `,"version":2},"assignee":{"load":1}`},
	}[step]
	id := fmt.Sprintf("00000000-0000-0000-0000-%012x", sequence)
	return []any{0, sequence, id, is.kind, fmt.Sprintf(
		`{"sequence":%[1]d,"id":"%[2]s","type":"%[3]s","occurred_at":"%[4]s","recorded_at":"%[4]s","actor":"admin","on_behalf_of":null,"correlation_id":"%[2]s",`+
			`"command":"%[5]s","reason":null,"ticket":{"id":"T-%[6]d","subject":"Cannot sign in","priority":"normal","status":"%[7]s","assignee_id":%[8]s,`+
			`"last_assignee_id":%[9]s,"attributes":{},"version":%[10]d,"created_at":"%[11]s","updated_at":"%[4]s","queue_id":"Q-%[12]d","skills":[],"weight":1,`+
			`"queued_at":null,"offer_expires_at":null,"passed_by":[],"escalation":null,"review_of":null},"assignee":%[13]s,"previous_assignee":null,"queue":null,"before":{%[14]s}}`,
		sequence, id, is.kind, t.at[step].Format(time.RFC3339Nano), is.command, t.n, is.status, is.holder, is.last, step+1,
		t.at[0].Format(time.RFC3339Nano), t.queue, is.assignee, is.before)}
}

// copyRows runs a statement and then a COPY, in one transaction.
func copyRows(ctx context.Context, db *sql.DB, first, statement string, write func(add func(...any))) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, first); err != nil {
		return err
	}
	rows, err := tx.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	add := func(row ...any) {
		if err == nil {
			_, err = rows.Exec(row...) //nolint:noctx // The transaction has the context, and watching it for each row is slow.
		}
	}
	write(add)
	if add(); err != nil {
		return err
	}
	return tx.Commit()
}

// writePast fills an empty log. The reports read nothing else, so it leaves out the tickets' rows and the log's secondary indexes.
func writePast(ctx context.Context, db *sql.DB, tickets int, wrote func()) error {
	return copyRows(ctx, db, `DO $$ BEGIN EXECUTE (SELECT 'DROP INDEX ' || string_agg(indexname, ', ') FROM pg_indexes WHERE indexname ~ '^allot_events_by_'); END $$`,
		`COPY allot_events (workspace_id, sequence, id, type, body) FROM STDIN`, func(add func(...any)) {
			sequence := 0
			for i := 0; i < tickets+closedAfter && ctx.Err() == nil; i++ {
				for step, n := range []int{i, i - assignedAfter, i - closedAfter} {
					if n >= 0 && n < tickets {
						sequence++
						add(pastTicketOf(n, tickets, daysInYear).event(sequence, step)...)
						wrote()
					}
				}
			}
		})
}

// writeCounted replaces the stored reports with those of the same tickets over some days. It spares the log, which takes minutes.
func writeCounted(ctx context.Context, db *sql.DB, tickets, days int) error {
	return copyRows(ctx, db, `TRUNCATE allot_report_days`, `COPY allot_report_days FROM STDIN`, func(add func(...any)) {
		open, created, parts := map[store.DayKey]report.Day{}, map[store.DayKey]int{}, 0
		write := func(key store.DayKey) {
			parts++
			add(0, key.AssigneeID != "", key.Day, parts, string(key.QueueID), string(key.AssigneeID), open[key].Encode())
			delete(open, key)
			delete(created, key)
		}
		count := func(measure report.Measure, t pastTicket, step int, holder desk.ID) {
			fact := report.Fact{Measure: measure, At: t.at[step].UnixMicro(), Micros: t.at[step].Sub(t.at[max(0, step-1)]).Microseconds()}
			key := store.DayKey{Day: report.DayOf(fact.At), QueueID: desk.ID("Q-" + strconv.Itoa(t.queue)), AssigneeID: holder}
			if open[key] == nil {
				open[key] = report.Day{}
			}
			if open[key].Add(fact); measure == report.Created {
				if created[key]++; created[key] == ticketsInPart {
					write(key)
				}
			}
		}
		for n := 0; n < tickets && ctx.Err() == nil; n++ {
			t := pastTicketOf(n, tickets, days)
			count(report.Created, t, 0, "")
			for _, holder := range []desk.ID{"", desk.ID("A-" + strconv.Itoa(t.holder))} {
				count(report.Assigned, t, 1, holder)
				count(report.Waited, t, 1, holder)
				count(report.Closed, t, 2, holder)
				count(report.Handled, t, 2, holder)
			}
			if today := report.DayOf(t.at[0].UnixMicro()); n%closedAfter == 0 || n == tickets-1 {
				for key := range open {
					if key.Day < today || n == tickets-1 {
						write(key)
					}
				}
			}
		}
	})
}
