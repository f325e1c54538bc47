package look

import (
	"fmt"
	"html/template"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/mcpcert/mcpcert/internal/figures"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// missing stands for a figure that was not measured.
const missing = "–"

// Funcs are what every template may call.
func Funcs() template.FuncMap {
	return template.FuncMap{
		"percent":  orMissing(Percent),
		"seconds":  orMissing(Seconds),
		"money":    orMissing(Money),
		"duration": Duration,
		"number":   func(n any) (string, error) { return whole(n, Number[int64]) },
		"count": func(n any, noun string) (string, error) {
			return whole(n, func(n int64) string { return Count(n, noun) })
		},
		"ago":     Ago,
		"verdict": func(v any) template.HTML { return Verdict(fmt.Sprint(v)) },
		"clip":    func(width int, text any) string { return Clip(width, fmt.Sprint(text)) },
	}
}

// numeric reads any number, or a pointer to one. It returns an invalid value for nil.
func numeric(x any) (reflect.Value, error) {
	v := reflect.Indirect(reflect.ValueOf(x))
	if v.IsValid() && !v.CanInt() && !v.CanUint() && !v.CanFloat() {
		return v, fmt.Errorf("a %T is no number", x)
	}
	return v, nil
}

func orMissing(format func(float64) string) func(any) (string, error) {
	return func(x any) (string, error) {
		v, err := numeric(x)
		if err != nil || !v.IsValid() {
			return missing, err
		}
		return format(v.Convert(reflect.TypeFor[float64]()).Float()), nil
	}
}

func whole(x any, format func(int64) string) (string, error) {
	v, err := numeric(x)
	if err != nil || !v.IsValid() {
		return missing, err
	}
	return format(v.Convert(reflect.TypeFor[int64]()).Int()), nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Percent writes a rate, and never rounds one to all or none.
func Percent(rate float64) string {
	if !finite(rate) {
		return missing
	}
	return figures.Percent(rate, 1)
}

// Seconds writes a time in a unit that suits it.
func Seconds(seconds float64) string {
	if !finite(seconds) {
		return missing
	}
	return figures.Seconds(seconds)
}

// Duration writes d as Seconds does.
func Duration(d time.Duration) string { return Seconds(d.Seconds()) }

// Number writes n with thousands separators.
func Number[N ~int | ~int64](n N) string { return figures.Number(int64(n)) }

// Count writes n and a noun whose plural ends in s.
func Count[N ~int | ~int64](n N, noun string) string { return figures.Count(int64(n), noun) }

// Money writes a cost with at least two decimals and three significant digits. It has no sign of a currency, since
// a cost is recorded without one.
func Money(cost float64) string {
	switch {
	case !finite(cost):
		return missing
	case cost == 0:
		return "0"
	}
	return strconv.FormatFloat(cost, 'f', min(max(2-int(math.Floor(math.Log10(math.Abs(cost)))), 2), 8), 64)
}

// Ago says how long ago t was, or, for a time to come, how long it is until then.
func Ago(t time.Time) string {
	const day = 24 * time.Hour
	since := time.Since(t)
	var span string
	switch gap := since.Abs(); {
	case t.IsZero():
		return "never"
	case gap < time.Minute:
		return "just now"
	case gap < time.Hour:
		span = Count(gap/time.Minute, "minute")
	case gap < 2*day:
		span = Count(gap/time.Hour, "hour")
	case gap < 60*day:
		span = Count(gap/day, "day")
	default:
		return t.Format("2 Jan 2006")
	}
	if since < 0 {
		return "in " + span
	}
	return span + " ago"
}

// Clip returns recorded text as one line of at most width characters (any number, if width is 0). Characters that
// would reorder the text around them are written as escapes.
func Clip(width int, text string) string { return termtext.Line(text, width) }

// Verdict draws a verdict as a pill.
func Verdict(verdict string) template.HTML {
	word, known := map[string]string{
		"pass": "Pass", "fail": "Fail", "inconclusive": "Inconclusive", "off": "Off", "silent": "Silent",
		"": "Not certified",
	}[verdict]
	if !known {
		word = Clip(40, verdict)
	}
	var m markup
	m.add(`<span class="pill %s">%s</span>`, tone(verdict, "off"), word)
	return m.html()
}

// tone returns the class that colours a verdict.
func tone(verdict, otherwise string) string {
	switch verdict {
	case "pass", "fail", "inconclusive", "off", "silent", "accent":
		return verdict
	}
	return otherwise
}
