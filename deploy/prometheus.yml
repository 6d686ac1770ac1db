# A Prometheus configuration for one deployment of Allot. List every node, and not a load balancer.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: allot
    authorization:
      # Holds a key from: allot keys create prometheus --role reader --all-workspaces
      credentials_file: allot.key
    static_configs:
      - targets: ["127.0.0.1:8080"]
