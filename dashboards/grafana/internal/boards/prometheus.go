package boards

import (
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
)

var prometheusSource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${prometheus}")}

// metrics reads the series that the variables of these labels pick.
type metrics []string

func rateOf(counter string) string {
	return "sum by (<labels>) (rate(" + counter + "<picked>[<window>]))"
}

func increaseOf(counter string) string {
	return "round(sum by (<labels>) (increase(" + counter + "<picked>[<window>])))"
}

// selector puts values in raw strings, since Grafana's own escaping for Prometheus lets a double quote through.
func (m metrics) selector() string {
	var matchers []string
	for _, label := range m {
		matchers = append(matchers, label+"=~`${"+label+":regex}`")
	}
	return "{" + strings.Join(matchers, ", ") + "}"
}

// promExpression fills in <labels> to group by, the <picked> series, and the <window> of a rate.
func (m metrics) promExpression(c column, by []column, window string) string {
	labels := strings.Join(labelsOf(by), ", ")
	filled := strings.NewReplacer("<labels>", labels, "<picked>", m.selector(), "<window>", window).Replace(c.promQL)
	return strings.NewReplacer(" by () ", "", "(le, )", "(le)").Replace(filled)
}

func labelsOf(columns []column) (labels []string) {
	for _, c := range columns {
		labels = append(labels, strings.ToLower(c.name))
	}
	return labels
}

func promQuery(c column, expression string, instant bool) *prometheus.Dataquery {
	query := prometheus.NewDataquery()
	query.RefId, query.Expr, query.LegendFormat, query.Datasource = &c.name, expression, &c.name, &prometheusSource
	query.Instant, query.Range, query.EditorMode = &instant, new(!instant), new(prometheus.QueryEditorModeCode)
	return query
}

func (m metrics) overTime(by []column, figures ...column) data {
	d := data{source: prometheusSource, columns: figures}
	for _, c := range figures {
		query := promQuery(c, m.promExpression(c, by, "$__rate_interval"), false)
		if len(by) > 0 {
			query.LegendFormat = new("{{" + strings.Join(labelsOf(by), "}} {{") + "}}")
		}
		d.targets = append(d.targets, query)
	}
	return d
}

type organize struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Rename  map[string]string `json:"renameByName"`
}

type sortBy struct {
	Sort []sortKey `json:"sort"`
}

type sortKey struct {
	Field string `json:"field"`
	Desc  bool   `json:"desc"`
}

// totals are figures for the whole time range. With groups they make a table, sorted by its first figure.
func (m metrics) totals(by []column, figures ...column) data {
	d := data{source: prometheusSource, columns: slices.Concat(by, figures)}
	names := organize{Exclude: map[string]bool{"Time": true}, Rename: map[string]string{}}
	for _, c := range figures {
		query := promQuery(c, m.promExpression(c, by, "$__range"), true)
		if len(by) > 0 {
			query.Format = new(prometheus.PromQueryFormatTable)
		}
		d.targets, names.Rename["Value #"+c.name] = append(d.targets, query), c.name
	}
	for _, c := range by {
		names.Rename[strings.ToLower(c.name)] = c.name
	}
	if len(by) > 0 {
		d.transformations = []dashboard.DataTransformerConfig{
			{Id: "merge", Options: struct{}{}}, {Id: "organize", Options: names},
			{Id: "sortBy", Options: sortBy{[]sortKey{{Field: figures[0].name, Desc: true}}}},
		}
	}
	return d
}

// variables offer the values that a metric's labels have, each narrowed by those before it.
func (m metrics) variables(metric string) []cog.Builder[dashboard.VariableModel] {
	list := []cog.Builder[dashboard.VariableModel]{sourceVariable("Prometheus", prometheusSource)}
	for i, label := range m {
		series := metric
		if i > 0 {
			series += m[:i].selector()
		}
		list = append(list, picker(label, prometheusSource, "label_values("+series+", "+label+")", ".*"))
	}
	return list
}
