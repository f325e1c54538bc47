package look

import (
	"encoding/xml"
	"html/template"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestFuncs(t *testing.T) {
	for text, want := range map[string]string{
		`{{percent .Rate}} {{percent .None}} {{percent 0.99999999999}}`: "12.5% – &gt;99.999999%",
		`{{seconds .Rate}} {{seconds .None}} {{duration .Took}}`:        "125ms – 1.5s",
		`{{number 1234567}} {{count 1 "run"}} {{count .Many "run"}}`:    "1,234,567 1 run 2,000 runs",
		`{{money 0.003312}} {{money 12}} {{money .None}}`:               "0.00331 12.00 –",
		`{{ago .Then}}`:      "3 hours ago",
		`{{verdict "fail"}}`: `<span class="pill fail">Fail</span>`,
		`{{verdict "<b>"}}`:  `<span class="pill off">&lt;b&gt;</span>`,
	} {
		var got strings.Builder
		err := template.Must(template.New("").Funcs(Funcs()).Parse(text)).Execute(&got, struct {
			Rate, None *float64
			Took       time.Duration
			Many       uint32
			Then       time.Time
		}{new(0.125), nil, 1500 * time.Millisecond, 2000, time.Now().Add(-200 * time.Minute)})
		if err != nil || got.String() != want {
			t.Errorf("%s gives %q (%v), want %q", text, &got, err, want)
		}
	}
}

func TestChartsAreWellFormedWhateverTheyAreGiven(t *testing.T) {
	const hostile, link = "\"><script>\u202e\x00", "javascript:alert(1)"
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []float64{0, 1, 0.5, 0.999, 1e-9, 1e12, -3, math.NaN(), math.Inf(1)}
	number := func() *float64 {
		if i := random.IntN(len(numbers) + 2); i < len(numbers) {
			return &numbers[i]
		}
		return nil
	}
	for range 300 {
		axis := Axis{Title: hostile, Max: float64(random.IntN(2))}
		series, plot := Series{Axis: axis, Threshold: number()}, Plot{X: axis, Y: axis}
		for i := range random.IntN(6) {
			series.Points = append(series.Points, Point{hostile, number(), number(), number(), hostile, link})
			plot.Dots = append(plot.Dots, Dot{hostile, numbers[i], numbers[random.IntN(9)], number(), number(), hostile, link})
		}
		charts := string(Trend(series) + Sparkline(series) + Scatter(plot) + Bar(numbers[random.IntN(9)], hostile, hostile) +
			Gauge(Reading{axis, number(), number(), number(), number(), true, hostile}))
		if err := xml.Unmarshal([]byte("<p>"+charts+"</p>"), new(struct{})); err != nil {
			t.Fatalf("%v in %s", err, charts)
		}
		for _, bad := range []string{"<script", "\u202e", "javascript:", "style=", "NaN", "Inf", "%!", `width="-`} {
			if strings.Contains(charts, bad) {
				t.Fatalf("%q in %s", bad, charts)
			}
		}
	}
}

func TestChartsDrawToScale(t *testing.T) {
	rate := Axis{Format: Percent, Max: 1}
	gauge := Gauge(Reading{Axis: rate, Value: new(0.25), Threshold: new(0.8), HigherIsBetter: true})
	trend := Trend(Series{Axis: rate, Points: []Point{
		{Value: new(0.25)}, {Value: new(1.0), Link: "/a?b&c"}, {}, {Value: new(0.5)},
	}})
	for _, want := range []string{
		`cx="25.00%"`, `class="allowed" x="80.00%" y="6" width="20.00%"`,
		`class="curve" d="M12.50,75.00L37.50,0.00"`, `cx="87.50%" cy="50.00%"`, `href="/a?b&amp;c"`,
	} {
		if !strings.Contains(string(gauge+trend), want) {
			t.Errorf("no %s in %s", want, gauge+trend)
		}
	}
}
