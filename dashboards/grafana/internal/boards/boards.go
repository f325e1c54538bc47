// Package boards builds mcpcert's Grafana dashboards. Only a test imports it, to keep the committed JSON current.
package boards

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const tag = "mcpcert"

// board is a dashboard that reads one data source.
type board struct {
	name         string // of its file, and the end of its uid
	title, about string
	since        string
	refresh      string
	variables    []cog.Builder[dashboard.VariableModel]
	sections     []section
}

type section struct {
	title  string
	panels []panel
}

// Dashboard is in the classic schema, which the SDK deprecates. Its successor needs a newer Grafana than the plugin does.
type Dashboard = dashboard.Dashboard //nolint:staticcheck // as above

// All returns every dashboard, by the name of its file without the extension.
func All() (map[string]Dashboard, error) {
	all := map[string]Dashboard{}
	for _, b := range []board{
		livePrometheus(), liveClickHouse(), releases(), runs(), recorderPrometheus(), recorderClickHouse(),
	} {
		built, err := b.build()
		if err != nil {
			return nil, fmt.Errorf("dashboard %s: %w", b.name, err)
		}
		all[b.name] = built
	}
	return all, nil
}

func (b board) build() (Dashboard, error) {
	builder := dashboard.NewDashboardBuilder("mcpcert / " + b.title) //nolint:staticcheck // see Dashboard
	builder.Uid(tag+"-"+b.name).Description(b.about).
		Tags([]string{tag}).Time("now-"+b.since, "now").Refresh(b.refresh).Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Variables(b.variables).
		Link(dashboard.NewDashboardLinkBuilder(tag).Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{tag}).KeepTime(true).IncludeVars(true))
	var names []string
	for _, variable := range b.variables {
		model, err := variable.Build()
		if err != nil {
			return Dashboard{}, err
		}
		names = append(names, model.Name)
	}
	id := uint32(0)
	for _, s := range b.sections {
		if id++; s.title != "" {
			builder.WithRow(dashboard.NewRowBuilder(s.title).Id(id))
		}
		for _, p := range s.panels {
			id++
			p.id, p.variables = id, names
			builder.WithPanel(p)
		}
	}
	return builder.Build()
}

// link leads from a table's cell to the Runs dashboard.
type link struct {
	title string
	// Each of these columns sets the variable that its last word names. The others are passed on.
	columns []string
}

func (l link) build(variables []string) dashboard.DashboardLink {
	parts := []string{"${__url_time_range}"}
	set := map[string]bool{"prometheus": true, "run": true, "trace": true} // these are never passed on
	for _, name := range l.columns {
		variable := strings.ToLower(name[strings.LastIndex(name, " ")+1:])
		set[variable] = true
		parts = append(parts, fmt.Sprintf("var-%s=${__data.fields[%q]:percentencode}", variable, name))
	}
	for _, name := range variables {
		if !set[name] {
			parts = append(parts, "${"+name+":queryparam}")
		}
	}
	return dashboard.DashboardLink{
		Title: l.title, Type: dashboard.DashboardLinkTypeLink, Tags: []string{},
		Url: new("/d/" + tag + "-runs?" + strings.Join(parts, "&")),
	}
}
