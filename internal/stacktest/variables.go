package stacktest

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// View is what a person has chosen at the top of a dashboard.
type View struct {
	From, To time.Time
	Picks    map[string][]string // by variable; the others are as the dashboard has them
}

// Interval is the step of a ClickHouse series: so long that any time range is one point.
const Interval = (1<<31 - 1) * time.Second

var reference = regexp.MustCompile(`\$\{(\w+)(?::(\w+))?\}|\$(__\w+)(?:\((\w+)\))?|\$\w+`)

// expand fills in variables as Grafana's scenes library formats them, and macros as the ClickHouse plugin (4.20) and
// the Prometheus data source do. It knows only the formats that are safe for recorded text.
func (v View) expand(query string, variables []Variable) (string, error) {
	var err error
	expanded := reference.ReplaceAllStringFunc(query, func(text string) string {
		parts := reference.FindStringSubmatch(text)
		value, ok := v.macro(parts[3], parts[4])
		if i := slices.IndexFunc(variables, func(variable Variable) bool { return variable.Name == parts[1] }); i >= 0 {
			value, ok = v.format(variables[i], parts[2])
		}
		if !ok {
			err = fmt.Errorf("%s is no known macro, or no variable in a safe format", text)
		}
		return value
	})
	return expanded, err
}

func (v View) macro(name, column string) (string, bool) {
	instant := func(t time.Time) string { return fmt.Sprintf("fromUnixTimestamp64Milli(%d)", t.UnixMilli()) }
	window, step := fmt.Sprint(v.To.Sub(v.From).Milliseconds(), "ms"), fmt.Sprint(int64(Interval/time.Second))
	value, ok := map[string]string{
		"__fromTime_ms": instant(v.From), "__toTime_ms": instant(v.To), "__interval_s": step,
		"__timeFilter_ms": column + " >= " + instant(v.From) + " AND " + column + " <= " + instant(v.To),
		"__timeInterval":  "toStartOfInterval(toDateTime(" + column + "), INTERVAL " + step + " second)",
		"__range":         window, "__rate_interval": window,
	}[name]
	return value, ok
}

func (v View) format(variable Variable, format string) (string, bool) {
	values, picked := v.Picks[variable.Name]
	if !picked {
		values = slices.Clone(variable.Current.Value)
	}
	all := slices.Equal(values, []string{"$__all"})
	switch format {
	case "percentencode":
		text := strings.Join(values, ",")
		if all {
			text = variable.AllValue
		} else if variable.Multi {
			text = "{" + text + "}"
		}
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), true
	case "regex":
		if all {
			return variable.AllValue, true
		}
		var escaped []string
		for _, value := range values {
			escaped = append(escaped, strings.ReplaceAll(regexp.QuoteMeta(value), "/", `\/`))
		}
		return "(" + strings.Join(escaped, "|") + ")", true
	}
	return "", false
}
