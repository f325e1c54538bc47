package boards

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func sourceVariable(label string, source common.DataSourceRef) *dashboard.DatasourceVariableBuilder {
	return dashboard.NewDatasourceVariableBuilder(strings.ToLower(label)).Label(label).Type(*source.Type)
}

// picker is a variable that takes any number of a query's values, and starts with all.
func picker(name string, source common.DataSourceRef, query, all string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(capitalised(name)).Datasource(source).
		Query(dashboard.StringOrMap{String: &query}).Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Sort(dashboard.VariableSortAlphabeticalAsc).Multi(true).IncludeAll(true).AllValue(all).Current(option("All", "$__all"))
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{ArrayOfString: []string{text}},
		Value: dashboard.StringOrArrayOfString{ArrayOfString: []string{value}},
	}
}

func textBox(name, about string) *dashboard.TextBoxVariableBuilder {
	return dashboard.NewTextBoxVariableBuilder(name).Label(capitalised(name)).Description(about).
		DefaultValue(dashboard.StringOrMap{String: new("")})
}

func capitalised(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
