# The whole set-up on one machine, with demo traffic: docker compose up --build, then http://localhost:3000.
# The default passwords are public. Set the four variables below before anyone else can reach this machine.
name: mcpcert

x-secrets:
  - &writer-password ${CLICKHOUSE_WRITER_PASSWORD:-demo-writer}
  - &reader-password ${CLICKHOUSE_READER_PASSWORD:-demo-reader}
  - &admin-token ${MCPCERT_ADMIN_TOKEN:-demo-token}
  - &grafana-password ${GRAFANA_PASSWORD:-demo-admin}

x-mcpcert: &mcpcert
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # It does not wait for ClickHouse: calls go through without it, and wait in the journal.
  proxy:
    <<: *mcpcert
    command: [proxy, --listen, "0.0.0.0:8080", --admin, "0.0.0.0:9464", --config, /etc/mcpcert/mcpcert.yaml]
    environment:
      CLICKHOUSE_PASSWORD: *writer-password
      MCPCERT_ADMIN_TOKEN: *admin-token
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./mcpcert.yaml:/etc/mcpcert/mcpcert.yaml:ro
      - journal:/data
    stop_grace_period: 30s # --drain is 20 s, and shipping what is left takes up to 1.5 s

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    environment:
      WRITER_PASSWORD: *writer-password
      READER_PASSWORD: *reader-password
    ports: ["127.0.0.1:9000:9000"]
    volumes:
      - ./clickhouse/users.xml:/etc/clickhouse-server/users.d/mcpcert.xml:ro
      - clickhouse:/var/lib/clickhouse
    ulimits:
      nofile: {soft: 262144, hard: 262144}
    healthcheck:
      test: [CMD, clickhouse-client, --query, SELECT 1]
      interval: 5s
      retries: 24

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    configs:
      - {source: admin-token, target: /etc/prometheus/admin-token}
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../../dashboards/grafana/alerts/rules.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.2.0
    restart: unless-stopped
    environment:
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource@4.20.0
      GF_SECURITY_ADMIN_PASSWORD: *grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/mcpcert/live-clickhouse.json
      READER_PASSWORD: *reader-password
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/mcpcert.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/mcpcert.yaml:ro
      - ../../dashboards/grafana/json:/etc/grafana/mcpcert:ro
      - grafana:/var/lib/grafana
    depends_on: [clickhouse, prometheus]

  # The demo: a shop's MCP server, and two releases of an agent that call it through the proxy.
  shop:
    <<: *mcpcert
    command: [demo, shop, --listen, "0.0.0.0:8000"]

  traffic:
    <<: *mcpcert
    command: [demo, traffic, --config, /etc/mcpcert/mcpcert.yaml, "http://proxy:8080/shop"]
    environment:
      CLICKHOUSE_PASSWORD: *writer-password
    volumes:
      - ./mcpcert.yaml:/etc/mcpcert/mcpcert.yaml:ro
    depends_on:
      clickhouse: {condition: service_healthy}
      proxy: {condition: service_started}
      shop: {condition: service_started}

configs:
  admin-token: {content: *admin-token}

volumes:
  journal:
  clickhouse:
  prometheus:
  grafana:
