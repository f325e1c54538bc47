package boards

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

var clickHouseSource = common.DataSourceRef{Type: new("grafana-clickhouse-datasource"), Uid: new("${clickhouse}")}

// sqlQuery is a query of Grafana's ClickHouse plugin, for which the SDK has no type.
type sqlQuery struct {
	RefID         string               `json:"refId"`
	Datasource    common.DataSourceRef `json:"datasource"`
	PluginVersion string               `json:"pluginVersion"`
	EditorType    string               `json:"editorType"`
	sqlFormat
	RawSQL string `json:"rawSql"`
}

// sqlFormat is the shape of a result. The plugin's server reads the number, and its editor the name.
type sqlFormat struct {
	Format    int    `json:"format"`
	QueryType string `json:"queryType"`
}

var asSeries, asTable, asTrace = sqlFormat{0, "timeseries"}, sqlFormat{1, "table"}, sqlFormat{3, "traces"}

func (q sqlQuery) ImplementsDataqueryVariant()          {}
func (q sqlQuery) Equals(other variants.Dataquery) bool { return other == variants.Dataquery(q) }
func (q sqlQuery) DataqueryType() string                { return *clickHouseSource.Type }
func (q sqlQuery) Validate() error                      { return nil }

// query selects columns; rest starts at FROM.
func query(format sqlFormat, columns []column, rest string) data {
	var selected []string
	for _, c := range columns {
		if c.sql == "" {
			selected = append(selected, `"`+c.name+`"`)
		} else {
			selected = append(selected, c.sql+` AS "`+c.name+`"`)
		}
	}
	target := sqlQuery{
		RefID: "A", Datasource: clickHouseSource, PluginVersion: "4.20.0", EditorType: "sql", sqlFormat: format,
		RawSQL: withPicks("SELECT\n  " + strings.Join(selected, ",\n  ") + "\n" + rest),
	}
	return data{source: clickHouseSource, targets: []variants.Dataquery{target}, columns: columns}
}

// everything is the value of a variable that is set to All.
const everything = "(all)"

// typed is a variable's value as a string. Grafana's formats for SQL escape quotes but not backslashes, so a name such
// as \' would end its string. Percent-encoding leaves neither.
func typed(variable string) string { return "decodeURLComponent('${" + variable + ":percentencode}')" }

var pickName = regexp.MustCompile(`\bpicked_(\w+)`)

// withPicks defines each picked_NAME that a statement uses. Grafana writes a list as {a,b}.
func withPicks(statement string) string {
	var definitions []string
	for _, match := range pickName.FindAllStringSubmatch(statement, -1) {
		definition := fmt.Sprintf(`replaceRegexpOne(%s, '(?s)^[{](.*)[}]$', '\\1') AS %s`, typed(match[1]), match[0])
		if !slices.Contains(definitions, definition) {
			definitions = append(definitions, definition)
		}
	}
	if len(definitions) == 0 {
		return statement
	}
	return "WITH\n  " + strings.Join(definitions, ",\n  ") + "\n" + statement
}

// picks is the condition that a variable picks the value of a column.
func picks(variable, column string) string {
	return fmt.Sprintf("(picked_%s = '%s' OR picked_%[1]s = %[3]s OR has(splitByChar(',', picked_%[1]s), %[3]s))",
		variable, everything, column)
}

var picksRelease = picks("agent", "Agent") + "\n    AND " + picks("release", "Release")

// listed is a tool's name as the metrics have it. An agent can invent any number of others.
const listed = "if(KnownTool = 'no', '(unlisted)', Tool)"

// fromCalls reads the whole calls that the time range and the variables pick.
var fromCalls = `FROM (
  SELECT *, ` + listed + ` AS Listed
  FROM tool_calls(since = $__fromTime_ms, until = $__toTime_ms)
  WHERE ` + strings.Join([]string{
	picksRelease, picks("source", "Source"), picks("server", "Server"), picks("tool", "Listed"),
}, "\n    AND ") + "\n)"

// storedCalls reads figures of tool calls from ClickHouse.
type storedCalls struct{}

func namesOf(columns []column) (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

func (storedCalls) overTime(by []column, figures ...column) data {
	return series("Timestamp", fromCalls, by, figures...)
}

// series groups rows by the interval of a time, and names each series by its labels.
func series(time, from string, by []column, figures ...column) data {
	groups := slices.Concat([]column{{name: "time", sql: "$__timeInterval(" + time + ")"}}, by)
	rest := from + "\nGROUP BY " + strings.Join(namesOf(groups), ", ") + "\nORDER BY time"
	d := query(asSeries, slices.Concat(groups, figures), rest)
	if d.columns = figures; len(by) > 0 {
		d.seriesName = "${__field.labels." + strings.Join(namesOf(by), "} ${__field.labels.") + "}"
	}
	return d
}

func (storedCalls) totals(by []column, figures ...column) data {
	rest := fromCalls
	if len(by) > 0 {
		rest += fmt.Sprintf("\nGROUP BY %s\nORDER BY %q DESC\nLIMIT 500", strings.Join(namesOf(by), ", "), figures[0].name)
	}
	return query(asTable, slices.Concat(by, figures), rest)
}

// variables read spans, which is much cheaper than whole calls. A run object can give a run its agent and release.
func (storedCalls) variables() []cog.Builder[dashboard.VariableModel] {
	commonest := func(name, value, condition string) *dashboard.QueryVariableBuilder {
		return picker(name, clickHouseSource, withPicks(fmt.Sprintf("SELECT toString(%s) AS name FROM spans\n"+
			"WHERE $__timeFilter_ms(Timestamp) AND name != '' AND %s\nGROUP BY name ORDER BY count() DESC LIMIT 500",
			value, condition)), everything)
	}
	const labelled = "(ToolCall OR Kind = 'run')"
	return []cog.Builder[dashboard.VariableModel]{
		sourceVariable("ClickHouse", clickHouseSource),
		commonest("agent", "Agent", labelled),
		commonest("release", "Release", labelled+" AND "+picks("agent", "Agent")),
		commonest("server", "Server", "ToolCall"),
		commonest("tool", listed, "ToolCall AND "+picks("server", "Server")),
		dashboard.NewCustomVariableBuilder("source").Label("Source").Description("Where calls come from.").
			Values(dashboard.StringOrMap{String: new("live,suite,mock,import")}).
			Multi(true).IncludeAll(true).AllValue(everything).Current(option("live", "live")),
	}
}
