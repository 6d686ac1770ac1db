package operate

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"allot/internal/desk"
	"allot/internal/store"
	"allot/internal/webhook"
)

const scrapeTimeout = 2 * time.Second

// gauges reads the deployment's state when scraped, so every node reports the same.
type gauges struct {
	service *Service

	mu sync.Mutex
	// completeAt, on this node's clock, lets lag go on growing while Redis can't be asked.
	completeAt time.Time
}

// RegisterGauges adds the deployment's gauges to the node's metrics.
func (s *Service) RegisterGauges() {
	s.Metrics.Registry.MustRegister(&gauges{service: s, completeAt: time.Now()})
}

// Describe declares nothing, as a series is left out when its store is down.
func (*gauges) Describe(chan<- *prometheus.Desc) {}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}

	projection, usable := g.service.Queries.Watermark()
	g.mu.Lock()
	if usable {
		g.completeAt = time.Now().Add(-time.Duration(projection.LagSeconds * float64(time.Second)))
	}
	lag := time.Since(g.completeAt)
	g.mu.Unlock()
	gauge("allot_projection_lag_seconds", "Time since the read model was last known to be complete.", lag.Seconds(), nil)
	gauge("allot_read_model_usable", "0 while Postgres answers every query.", flag(usable), nil)

	control, err := g.service.Store.Control(ctx, desk.Position{})
	gauge("allot_postgres_up", "1 if Postgres answered this scrape.", flag(err == nil), nil)
	if err != nil {
		return
	}
	gauge("allot_log_head", "The sequence of the last event.", float64(control.Head.Sequence), nil)
	gauge("allot_projection_lag_events", "Events that the read model lacks.", float64(max(0, control.Head.Sequence-projection.Sequence)), nil)
	gauge("allot_replicator_paused", "1 while the replicator is paused.", flag(control.Paused), nil)
	if backlog, err := g.service.Store.Backlog(ctx); err == nil {
		const letters = "Open dead letters."
		gauge("allot_dead_letters", letters, float64(backlog.ReplicatorLetters), prometheus.Labels{"consumer": store.ReplicatorConsumer})
		gauge("allot_dead_letters", letters, float64(backlog.WebhookLetters), prometheus.Labels{"consumer": "webhooks"})
		gauge("allot_escalations_overdue", "Escalations past their deadline with no reviewer.", float64(backlog.OverdueEscalations), nil)
	}
	subscriptions, _ := g.service.Store.Subscriptions(ctx, "", webhook.MaxSubscriptions) // Without them, their series are left out.
	for _, sub := range subscriptions {
		labels := prometheus.Labels{"subscription": string(sub.ID)}
		gauge("allot_subscription_lag_events", "Events after a subscription's position.", float64(sub.LagEvents), labels)
		gauge("allot_subscription_failing", "1 from a failed attempt until a delivery, unless paused.", flag(sub.FailingSince != nil && !sub.Paused), labels)
		gauge("allot_subscription_paused", "1 while a subscription is paused.", flag(sub.Paused), labels)
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
