package operate

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"allot/internal/desk"
	"allot/internal/report"
	"allot/internal/store"
)

const (
	// maxNamedQueues bounds the queues that one scrape names. The others count with the tickets in no queue.
	maxNamedQueues = 200
	// recentSpan ends with the present quarter-hour, so it holds 45 to 60 minutes.
	recentSpan = time.Hour
	// maxGaugeLag is the lag beyond which a projection's figures are left out, as they would pass for the present.
	maxGaugeLag = time.Minute
)

// namedQueues has each value of the label `queue`.
type namedQueues map[desk.ID]bool

func (named namedQueues) of(id desk.ID) desk.ID {
	if named[id] {
		return id
	}
	return ""
}

func inQueue(id desk.ID) prometheus.Labels { return prometheus.Labels{"queue": string(id)} }

// readQueueGauges reads stored state, and counts nothing itself. So nodes agree, and counting a history again adds nothing.
func (s *Service) readQueueGauges(ctx context.Context, g *scrape) {
	ids, err := s.db().FirstQueues(ctx, maxNamedQueues)
	if err != nil {
		return
	}
	named := namedQueues{"": true}
	for _, id := range ids {
		named[id] = true
	}
	s.readWaiting(ctx, g, named)
	if counts, err := s.db().OverdueTickets(ctx); err == nil {
		overdue := map[desk.ID]int64{}
		for _, count := range counts {
			overdue[named.of(count.QueueID)] += count.Tickets
		}
		for id := range named {
			g.add("allot_queue_overdue_tickets", "Overdue tickets that are open, offered or assigned.", float64(overdue[id]), inQueue(id))
		}
	}
	if reports, err := s.Reports.Watermark(ctx); err == nil {
		g.add("allot_reports_lag_seconds", "The age of the first event that the reports lack.", reports.LagSeconds, nil)
		g.add("allot_reports_sequence", "The last event that the reports have counted.", float64(reports.Sequence), nil)
		g.add("allot_reports_incomplete", "1 from an unreadable event until a rebuild reads it.", flag(reports.IncompleteAfter != nil), nil)
		if reports.LagSeconds <= maxGaugeLag.Seconds() {
			s.readRecent(ctx, g, named)
		}
	}
}

// readWaiting asks only Redis, which keeps these figures. Postgres would count every waiting ticket.
func (s *Service) readWaiting(ctx context.Context, g *scrape, named namedQueues) {
	if projection, usable := s.Queries.Watermark(ctx); !usable || projection.LagSeconds > maxGaugeLag.Seconds() {
		return
	}
	for listing := (desk.Listing{Kind: desk.KindQueue, Limit: maxNamedQueues}); listing.Limit > 0; {
		page, _, err := s.Queries.Model.List(ctx, listing)
		if err != nil {
			return
		}
		for _, queue := range page.Items {
			listing.After, listing.Limit = queue.ID, listing.Limit-1
			var oldest time.Duration
			if queue.Waiting > 0 {
				oldest = max(0, time.Since(queue.OldestCreatedAt))
			}
			if named[queue.ID] {
				g.add("allot_queue_waiting_tickets", "A queue's open tickets.", float64(queue.Waiting), inQueue(queue.ID))
				g.add("allot_queue_oldest_waiting_seconds", "The age of the oldest of them, or 0.", oldest.Seconds(), inQueue(queue.ID))
			}
		}
		if !page.More {
			return
		}
	}
}

func (s *Service) readRecent(ctx context.Context, g *scrape, named namedQueues) {
	to := time.Now().Truncate(report.Quarter).Add(report.Quarter)
	question := report.Question{From: new(to.Add(-recentSpan)), To: &to, Interval: report.Total, Zone: time.UTC, Within: report.DefaultWithin}
	table := report.NewTable(question)
	first, last := question.Days()
	if _, err := s.Store.ReportDays(ctx, false, first, last, "", func(key store.DayKey, cells []byte) error {
		return table.Add(key.Day, named.of(key.QueueID), cells)
	}); err != nil {
		return
	}
	figures := map[desk.ID]report.Figures{}
	for _, row := range table.Rows() {
		figures[row.ID] = row.Figures
	}
	for id := range named {
		f := figures[id]
		for event, n := range map[string]int64{"created": f.Created, "assigned": f.Assigned, "closed": f.Closed, "overdue": f.Overdue} {
			g.add("allot_queue_recent_tickets", "Tickets that were created, first assigned, closed or fell overdue in the last four quarter-hours.",
				float64(n), prometheus.Labels{"queue": string(id), "event": event})
		}
		if wait := f.WaitSeconds; wait != nil {
			for statistic, seconds := range map[string]float64{"mean": wait.Mean, "p50": wait.P50, "p90": wait.P90, "max": wait.Max} {
				g.add("allot_queue_recent_wait_seconds", "The waits that ended in the last four quarter-hours.",
					seconds, prometheus.Labels{"queue": string(id), "statistic": statistic})
			}
			g.add("allot_queue_recent_service_level_ratio", "The share of those waits that were at most a minute.", *f.ServiceLevel, inQueue(id))
		}
	}
}
