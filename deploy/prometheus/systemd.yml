# For the fleet without Docker: the ports are those of the units in deploy/systemd.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: scheduler
    static_configs:
      - targets: ["127.0.0.1:9470"]

  # One target for each observatory-worker@PORT that is enabled.
  - job_name: worker
    static_configs:
      - targets: ["127.0.0.1:9471", "127.0.0.1:9472"]
