package boards

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	statpanel "github.com/grafana/grafana-foundation-sdk/go/stat"
	tablepanel "github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// The grid is 24 wide.
const (
	third = 8
	half  = 12
	whole = 24
)

// data is what a panel asks of its data source.
type data struct {
	source          common.DataSourceRef
	targets         []variants.Dataquery
	transformations []dashboard.DataTransformerConfig
	columns         []column
	seriesName      string // a template, where the data source does not name series well
}

type panel struct {
	title, about  string
	width, height uint32
	view          cog.Builder[dashboard.Panel]
	data

	id        uint32
	variables []string // of its dashboard
}

// stats shows each column as one large figure.
func stats(title, about string, d data) panel {
	view := statpanel.NewPanelBuilder().GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).
		TextMode(common.BigValueTextModeValueAndName).JustifyMode(common.BigValueJustifyModeCenter).WideLayout(false).
		Orientation(common.VizOrientationVertical).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
	return panel{title: title, about: about, width: whole, height: 4, view: view, data: d}
}

func table(title, about string, width, height uint32, d data) panel {
	view := tablepanel.NewPanelBuilder().ShowHeader(true).Inspect(true).Filterable(true).MinWidth(80).
		CellHeight(common.TableCellHeightSm).Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{"sum"}))
	return panel{title: title, about: about, width: width, height: height, view: view, data: d}
}

// lines charts columns of one unit, with the first one's limit dashed.
func lines(title, about string, width uint32, d data) panel {
	view := chart(d).LineWidth(2).FillOpacity(5).ShowPoints(common.VisibilityModeAuto)
	if len(d.columns[0].steps) > 0 {
		view.ThresholdsStyle(common.NewGraphThresholdsStyleConfigBuilder().Mode(common.GraphThresholdsStyleModeDashed))
	}
	return panel{title: title, about: about, width: width, height: 8, view: view, data: d}
}

// bars charts what adds up. A line would bridge a time with no calls, and so hide it.
func bars(title, about string, width uint32, d data) panel {
	view := chart(d).DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).LineWidth(0).ShowPoints(common.VisibilityModeNever).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	return panel{title: title, about: about, width: width, height: 8, view: view, data: d}
}

func chart(d data) *timeseries.PanelBuilder {
	view := timeseries.NewPanelBuilder().Unit(d.columns[0].unit).Min(0).MaxDataPoints(120).Interval("15s").
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassicByName)).
		Thresholds(d.columns[0].thresholds()).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	if d.seriesName != "" {
		view.DisplayName(d.seriesName)
	}
	return view
}

// Build implements cog.Builder.
func (p panel) Build() (dashboard.Panel, error) {
	built, err := p.view.Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description = &p.id, &p.title, &p.about
	built.GridPos = &dashboard.GridPos{W: p.width, H: p.height}
	built.Datasource, built.Targets, built.Transformations = &p.source, p.targets, p.transformations
	if built.Type == "timeseries" {
		return built, nil
	}
	if built.FieldConfig == nil {
		built.FieldConfig = dashboard.NewFieldConfigSource()
	}
	for _, c := range p.columns {
		properties, err := c.properties(built.Type == "table", p.variables)
		if err != nil {
			return built, err
		}
		if len(properties) > 0 {
			built.FieldConfig.Overrides = append(built.FieldConfig.Overrides, dashboard.DashboardFieldConfigSourceOverrides{
				Matcher: dashboard.MatcherConfig{Id: "byName", Options: c.name}, Properties: properties,
			})
		}
	}
	return built, nil
}
