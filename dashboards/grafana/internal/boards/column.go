package boards

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// column is a figure or a label: how each data source gets it, and how it is shown.
type column struct {
	name   string
	sql    string // an expression; where empty, the column of that name
	promQL string // an expression with the placeholders of promExpression; where empty, the label of that name

	unit    string
	steps   []dashboard.Threshold // below the first, a value is green
	verdict bool
	link    *link
}

func above(value float64, colour string) []dashboard.Threshold {
	return []dashboard.Threshold{{Value: &value, Color: colour}}
}

func (c column) linkedTo(title string, columns ...string) column {
	c.link = &link{title: title, columns: columns}
	return c
}

func (c column) thresholds() *dashboard.ThresholdsConfigBuilder {
	base := dashboard.Threshold{Color: "green"}
	if len(c.steps) == 0 {
		base.Color = "text"
	}
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
		Steps(append([]dashboard.Threshold{base}, c.steps...))
}

// properties are the column's overrides in a table or a row of figures.
func (c column) properties(inTable bool, variables []string) (list []dashboard.DynamicConfigValue, err error) {
	set := func(id string, value any) { list = append(list, dashboard.DynamicConfigValue{Id: id, Value: value}) }
	if c.unit != "" {
		thresholds, err := c.thresholds().Build()
		if err != nil {
			return nil, err
		}
		set("unit", c.unit)
		set("thresholds", thresholds)
		set("mappings", noValue())
	}
	if c.unit == units.PercentUnit {
		set("decimals", 2)
	}
	if c.verdict {
		set("mappings", verdictColours())
	}
	if inTable && (c.verdict || len(c.steps) > 0) {
		set("custom.cellOptions", common.NewTableColorTextCellOptions())
	}
	if c.link != nil {
		set("links", []dashboard.DashboardLink{c.link.build(variables)})
	}
	return list, nil
}

// noValue keeps what was not measured from showing green.
func noValue() []dashboard.ValueMapping {
	mapping := dashboard.NewSpecialValueMap()
	mapping.Options.Match = dashboard.SpecialValueMatchNullAndNan
	mapping.Options.Result = dashboard.ValueMappingResult{Text: new("–"), Color: new("text")}
	return []dashboard.ValueMapping{{SpecialValueMap: mapping}}
}

func verdictColours() []dashboard.ValueMapping {
	mapping := dashboard.NewValueMap()
	mapping.Options = map[string]dashboard.ValueMappingResult{
		"pass": {Color: new("green")}, "fail": {Color: new("red")}, "inconclusive": {Color: new("orange")},
		"none": {Color: new("text")},
	}
	return []dashboard.ValueMapping{{ValueMap: mapping}}
}
