package look

import (
	"math"
	"strconv"
	"strings"
)

// Axis says how the numbers of a chart are written, and how far they can go.
type Axis struct {
	Title  string
	Format func(float64) string // such as Percent or Seconds; nil for plain numbers
	Max    float64              // what no value can pass, such as 1 for a rate; 0 for no limit
}

func (a Axis) write(x float64) string {
	if a.Format == nil {
		return strconv.FormatFloat(math.Round(x*1000)/1000, 'f', -1, 64)
	}
	return a.Format(x)
}

// round writes a number that is likely to be round, such as a tick or a threshold.
func (a Axis) round(x float64) string { return strings.Replace(a.write(x), ".0%", "%", 1) }

// scale lays numbers out from one round figure to another. Charts place things by percentages, and not in a
// viewBox, so that they fill any width while their text keeps its size.
type scale struct{ low, high, step float64 }

func measured(x *float64) bool { return x != nil && finite(*x) }

// fit returns a scale that holds the values. It starts at zero, unless that would crowd them into its far end.
func (a Axis) fit(values ...*float64) scale {
	low, high := math.Inf(1), 0.0
	for _, x := range values {
		if measured(x) {
			low, high = min(low, *x), max(high, *x)
		}
	}
	if high < 1e-12 {
		high = 1
	}
	if low = max(low-(high-low)/10, 0); low < high/2 || low >= high {
		low = 0
	}
	step := roundStep((high - low) / 4)
	s := scale{math.Floor(low/step) * step, math.Ceil(high/step-1e-9) * step, step}
	if a.Max > s.low {
		s.high = min(s.high, a.Max)
	}
	return s
}

func roundStep(least float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, factor := range []float64{1, 2, 2.5, 5} {
		if factor*power >= least*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

// across returns where x lies, from 0 to 100.
func (s scale) across(x float64) float64 {
	share := (x - s.low) / (s.high - s.low)
	if math.IsNaN(share) {
		return 0
	}
	return min(max(share, 0), 1) * 100
}

// down is across for an upright axis.
func (s scale) down(y float64) float64 { return 100 - s.across(y) }

func (s scale) ticks() (ticks []float64) {
	for i := range 8 {
		// Rounding drops the error of the sum, which would show in a label.
		x, _ := strconv.ParseFloat(strconv.FormatFloat(s.low+float64(i)*s.step, 'g', 12, 64), 64)
		if x <= s.high+s.step/1000 {
			ticks = append(ticks, x)
		}
	}
	return ticks
}

// grid draws the level lines of a chart, with their figures.
func (m *markup) grid(s scale, axis Axis) {
	for _, tick := range s.ticks() {
		m.add(`<line class="rule" x2="100%%" y1="%.2[1]f%%" y2="%.2[1]f%%"/>`+
			`<text x="-8" y="%.2[1]f%%" dy="4" text-anchor="end">%[2]s</text>`, s.down(tick), axis.round(tick))
	}
}
