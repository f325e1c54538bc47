package stacktest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Prometheus is the address of a running server.
type Prometheus string

// StartPrometheus returns at once. The server takes some seconds to find its targets.
func StartPrometheus(t testing.TB, config string) Prometheus {
	t.Helper()
	address := FreeAddress(t)
	Start(t, Command(t, nil, Tool(t, "prometheus"),
		"--config.file", config, "--web.listen-address", address, "--storage.tsdb.path", t.TempDir()))
	return Prometheus(address)
}

func (p Prometheus) ask(route string, form url.Values, data any) error {
	response, err := http.Get("http://" + string(p) + "/api/v1/" + route + "?" + form.Encode())
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := struct {
		Error string
		Data  any
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		return fmt.Errorf("%s %s: %s", response.Status, answer.Error, form)
	}
	return nil
}

// Instant returns the value of each series at a time, in a column, beside the series' labels with capitals.
func (p Prometheus) Instant(expression, column string, at time.Time) (rows []Row, err error) {
	var data struct {
		Result []struct {
			Metric map[string]string
			Value  [2]any
		}
	}
	err = p.ask("query", url.Values{"query": {expression}, "time": {at.Format(time.RFC3339Nano)}}, &data)
	for _, series := range data.Result {
		row := Row{}
		for label, value := range series.Metric {
			row[strings.ToUpper(label[:1])+label[1:]] = value
		}
		if row[column] = nil; series.Value[1] != "NaN" {
			row[column], _ = strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64)
		}
		rows = append(rows, row)
	}
	return rows, err
}

// AwaitScrape waits for the next scrape of a proxy, and returns its time.
func (p Prometheus) AwaitScrape(t testing.TB, instance string) (scraped time.Time) {
	t.Helper()
	after := time.Now()
	Await(t, "a scrape of "+instance, func() bool {
		rows, _ := p.Instant(fmt.Sprintf("timestamp(mcpcert_build_info{instance=%q})", instance), "at", time.Now())
		for _, row := range rows {
			scraped = time.UnixMilli(int64(row["at"].(float64)*1000 + 0.5))
		}
		return scraped.After(after)
	})
	return scraped
}
