// Package grafana holds the dashboards as JSON, the alert rules, and their tests. The builders are in internal/boards.
package grafana
