# Merge this into your own configuration. To make the token: outbox operator add prometheus
global:
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: outbox
    scrape_interval: 30s
    authorization:
      credentials_file: outbox-token
    static_configs:
      - targets: ["127.0.0.1:7480"]
