# Run with: promtool test rules deploy/dashboard_test.yml
# Each query of dashboard.json, with the job "allot" and all queues chosen. Two nodes report one desk, which
# must count once, and another job's desk must not count at all.
tests:
  - interval: 1m
    input_series:
      - { series: 'allot_queue_waiting_tickets{job="allot",instance="a",queue="billing"}', values: 4x1 }
      - { series: 'allot_queue_waiting_tickets{job="allot",instance="b",queue="billing"}', values: 4x1 }
      - { series: 'allot_queue_waiting_tickets{job="allot",instance="a",queue="support"}', values: 10x1 }
      - { series: 'allot_queue_waiting_tickets{job="acme",instance="a",queue="billing"}', values: 9999x1 }
      - { series: 'allot_queue_oldest_waiting_seconds{job="allot",instance="a",queue="billing"}', values: 900x1 }
      - { series: 'allot_queue_oldest_waiting_seconds{job="allot",instance="b",queue="billing"}', values: 900x1 }
      - { series: 'allot_queue_oldest_waiting_seconds{job="allot",instance="a",queue="support"}', values: 30x1 }
      - { series: 'allot_queue_oldest_waiting_seconds{job="acme",instance="a",queue="billing"}', values: 9999x1 }
      - { series: 'allot_queue_overdue_tickets{job="allot",instance="a",queue="billing"}', values: 3x1 }
      - { series: 'allot_queue_overdue_tickets{job="allot",instance="b",queue="billing"}', values: 3x1 }
      - { series: 'allot_queue_overdue_tickets{job="allot",instance="a",queue="support"}', values: 2x1 }
      - { series: 'allot_queue_overdue_tickets{job="acme",instance="a",queue="billing"}', values: 9999x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="allot",instance="a",queue="billing",statistic="p50"}', values: 50x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="allot",instance="b",queue="billing",statistic="p50"}', values: 50x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="allot",instance="a",queue="support",statistic="p50"}', values: 5x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="acme",instance="a",queue="billing",statistic="p50"}', values: 9999x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="allot",instance="a",queue="billing",statistic="p90"}', values: 400x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="allot",instance="b",queue="billing",statistic="p90"}', values: 400x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="allot",instance="a",queue="support",statistic="p90"}', values: 20x1 }
      - { series: 'allot_queue_recent_wait_seconds{job="acme",instance="a",queue="billing",statistic="p90"}', values: 9999x1 }
      - { series: 'allot_queue_recent_service_level_ratio{job="allot",instance="a",queue="billing"}', values: 0.5x1 }
      - { series: 'allot_queue_recent_service_level_ratio{job="allot",instance="b",queue="billing"}', values: 0.5x1 }
      - { series: 'allot_queue_recent_service_level_ratio{job="allot",instance="a",queue="support"}', values: 1x1 }
      - { series: 'allot_queue_recent_service_level_ratio{job="acme",instance="a",queue="billing"}', values: 9999x1 }
      - { series: 'allot_queue_recent_tickets{job="allot",instance="a",queue="billing",event="assigned"}', values: 10x1 }
      - { series: 'allot_queue_recent_tickets{job="allot",instance="b",queue="billing",event="assigned"}', values: 10x1 }
      - { series: 'allot_queue_recent_tickets{job="allot",instance="a",queue="support",event="assigned"}', values: 30x1 }
      - { series: 'allot_queue_recent_tickets{job="acme",instance="a",queue="billing",event="assigned"}', values: 9999x1 }
      - { series: 'allot_queue_recent_tickets{job="allot",instance="a",queue="billing",event="created"}', values: 5x1 }
      - { series: 'allot_queue_recent_tickets{job="allot",instance="b",queue="billing",event="created"}', values: 5x1 }
      - { series: 'allot_queue_recent_tickets{job="allot",instance="a",queue="support",event="created"}', values: 7x1 }
      - { series: 'allot_queue_recent_tickets{job="acme",instance="a",queue="billing",event="created"}', values: 9999x1 }
      - { series: 'allot_queue_overdue_tickets{job="allot",instance="a"}', values: 1x1 }
      - { series: 'allot_log_head{job="allot",instance="a"}', values: 125x1 }
      - { series: 'allot_log_head{job="allot",instance="b"}', values: 125x1 }
      - { series: 'allot_log_head{job="acme",instance="a"}', values: 9999x1 }
      - { series: 'allot_reports_sequence{job="allot",instance="a"}', values: 100x1 }
      - { series: 'allot_reports_sequence{job="allot",instance="b"}', values: 100x1 }
      - { series: 'allot_reports_sequence{job="acme",instance="a"}', values: 9999x1 }
    promql_expr_test:
      # Waiting
      - expr: 'sum(max by (queue) (allot_queue_waiting_tickets{job="allot",queue=~".*"}))'
        exp_samples: [{ labels: '{}', value: 14 }]
      # Longest waiting
      - expr: 'max(max by (queue) (allot_queue_oldest_waiting_seconds{job="allot",queue=~".*"}))'
        exp_samples: [{ labels: '{}', value: 900 }]
      # Overdue
      - expr: 'sum(max by (queue) (allot_queue_overdue_tickets{job="allot",queue=~".*"}))'
        exp_samples: [{ labels: '{}', value: 6 }]
      # Assigned within a minute
      - expr: 'sum(max by (queue) (allot_queue_recent_service_level_ratio{job="allot",queue=~".*"}) * max by (queue) (allot_queue_recent_tickets{job="allot",queue=~".*",event="assigned"})) / sum(max by (queue) (allot_queue_recent_tickets{job="allot",queue=~".*",event="assigned"}))'
        exp_samples: [{ labels: '{}', value: 0.875 }]
      # Waiting, by queue
      - expr: 'max by (queue) (allot_queue_waiting_tickets{job="allot",queue=~".*"})'
        exp_samples: [{ labels: '{queue="billing"}', value: 4 }, { labels: '{queue="support"}', value: 10 }]
      # Longest waiting, by queue
      - expr: 'max by (queue) (allot_queue_oldest_waiting_seconds{job="allot",queue=~".*"})'
        exp_samples: [{ labels: '{queue="billing"}', value: 900 }, { labels: '{queue="support"}', value: 30 }]
      # Median wait
      - expr: 'max by (queue) (allot_queue_recent_wait_seconds{job="allot",queue=~".*",statistic="p50"})'
        exp_samples: [{ labels: '{queue="billing"}', value: 50 }, { labels: '{queue="support"}', value: 5 }]
      # 90th percentile of waits
      - expr: 'max by (queue) (allot_queue_recent_wait_seconds{job="allot",queue=~".*",statistic="p90"})'
        exp_samples: [{ labels: '{queue="billing"}', value: 400 }, { labels: '{queue="support"}', value: 20 }]
      # Assigned within a minute, by queue
      - expr: 'max by (queue) (allot_queue_recent_service_level_ratio{job="allot",queue=~".*"})'
        exp_samples: [{ labels: '{queue="billing"}', value: 0.5 }, { labels: '{queue="support"}', value: 1 }]
      # Overdue, by queue
      - expr: 'max by (queue) (allot_queue_overdue_tickets{job="allot",queue=~".*"})'
        exp_samples: [{ labels: '{}', value: 1 }, { labels: '{queue="billing"}', value: 3 }, { labels: '{queue="support"}', value: 2 }]
      # Tickets in the last hour
      - expr: 'sum by (event) (max by (queue, event) (allot_queue_recent_tickets{job="allot",queue=~".*"}))'
        exp_samples: [{ labels: '{event="assigned"}', value: 40 }, { labels: '{event="created"}', value: 12 }]
      # Events that the reports lack
      - expr: 'clamp_min(max(allot_log_head{job="allot"}) - max(allot_reports_sequence{job="allot"}), 0)'
        exp_samples: [{ labels: '{}', value: 25 }]
