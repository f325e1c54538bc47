apiVersion: 1
datasources:
  - name: Prometheus
    uid: mcpcert-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    jsonData:
      timeInterval: 15s
  - name: ClickHouse
    uid: mcpcert-clickhouse
    type: grafana-clickhouse-datasource
    jsonData:
      host: clickhouse
      port: 9000
      protocol: native
      username: reader
      defaultDatabase: mcpcert # the dashboards name no database
    secureJsonData:
      password: $READER_PASSWORD
