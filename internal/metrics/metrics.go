// Package metrics declares what a node counts, for Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics are this node's own, summed over its workspaces. A workspace's gauges are read when scraped, by package operate.
type Metrics struct {
	Registry *prometheus.Registry

	Requests         *prometheus.HistogramVec
	Commands         *prometheus.CounterVec
	BatchSize        prometheus.Histogram
	GuardMisses      prometheus.Counter
	Fallbacks        *prometheus.CounterVec
	Repairs          prometheus.Counter
	Rebuilds         *prometheus.CounterVec
	Attended         prometheus.Gauge
	Leases           *prometheus.GaugeVec
	Deliveries       *prometheus.CounterVec
	OpenStreams      prometheus.Gauge
	RouterWaiting    prometheus.Gauge
	RouterUnreadable prometheus.Gauge
}

// New registers the metrics in a registry of their own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	// A series that starts at zero lets increase() see its first rise.
	counter := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vec := with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			vec.WithLabelValues(value)
		}
		return vec
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	return &Metrics{
		Registry: registry,
		Requests: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "allot_http_request_duration_seconds", Help: "Time to answer a request.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}, []string{"method", "route", "status"}),
		Commands: counter("allot_commands_total", "Commands, by outcome: ok, replayed, or the code of the refusal.",
			"outcome", "ok", "replayed", "overloaded", "unavailable", "outcome_unknown", "internal"),
		BatchSize: with.NewHistogram(prometheus.HistogramOpts{
			Name: "allot_batch_size", Help: "Commands in a batch.", Buckets: prometheus.ExponentialBuckets(1, 2, 10),
		}),
		GuardMisses: with.NewCounter(prometheus.CounterOpts{
			Name: "allot_guard_misses_total", Help: "Batches decided again because what they read had changed.",
		}),
		Fallbacks: counter("allot_query_fallbacks_total", "Eventual queries that Postgres answered, by reason.",
			"reason", "unusable", "behind", "missing", "damaged"),
		Repairs: with.NewCounter(prometheus.CounterOpts{
			Name: "allot_repairs_total", Help: "Divergences that reconciliation repaired.",
		}),
		Rebuilds: counter("allot_rebuilds_total", "Rebuilds of the read model, by result.", "result", "done", "failed"),
		Attended: gauge("allot_workspaces_attended", "Workspaces whose background work this node runs."),
		Leases: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "allot_lease_held", Help: "1 while this node runs that role for the default workspace.",
		}, []string{"role"}),
		Deliveries: counter("allot_webhook_attempts_total", "Webhook attempts, by result.",
			"result", "delivered", "outage", "rejected"),
		OpenStreams:      gauge("allot_open_streams", "Event streams open on this node."),
		RouterWaiting:    gauge("allot_router_waiting_tickets", "Tickets waiting in queues, on the node that routes."),
		RouterUnreadable: gauge("allot_router_unreadable_rows", "Rows that the router can't use and routes around, on the node that routes."),
	}
}
