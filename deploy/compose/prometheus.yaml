global:
  scrape_interval: 15s # the data source's timeInterval in grafana/datasources.yaml must match
  evaluation_interval: 15s

rule_files: [rules.yaml]

scrape_configs:
  - job_name: mcpcert
    authorization: {credentials_file: admin-token}
    static_configs:
      - targets: ["proxy:9464"]
