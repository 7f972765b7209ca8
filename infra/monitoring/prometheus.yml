# A whole configuration. To join an existing Prometheus, copy the rule file's entry and the job.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - bursar-alerts.yml

scrape_configs:
  - job_name: bursar
    authorization:
      credentials_file: bursar.token
    # The gateway relays each service's metrics, so that only it has to be reachable.
    static_configs:
      - { targets: ["127.0.0.1:8640"], labels: { service: gateway } }
      - { targets: ["127.0.0.1:8640"], labels: { service: accounts } }
      - { targets: ["127.0.0.1:8640"], labels: { service: scheduler } }
      - { targets: ["127.0.0.1:8640"], labels: { service: storage } }
    relabel_configs:
      - { source_labels: [service], target_label: __metrics_path__, replacement: /metrics/$1 }
