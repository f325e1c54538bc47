package transcript

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
)

// label keeps a number's own digits, so that a long id is not rounded.
func (v value) label() (string, error) {
	if v.isList() || v.isObject() || v.isBool() {
		return "", v.isNot("a string or a number")
	}
	return v.text(), nil
}

func (v value) prose() (*telemetry.Text, error) {
	if v.isList() || v.isObject() {
		return nil, v.isNot("a string")
	}
	return &telemetry.Text{Text: v.text()}, nil
}

func (v value) boolean() (*bool, error) {
	b, err := strconv.ParseBool(v.text())
	if err != nil {
		return nil, v.isNot("true or false")
	}
	return &b, nil
}

func (v value) verdict() (telemetry.Fact, error) {
	switch strings.ToLower(v.text()) {
	case "pass", "passed", "true":
		return telemetry.Yes, nil
	case "fail", "failed", "false":
		return telemetry.No, nil
	}
	return telemetry.NotKnown, v.isNot(`"pass" or "fail"`)
}

// amount reads a number from 0 up to limit, in quotes or not.
func (v value) amount(limit float64) (float64, bool) {
	n, err := strconv.ParseFloat(v.text(), 64)
	return n, err == nil && n >= 0 && n <= limit
}

func (v value) cost() (*float64, error) {
	cost, ok := v.amount(math.MaxFloat64)
	if !ok {
		return nil, v.isNot("a number, 0 or more")
	}
	return &cost, nil
}

func (v value) tags() (map[string]string, error) {
	var given map[string]value
	if json.Unmarshal(v, &given) != nil {
		return nil, v.isNot(`an object such as {"intent": "refund"}`)
	}
	tags := make(map[string]string, len(given))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		tag := given[name]
		if tag.isList() || tag.isObject() {
			return nil, fmt.Errorf("has %q, which %w", name, tag.isNot("a string, a number, true or false"))
		}
		if !tag.absent() {
			tags[name] = tag.text()
		}
	}
	return tags, nil
}

// lastSecond is the start of the year 2200. Times are stored in 64 bits of nanoseconds, and a Unix time in
// milliseconds must not pass for one in seconds.
const lastSecond = 7_258_118_400

func (v value) moment() (*time.Time, error) {
	if seconds, ok := v.amount(lastSecond); ok {
		return new(time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()), nil
	}
	moment, err := time.Parse(time.RFC3339, strings.Replace(v.text(), " ", "T", 1))
	if err != nil || moment.Unix() < 0 || moment.Unix() > lastSecond {
		return nil, v.isNot(`RFC 3339 with its zone ("2026-01-31T09:00:00Z") or Unix seconds, from 1970 to 2199`)
	}
	return new(moment.UTC()), nil
}

const longestRun = 10 * 365 * 24 * time.Hour

func (v value) duration() (*time.Duration, error) {
	if seconds, ok := v.amount(longestRun.Seconds()); ok {
		return new(time.Duration(math.Round(seconds * 1e9))), nil
	}
	duration, err := time.ParseDuration(strings.ReplaceAll(v.text(), " ", ""))
	if err != nil || duration < 0 || duration > longestRun {
		return nil, v.isNot(`seconds, or a time such as "1.5s", from 0 to ten years`)
	}
	return &duration, nil
}
