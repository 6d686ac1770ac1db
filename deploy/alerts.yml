# Prometheus alert rules for Allot. Each has an entry of its name in docs/runbook.md.
#
# They take one scrape job for each deployment. Every node reports the deployment's
# gauges, so the rules aggregate by job and a fault fires once, not once a node.
groups:
  - name: allot-commands
    rules:
      - alert: AllotNodeDown
        # The second half tells Allot's targets from others, whatever the job is called.
        expr: up == 0 and on (job) count by (job) (last_over_time(allot_postgres_up[1d]))
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} can't be scraped."

      - alert: AllotPostgresDown
        expr: allot_postgres_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} can't reach Postgres."

      - alert: AllotCommandsFailing
        expr: |
          sum by (job) (rate(allot_commands_total{outcome=~"unavailable|outcome_unknown|internal"}[5m]))
            / sum by (job) (rate(allot_commands_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of commands fail."

      - alert: AllotOverloaded
        expr: |
          sum by (job) (rate(allot_commands_total{outcome="overloaded"}[5m]))
            / sum by (job) (rate(allot_commands_total[5m])) > 0.01
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of commands are turned away."

      - alert: AllotCommandsSlow
        # Queries may ask to wait, and admin routes and subscriptions take as long as their work.
        expr: |
          histogram_quantile(0.99, sum by (job, le) (rate(
            allot_http_request_duration_seconds_bucket{method=~"POST|PATCH|DELETE", route=~"/v1/(tickets|assignees|queues).*"}[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The slowest 1% of commands take over {{ $value | humanizeDuration }}."

      - alert: AllotGuaranteeBroken
        expr: allot_verify_violations > 0
        labels: { severity: critical }
        annotations:
          summary: "Verify on {{ $labels.instance }} found {{ $value }} violations."

      - alert: AllotRoleVacant
        expr: max by (job, role) (allot_lease_held) == 0 and on (job) max by (job) (allot_postgres_up) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No node runs the {{ $labels.role }}."

  # Only a key of the deployment sees these series.
  - name: allot-workspaces
    rules:
      - alert: AllotWorkspacesUnattended
        expr: min by (job) (allot_workspaces_unattended) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No node runs the background work of {{ $value }} workspaces."

      - alert: AllotWorkspaceTroubled
        expr: max by (job, workspace) (allot_workspace_troubles) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.workspace }} has {{ $value }} dead letters or stuck subscriptions."

  - name: allot-read-model
    rules:
      - alert: AllotReadModelLagging
        expr: |
          max by (job) (allot_projection_lag_seconds and allot_read_model_usable == 1) > 5
            unless on (job) allot_replicator_paused == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The read model is {{ $value | humanizeDuration }} behind."

      - alert: AllotReadModelUnusable
        expr: min by (job) (allot_read_model_usable) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Postgres answers every query on at least one node."

      - alert: AllotReplicatorPaused
        expr: max by (job) (allot_replicator_paused) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The replicator has been left paused."

      - alert: AllotRebuildFailing
        expr: sum by (job) (increase(allot_rebuilds_total{result="failed"}[10m])) > 2
        labels: { severity: warning }
        annotations:
          summary: "Rebuilds of the read model keep failing."

      - alert: AllotRebuildingOften
        # Each workspace has a read model of its own, which is built once when it is new and once more when Redis is lost.
        expr: |
          sum by (job) (increase(allot_rebuilds_total{result="done"}[1h])) > 5
            unless sum by (job) (increase(allot_rebuilds_total{result="done"}[1h])) <= 2 * max by (job) (allot_workspaces)
        labels: { severity: warning }
        annotations:
          summary: "The read model keeps being lost and rebuilt."

      - alert: AllotReadModelRepaired
        expr: sum by (job) (increase(allot_repairs_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Reconciliation found Redis to differ from Postgres, and repaired it."

      - alert: AllotPoisonEvent
        # It doesn't wait, as the next reconciliation closes the letter while the event stays damaged.
        expr: max by (job) (max_over_time(allot_dead_letters{consumer="replicator"}[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: "The replicator could not read an event of the log."

  - name: allot-reports
    rules:
      - alert: AllotReportsLagging
        # Reports that are being filled in are far behind, but gain on the log.
        expr: |
          max by (job) (allot_reports_lag_seconds) > 60
            unless on (job) (allot_replicator_paused == 1 or delta(allot_reports_lag_seconds[10m]) < 0)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The reports are {{ $value | humanizeDuration }} behind, and not catching up."

  - name: allot-work
    rules:
      - alert: AllotEscalationsOverdue
        expr: max by (job) (allot_escalations_overdue) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} escalations are past their deadline with no reviewer."

      - alert: AllotRouterRowsUnreadable
        expr: sum by (job) (allot_router_unreadable_rows) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The router can't read {{ $value }} rows, and routes around them."

      - alert: AllotSubscriptionGone
        expr: max by (job, subscription) (allot_subscription_gone) == 1
        labels: { severity: warning }
        annotations:
          summary: "The receiver of {{ $labels.subscription }} answered 410, which has paused it."

      - alert: AllotSubscriptionFailing
        expr: max by (job, subscription) (allot_subscription_failing) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Webhooks to {{ $labels.subscription }} keep failing."

      - alert: AllotSubscriptionLagging
        expr: |
          max by (job, subscription) (allot_subscription_lag_events) > 10000
            unless on (job, subscription) (allot_subscription_paused == 1 or allot_subscription_failing == 1)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.subscription }} is {{ $value }} events behind."

      - alert: AllotPruningHeldBack
        expr: max by (job, consumer) (allot_pruning_held_back_events) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} keeps {{ $value }} events from being pruned."

      - alert: AllotWebhookDeadLetters
        expr: max by (job) (allot_dead_letters{consumer="webhooks"}) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} events were rejected by their receivers and wait for a decision."
