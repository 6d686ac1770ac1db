# Run with: promtool test rules deploy/alerts_test.yml
# Samples are a minute apart. A check with no exp_alerts expects silence.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a node that is down fires, and another program's target doesn't
    interval: 1m
    input_series:
      - { series: 'up{job="allot",instance="a"}', values: 1 1 0x9 }
      - { series: 'allot_postgres_up{job="allot",instance="a"}', values: 1 1 }
      - { series: 'up{job="other",instance="a"}', values: 0x10 }
    alert_rule_test:
      - { alertname: AllotNodeDown, eval_time: 3m }
      - alertname: AllotNodeDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot, instance: a }
            exp_annotations: { summary: "a can't be scraped." }

  - name: only the node that lost Postgres fires
    interval: 1m
    input_series:
      - { series: 'allot_postgres_up{job="allot",instance="a"}', values: 1 0x5 }
      - { series: 'allot_postgres_up{job="allot",instance="b"}', values: 1x6 }
    alert_rule_test:
      - { alertname: AllotPostgresDown, eval_time: 1m }
      - alertname: AllotPostgresDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot, instance: a }
            exp_annotations: { summary: "a can't reach Postgres." }

  - name: refusals are not failures
    interval: 1m
    input_series:
      - { series: 'allot_commands_total{job="allot",instance="a",outcome="ok"}', values: 0+40x30 }
      - { series: 'allot_commands_total{job="allot",instance="a",outcome="at_capacity"}', values: 0+50x30 }
      - { series: 'allot_commands_total{job="allot",instance="a",outcome="unavailable"}', values: 0x10 10+10x19 }
    alert_rule_test:
      - { alertname: AllotCommandsFailing, eval_time: 10m }
      - { alertname: AllotCommandsFailing, eval_time: 13m }
      - alertname: AllotCommandsFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot }
            exp_annotations: { summary: "10% of commands fail." }

  - name: shedding must last
    interval: 1m
    input_series:
      - { series: 'allot_commands_total{job="allot",instance="a",outcome="ok"}', values: 0+75x30 }
      - { series: 'allot_commands_total{job="allot",instance="a",outcome="overloaded"}', values: 0x10 25+25x19 }
    alert_rule_test:
      - { alertname: AllotOverloaded, eval_time: 10m }
      - { alertname: AllotOverloaded, eval_time: 13m }
      - alertname: AllotOverloaded
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "25% of commands are turned away." }

  - name: slow commands fire, and long polls and admin work do not
    interval: 1m
    input_series:
      - { series: 'allot_http_request_duration_seconds_bucket{job="allot",instance="a",le="0.5",method="POST",route="/v1/tickets/:id/assign"}', values: 0+0x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="allot",instance="a",le="1",method="POST",route="/v1/tickets/:id/assign"}', values: 0+100x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="allot",instance="a",le="+Inf",method="POST",route="/v1/tickets/:id/assign"}', values: 0+100x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="polled",instance="a",le="0.5",method="GET",route="/v1/tickets"}', values: 0+0x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="polled",instance="a",le="1",method="GET",route="/v1/tickets"}', values: 0+0x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="polled",instance="a",le="+Inf",method="GET",route="/v1/tickets"}', values: 0+100x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="polled",instance="a",le="0.5",method="POST",route="/v1/admin/verify"}', values: 0+0x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="polled",instance="a",le="1",method="POST",route="/v1/admin/verify"}', values: 0+0x30 }
      - { series: 'allot_http_request_duration_seconds_bucket{job="polled",instance="a",le="+Inf",method="POST",route="/v1/admin/verify"}', values: 0+100x30 }
    alert_rule_test:
      - { alertname: AllotCommandsSlow, eval_time: 5m }
      - alertname: AllotCommandsSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "The slowest 1% of commands take over 995ms." }

  - name: a violation fires at once, until a clean verify
    interval: 1m
    input_series:
      - { series: 'allot_verify_violations{job="allot",instance="a"}', values: 0 3 0 }
    alert_rule_test:
      - { alertname: AllotGuaranteeBroken, eval_time: 0m }
      - { alertname: AllotGuaranteeBroken, eval_time: 2m }
      - alertname: AllotGuaranteeBroken
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot, instance: a }
            exp_annotations: { summary: "Verify on a found 3 violations." }

  - name: a role needs one node, and none can hold it without Postgres
    interval: 1m
    input_series:
      - { series: 'allot_lease_held{job="allot",instance="a",role="router"}', values: 1 0x9 }
      - { series: 'allot_lease_held{job="allot",instance="b",role="router"}', values: 0 1 1 0x7 }
      - { series: 'allot_postgres_up{job="allot",instance="a"}', values: 1x6 0x3 }
    alert_rule_test:
      - { alertname: AllotRoleVacant, eval_time: 2m }
      - { alertname: AllotRoleVacant, eval_time: 9m }
      - alertname: AllotRoleVacant
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot, role: router }
            exp_annotations: { summary: "No node runs the router." }

  - name: lag fires unless a pause or an outage explains it
    interval: 1m
    input_series:
      - { series: 'allot_projection_lag_seconds{job="allot",instance="a"}', values: 0 0 30x18 }
      - { series: 'allot_replicator_paused{job="allot",instance="a"}', values: 0x6 1x5 0x7 }
      - { series: 'allot_read_model_usable{job="allot",instance="a"}', values: 1x12 0x7 }
    alert_rule_test:
      - { alertname: AllotReadModelLagging, eval_time: 3m }
      - { alertname: AllotReadModelLagging, eval_time: 11m }
      - { alertname: AllotReadModelLagging, eval_time: 19m }
      - alertname: AllotReadModelLagging
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "The read model is 30s behind." }

  - name: a short rebuild is no alert
    interval: 1m
    input_series:
      - { series: 'allot_read_model_usable{job="allot",instance="a"}', values: 0 0 1 0x9 }
      - { series: 'allot_read_model_usable{job="allot",instance="b"}', values: 1x12 }
    alert_rule_test:
      - { alertname: AllotReadModelUnusable, eval_time: 1m }
      - { alertname: AllotReadModelUnusable, eval_time: 6m }
      - alertname: AllotReadModelUnusable
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "Postgres answers every query on at least one node." }

  - name: reports that are stuck fire, and those that are paused or being filled in don't
    interval: 1m
    input_series:
      - { series: 'allot_reports_lag_seconds{job="allot",instance="a"}', values: 0+60x30 }
      - { series: 'allot_reports_lag_seconds{job="allot",instance="b"}', values: 0+60x30 }
      - { series: 'allot_reports_lag_seconds{job="filling",instance="a"}', values: 0 9000000-100000x30 }
      - { series: 'allot_reports_lag_seconds{job="paused",instance="a"}', values: 0+60x30 }
      - { series: 'allot_replicator_paused{job="paused",instance="a"}', values: 1x30 }
    alert_rule_test:
      - { alertname: AllotReportsLagging, eval_time: 16m }
      - alertname: AllotReportsLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "The reports are 20m 0s behind, and not catching up." }

  - name: two nodes report one pause
    interval: 1m
    input_series:
      - { series: 'allot_replicator_paused{job="allot",instance="a"}', values: 1x20 }
      - { series: 'allot_replicator_paused{job="allot",instance="b"}', values: 1x20 }
    alert_rule_test:
      - { alertname: AllotReplicatorPaused, eval_time: 14m }
      - alertname: AllotReplicatorPaused
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "The replicator has been left paused." }

  - name: one failure is retried in silence
    interval: 1m
    input_series:
      - { series: 'allot_rebuilds_total{job="allot",instance="a",result="failed"}', values: 0 1x12 2+1x5 }
    alert_rule_test:
      - { alertname: AllotRebuildFailing, eval_time: 10m }
      - alertname: AllotRebuildFailing
        eval_time: 19m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "Rebuilds of the read model keep failing." }

  - name: one rebuild is no alert
    interval: 1m
    input_series:
      - { series: 'allot_rebuilds_total{job="allot",instance="a",result="done"}', values: 0 1x20 2+1x9 }
      - { series: 'allot_rebuilds_total{job="many",instance="a",result="done"}', values: 0+1x30 }
      - { series: 'allot_workspaces{job="many",instance="a"}', values: 30x30 }
    alert_rule_test:
      - { alertname: AllotRebuildingOften, eval_time: 20m }
      - alertname: AllotRebuildingOften
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "The read model keeps being lost and rebuilt." }

  - name: one repair fires, and clears by itself
    interval: 1m
    input_series:
      - { series: 'allot_repairs_total{job="allot",instance="a"}', values: 0 0 1x30 }
    alert_rule_test:
      - { alertname: AllotReadModelRepaired, eval_time: 1m }
      - { alertname: AllotReadModelRepaired, eval_time: 20m }
      - alertname: AllotReadModelRepaired
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "Reconciliation found Redis to differ from Postgres, and repaired it." }

  - name: it outlasts the letter
    interval: 1m
    input_series:
      - { series: 'allot_dead_letters{job="allot",instance="a",consumer="replicator"}', values: 0 1 0x70 }
      - { series: 'allot_dead_letters{job="allot",instance="a",consumer="webhooks"}', values: 5x72 }
    alert_rule_test:
      - { alertname: AllotPoisonEvent, eval_time: 0m }
      - { alertname: AllotPoisonEvent, eval_time: 65m }
      - alertname: AllotPoisonEvent
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot }
            exp_annotations: { summary: "The replicator could not read an event of the log." }

  - name: it fires until they are taken
    interval: 1m
    input_series:
      - { series: 'allot_escalations_overdue{job="allot",instance="a"}', values: 0 2x4 0 }
      - { series: 'allot_escalations_overdue{job="allot",instance="b"}', values: 0 2x4 0 }
    alert_rule_test:
      - { alertname: AllotEscalationsOverdue, eval_time: 0m }
      - { alertname: AllotEscalationsOverdue, eval_time: 6m }
      - alertname: AllotEscalationsOverdue
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "2 escalations are past their deadline with no reviewer." }

  - name: a receiver that recovers is no alert
    interval: 1m
    input_series:
      - { series: 'allot_subscription_failing{job="allot",instance="a",subscription="crm"}', values: 1x15 }
      - { series: 'allot_subscription_failing{job="allot",instance="a",subscription="chat"}', values: 1x5 0 1x8 }
    alert_rule_test:
      - { alertname: AllotSubscriptionFailing, eval_time: 9m }
      - alertname: AllotSubscriptionFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot, subscription: crm }
            exp_annotations: { summary: "Webhooks to crm keep failing." }

  - name: a paused or failing subscription is expected to lag
    interval: 1m
    input_series:
      - { series: 'allot_subscription_lag_events{job="allot",instance="a",subscription="crm"}', values: 20000x20 }
      - { series: 'allot_subscription_lag_events{job="allot",instance="a",subscription="paused"}', values: 20000x20 }
      - { series: 'allot_subscription_lag_events{job="allot",instance="a",subscription="failing"}', values: 20000x20 }
      - { series: 'allot_subscription_lag_events{job="allot",instance="a",subscription="chat"}', values: 50x20 }
      - { series: 'allot_subscription_paused{job="allot",instance="a",subscription="paused"}', values: 1x20 }
      - { series: 'allot_subscription_failing{job="allot",instance="a",subscription="failing"}', values: 1x20 }
    alert_rule_test:
      - { alertname: AllotSubscriptionLagging, eval_time: 14m }
      - alertname: AllotSubscriptionLagging
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot, subscription: crm }
            exp_annotations: { summary: "crm is 20000 events behind." }

  - name: it fires until they are replayed or skipped
    interval: 1m
    input_series:
      - { series: 'allot_dead_letters{job="allot",instance="a",consumer="webhooks"}', values: 0 2 0 }
      - { series: 'allot_dead_letters{job="allot",instance="a",consumer="replicator"}', values: 1x2 }
    alert_rule_test:
      - { alertname: AllotWebhookDeadLetters, eval_time: 0m }
      - { alertname: AllotWebhookDeadLetters, eval_time: 2m }
      - alertname: AllotWebhookDeadLetters
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot }
            exp_annotations: { summary: "2 events were rejected by their receivers and wait for a decision." }

  - name: a takeover is no alert, and a lasting gap is
    interval: 1m
    input_series:
      - { series: 'allot_workspaces_unattended{job="allot",instance="a"}', values: 0 40 0 3x5 }
      - { series: 'allot_workspaces_unattended{job="allot",instance="b"}', values: 0 40 0 3x5 }
    alert_rule_test:
      - { alertname: AllotWorkspacesUnattended, eval_time: 1m }
      - { alertname: AllotWorkspacesUnattended, eval_time: 4m }
      - alertname: AllotWorkspacesUnattended
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot }
            exp_annotations: { summary: "No node runs the background work of 3 workspaces." }

  - name: only the workspace whose trouble lasts fires, and once
    interval: 1m
    input_series:
      - { series: 'allot_workspace_troubles{job="allot",instance="a",workspace="acme"}', values: 2x15 }
      - { series: 'allot_workspace_troubles{job="allot",instance="b",workspace="acme"}', values: 2x15 }
      - { series: 'allot_workspace_troubles{job="allot",instance="a",workspace="brief"}', values: 1x5 stale }
    alert_rule_test:
      - { alertname: AllotWorkspaceTroubled, eval_time: 9m }
      - alertname: AllotWorkspaceTroubled
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot, workspace: acme }
            exp_annotations: { summary: "acme has 2 dead letters or stuck subscriptions." }

  - name: each node counts the rows of the workspaces that it routes
    interval: 1m
    input_series:
      - { series: 'allot_router_unreadable_rows{job="allot",instance="a"}', values: 0 2x3 0 }
      - { series: 'allot_router_unreadable_rows{job="allot",instance="b"}', values: 0 1x3 0 }
    alert_rule_test:
      - { alertname: AllotRouterRowsUnreadable, eval_time: 0m }
      - { alertname: AllotRouterRowsUnreadable, eval_time: 5m }
      - alertname: AllotRouterRowsUnreadable
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, job: allot }
            exp_annotations: { summary: "The router can't read 3 rows, and routes around them." }

  - name: a pause by a receiver fires until it is answered, and an operator's doesn't
    interval: 1m
    input_series:
      - { series: 'allot_subscription_gone{job="allot",instance="a",subscription="crm"}', values: 0 1 0 }
      - { series: 'allot_subscription_gone{job="allot",instance="a",subscription="chat"}', values: 0x2 }
      - { series: 'allot_subscription_paused{job="allot",instance="a",subscription="chat"}', values: 1x2 }
    alert_rule_test:
      - { alertname: AllotSubscriptionGone, eval_time: 0m }
      - { alertname: AllotSubscriptionGone, eval_time: 2m }
      - alertname: AllotSubscriptionGone
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot, subscription: crm }
            exp_annotations: { summary: "The receiver of crm answered 410, which has paused it." }

  - name: a consumer holds pruning back
    interval: 1m
    input_series:
      - { series: 'allot_pruning_held_back_events{job="allot",instance="a",consumer="crm"}', values: 500x70 0x5 }
      - { series: 'allot_pruning_held_back_events{job="allot",instance="a",consumer="replicator"}', values: 0x75 }
    alert_rule_test:
      - { alertname: AllotPruningHeldBack, eval_time: 59m }
      - { alertname: AllotPruningHeldBack, eval_time: 72m }
      - alertname: AllotPruningHeldBack
        eval_time: 61m
        exp_alerts:
          - exp_labels: { severity: warning, job: allot, consumer: crm }
            exp_annotations: { summary: "crm keeps 500 events from being pruned." }
