package operate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/store"
	"allot/internal/webhook"
)

const (
	scrapeTimeout = 2 * time.Second
	// maxTroubled bounds the workspaces that one scrape names.
	maxTroubled = 50
)

// scrape holds gauges that were read from the stores, so every node reports the same.
// A series is left out when its store is down.
type scrape struct {
	metrics []prometheus.Metric
	// common labels go on every series.
	common prometheus.Labels
}

func (s *scrape) add(name, help string, value float64, labels prometheus.Labels) {
	all := prometheus.Labels{}
	maps.Copy(all, s.common)
	maps.Copy(all, labels)
	s.metrics = append(s.metrics, prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, all), prometheus.GaugeValue, value))
}

func (*scrape) Describe(chan<- *prometheus.Desc) {}

func (s *scrape) Collect(out chan<- prometheus.Metric) {
	for _, metric := range s.metrics {
		out <- metric
	}
}

// Gauges reads the state of the caller's workspace. A scrape has one workspace's
// series and no more, so their number doesn't grow with the deployment.
func (s *Service) Gauges(ctx context.Context, by auth.Caller) prometheus.Gatherer {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	gauges := new(scrape)
	if by.In.ID != store.Default {
		gauges.common = prometheus.Labels{"workspace": by.In.Slug}
	}
	if s.readGauges(ctx, gauges) {
		if by.OfDeployment() && by.In.ID == store.Default {
			s.Node.readGauges(ctx, gauges)
		}
		s.readQueueGauges(ctx, gauges) // These take the longest, so they come last.
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(gauges)
	return registry
}

// readGauges reports whether Postgres answered.
func (s *Service) readGauges(ctx context.Context, g *scrape) bool {
	projection, usable := s.Queries.Watermark(ctx)
	if usable || s.completeAt.Load() == nil {
		s.completeAt.Store(new(time.Now().Add(-time.Duration(projection.LagSeconds * float64(time.Second)))))
	}
	g.add("allot_projection_lag_seconds", "Time since the read model was last known to be complete.", time.Since(*s.completeAt.Load()).Seconds(), nil)
	g.add("allot_read_model_usable", "0 while Postgres answers every query.", flag(usable), nil)
	found, _ := s.Node.violations.Load(s.Store.ID)
	violations, _ := found.(int)
	g.add("allot_verify_violations", "Violations found by this node's latest verify.", float64(violations), nil)

	status, err := s.db().Status(ctx, desk.Position{})
	g.add("allot_postgres_up", "1 if Postgres answered this scrape.", flag(err == nil), nil)
	if err != nil {
		return false
	}
	g.add("allot_log_head", "The sequence of the last event.", float64(status.Head.Sequence), nil)
	g.add("allot_log_floor", "The sequence of the last event that was pruned.", float64(status.Floor), nil)
	g.add("allot_projection_lag_events", "Events that the read model lacks.", float64(max(0, status.Head.Sequence-projection.Sequence)), nil)
	g.add("allot_replicator_paused", "1 while the replicator is paused.", flag(status.Paused), nil)

	if backlog, err := s.db().Backlog(ctx); err == nil {
		const letters = "Open dead letters."
		g.add("allot_dead_letters", letters, float64(backlog.ReplicatorLetters), prometheus.Labels{"consumer": store.ReplicatorConsumer})
		g.add("allot_dead_letters", letters, float64(backlog.WebhookLetters), prometheus.Labels{"consumer": "webhooks"})
		g.add("allot_escalations_overdue", "Escalations past their deadline with no reviewer.", float64(backlog.OverdueEscalations), nil)
	}
	subscriptions, _ := s.db().Subscriptions(ctx, "", webhook.MaxSubscriptions) // Without them, their series are left out.
	if held, err := s.Retention.HeldBack(ctx); err == nil {
		// A subscription may be called as one of the others is, and no series may come twice.
		consumers := append(show(subscriptions, func(sub store.Subscription) desk.ID { return sub.ID }), store.ReplicatorConsumer, store.ReportsConsumer)
		for _, consumer := range slices.Compact(slices.Sorted(slices.Values(consumers))) {
			g.add("allot_pruning_held_back_events", "Events that the latest prune would drop but for a consumer that is paused or failing.",
				float64(held[consumer]), prometheus.Labels{"consumer": string(consumer)})
		}
	}
	for _, sub := range subscriptions {
		labels := prometheus.Labels{"subscription": string(sub.ID)}
		g.add("allot_subscription_lag_events", "Events after a subscription's position.", float64(sub.LagEvents), labels)
		g.add("allot_subscription_failing", "1 from a failed attempt until a delivery, unless paused.", flag(sub.FailingSince != nil && !sub.Paused), labels)
		g.add("allot_subscription_paused", "1 while a subscription is paused.", flag(sub.Paused), labels)
		g.add("allot_subscription_gone", "1 from a 410, which pauses a subscription, until it is next changed.", flag(sub.Gone), labels)
	}
	return true
}

// readGauges adds what only the deployment's keys may see.
func (n *Node) readGauges(ctx context.Context, g *scrape) {
	if attendance, err := n.Store.Attendance(ctx); err == nil {
		g.add("allot_workspaces", "Workspaces in the deployment.", float64(attendance.Workspaces), nil)
		g.add("allot_workspaces_awake", "Workspaces that need a node for their background work.", float64(attendance.Awake), nil)
		g.add("allot_workspaces_unattended", "Workspaces that need a node and have none.", float64(attendance.Unattended), nil)
	}
	troubled, _ := n.Store.Troubled(ctx, maxTroubled) // Without them, their series are left out.
	for _, t := range troubled {
		g.add("allot_workspace_troubles", "Open dead letters, and subscriptions that are failing, gone or holding pruning back, of the workspaces with the most.",
			float64(t.Troubles), prometheus.Labels{"workspace": t.Slug})
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
