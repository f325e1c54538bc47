package stacktest

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/ClickHouse/clickhouse-go/v2" // the driver of Grafana's plugin

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// Dashboard is what tests read of a committed dashboard.
type Dashboard struct {
	Name       string
	UID        string
	Panels     []Panel // without the rows
	Templating struct{ List []Variable }
}

// Panel is one of a dashboard's panels.
type Panel struct {
	Type, Title, Description string
	Targets                  []struct {
		RefID, Expr, RawSQL string
	}
	FieldConfig struct {
		Overrides []struct {
			Matcher    struct{ Options string }
			Properties json.RawMessage
		}
	}
}

// Variable is one of a dashboard's variables.
type Variable struct {
	Type, Name, Query, AllValue string
	Multi                       bool
	Datasource                  struct{ Type string }
	Current                     struct{ Value []string }
}

// Dashboards reads the committed files.
func Dashboards(t testing.TB) (all []Dashboard) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "dashboards", "grafana", "json", "*.json"))
	if len(paths) == 0 {
		t.Fatal("there are no dashboards")
	}
	for _, path := range paths {
		d := Dashboard{Name: strings.TrimSuffix(filepath.Base(path), ".json")}
		Check(t, json.Unmarshal([]byte(Read(t, "dashboards/grafana/json/"+d.Name+".json")), &d))
		d.Panels = slices.DeleteFunc(d.Panels, func(p Panel) bool { return p.Type == "row" })
		all = append(all, d)
	}
	return all
}

// Row is a row of a table, or a series with its labels at one time. A number is a float64, and no value is nil.
type Row map[string]any

// Grafana sends a dashboard's queries to the real data sources.
type Grafana struct {
	Prometheus Prometheus
	clickHouse *sql.DB
}

// NewGrafana takes the URL of a ClickHouse database.
func NewGrafana(t testing.TB, prometheus Prometheus, clickHouse string) *Grafana {
	t.Helper()
	db, err := sql.Open("clickhouse", clickHouse+"?max_execution_time=60")
	Check(t, err)
	t.Cleanup(func() { db.Close() })
	return &Grafana{Prometheus: prometheus, clickHouse: db}
}

// Panel returns what a panel has to show. Prometheus's series are merged by their labels, with a column a query.
func (g *Grafana) Panel(t testing.TB, d Dashboard, p Panel, view View) (rows []Row) {
	t.Helper()
	byLabels := map[string]Row{}
	for _, target := range p.Targets {
		query, err := view.expand(target.Expr+target.RawSQL, d.Templating.List)
		Check(t, err)
		if target.RawSQL != "" {
			rows = append(rows, g.selectRows(t, query)...)
			continue
		}
		series, err := g.Prometheus.Instant(query, target.RefID, view.To)
		Check(t, err)
		for _, row := range series {
			labels := maps.Clone(row)
			delete(labels, target.RefID)
			if merged, ok := byLabels[fmt.Sprint(labels)]; ok {
				maps.Copy(merged, row)
			} else {
				byLabels[fmt.Sprint(labels)], rows = row, append(rows, row)
			}
		}
	}
	return rows
}

var labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// Options returns the values that a query variable offers, sorted.
func (g *Grafana) Options(t testing.TB, d Dashboard, v Variable, view View) (options []string) {
	t.Helper()
	query, err := view.expand(v.Query, d.Templating.List)
	Check(t, err)
	if parts := labelValues.FindStringSubmatch(query); v.Datasource.Type == "prometheus" {
		Check(t, g.Prometheus.ask("label/"+parts[2]+"/values", url.Values{"match[]": {parts[1]}}, &options))
	} else {
		for _, row := range g.selectRows(t, query) {
			options = append(options, row["name"].(string))
		}
	}
	slices.Sort(options)
	return options
}

func (g *Grafana) selectRows(t testing.TB, query string) (all []Row) {
	t.Helper()
	rows, err := g.clickHouse.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatalf("%.600v\n%s", err, query)
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	Check(t, err)
	for rows.Next() {
		cells := make([]any, len(columns))
		for i, column := range columns {
			cells[i] = reflect.New(column.ScanType()).Interface()
		}
		Check(t, rows.Scan(cells...))
		row := Row{}
		for i, column := range columns {
			row[column.Name()] = plain(reflect.ValueOf(cells[i]))
		}
		all = append(all, row)
	}
	Check(t, rows.Err())
	return all
}

func plain(value reflect.Value) any {
	for value.Kind() == reflect.Pointer {
		value = value.Elem()
	}
	switch {
	case !value.IsValid():
		return nil
	case value.CanInt() || value.CanUint():
		return value.Convert(reflect.TypeFor[float64]()).Interface()
	}
	return value.Interface()
}
