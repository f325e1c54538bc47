store: clickhouse://writer:${CLICKHOUSE_PASSWORD}@clickhouse:9000/mcpcert
retention: 30d

# Each is served under its name: this one at http://localhost:8080/shop.
servers:
  shop: {url: "http://shop:8000/mcp"}

# The proxy marks these as it records, so the dashboards and the certificates leave the same errors out.
tools:
  get_order: {expected_errors: ["there is no order"]}
