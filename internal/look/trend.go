package look

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"
)

// Series is one figure over time, or over releases.
type Series struct {
	Axis
	Points    []Point // oldest first
	Threshold *float64
}

// Point is one value of a series. A nil Value leaves a gap.
type Point struct {
	Label            string
	Value, Low, High *float64
	Verdict          string // colours its dot
	Link             string
}

// mostDots is how many points can be told apart on a phone. Beyond it, a dot shows only when it is pointed at, or
// says something that the line does not.
const mostDots = 32

// Trend draws a series as a line, with its bounds as a band and its threshold dashed.
func Trend(s Series) template.HTML {
	var m markup
	if !s.measured() {
		m.add(`<p class="chart blank">Nothing was measured.</p>`)
		return m.html()
	}
	values := []*float64{s.Threshold}
	for _, p := range s.Points {
		values = append(values, p.Value, p.Low, p.High)
	}
	y := s.fit(values...)
	m.add(`<div class="chart"><svg role="group" aria-label="%s">`, Clip(100, cmp.Or(s.Title, "Trend")))
	m.grid(y, s.Axis)
	m.curves(s, y)
	if measured(s.Threshold) {
		m.add(`<line class="limit" x2="100%%" y1="%.2[1]f%%" y2="%.2[1]f%%">`, y.down(*s.Threshold))
		m.title("Threshold " + s.round(*s.Threshold))
		m.add(`</line>`)
	}
	for i := range s.Points {
		m.point(s, i, y)
	}
	m.pointLabels(s)
	m.add(`</svg></div>`)
	return m.html()
}

// Sparkline draws the shape of a series, small enough for a row of a table.
func Sparkline(s Series) template.HTML {
	if !s.measured() {
		return ""
	}
	var values []*float64
	var last int
	s.Points = slices.Clone(s.Points)
	for i, p := range s.Points {
		s.Points[i].Low, s.Points[i].High, values = nil, nil, append(values, p.Value)
		if measured(p.Value) {
			last = i
		}
	}
	y := s.fit(values...)
	var m markup
	m.add(`<svg class="spark" role="img">`)
	m.title(strings.TrimSpace(s.Title + " " + s.describe(s.Points[last])))
	m.curves(s, y)
	for i, p := range s.Points {
		if i == last || s.alone(i) {
			m.add(`<circle class="dot %s" cx="%.2f%%" cy="%.2f%%" r="2.5"/>`,
				tone(p.Verdict, "accent"), s.across(i), y.down(*p.Value))
		}
	}
	m.add(`</svg>`)
	return m.html()
}

func (s Series) measured() bool {
	return slices.ContainsFunc(s.Points, func(p Point) bool { return measured(p.Value) })
}

func (s Series) has(i int) bool { return i >= 0 && i < len(s.Points) && measured(s.Points[i].Value) }

// alone reports whether no line reaches a point.
func (s Series) alone(i int) bool { return s.has(i) && !s.has(i-1) && !s.has(i+1) }

// across puts each point in the middle of a column of its own.
func (s Series) across(i int) float64 { return (float64(i) + 0.5) * 100 / float64(len(s.Points)) }

func (s Series) describe(p Point) string {
	text := s.write(*p.Value)
	if p.Label != "" {
		text = Clip(80, p.Label) + ": " + text
	}
	if measured(p.Low) && measured(p.High) {
		text += fmt.Sprintf(" (%s to %s)", s.write(*p.Low), s.write(*p.High))
	}
	if p.Verdict != "" && p.Verdict != "off" {
		text += ", " + p.Verdict
	}
	return text
}

// curves draws the band and the line, which break where a value is missing.
func (m *markup) curves(s Series, y scale) {
	var band, line strings.Builder
	bound := func(i int, x *float64) string {
		if !measured(x) {
			x = s.Points[i].Value
		}
		return fmt.Sprintf("%.2f,%.2f", s.across(i), y.down(*x))
	}
	for i, p := range s.Points {
		if !s.has(i) || !s.has(i-1) {
			continue
		}
		before := s.Points[i-1]
		fmt.Fprintf(&line, "M%sL%s", bound(i-1, nil), bound(i, nil))
		if p.Low != nil || before.Low != nil {
			fmt.Fprintf(&band, "M%s %s %s %sZ",
				bound(i-1, before.High), bound(i, p.High), bound(i, p.Low), bound(i-1, before.Low))
		}
	}
	m.add(`<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="band" d="%s"/>`+
		`<path class="curve" d="%s"/></svg>`, band.String(), line.String())
}

func (m *markup) point(s Series, i int, y scale) {
	if !s.has(i) {
		return
	}
	p, width := s.Points[i], 100/float64(len(s.Points))
	class := "point " + tone(p.Verdict, "accent")
	if len(s.Points) > mostDots && !s.alone(i) && p.Verdict != "fail" {
		class += " quiet"
	}
	m.linked(p.Link, func() {
		m.add(`<g class="%s">`, class)
		m.title(s.describe(p))
		m.add(`<rect class="column" x="%.2f%%" width="%.2f%%" height="100%%"/>`, s.across(i)-width/2, width)
		if s.alone(i) && measured(p.Low) && measured(p.High) {
			m.whisker(s.across(i), y.down(*p.Low), y.down(*p.High))
		}
		m.add(`<circle class="dot" cx="%.2f%%" cy="%.2f%%" r="4.5"/></g>`, s.across(i), y.down(*p.Value))
	})
}

func (m *markup) whisker(x, low, high float64) {
	m.add(`<line class="whisker" x1="%.2[1]f%%" x2="%.2[1]f%%" y1="%.2[2]f%%" y2="%.2[3]f%%"/>`, x, low, high)
}

// pointLabels names as many points as a phone has room for, counting back from the newest.
func (m *markup) pointLabels(s Series) {
	const room, longest = 40, 18 // characters
	width := 1
	for _, p := range s.Points {
		width = max(width, len([]rune(Clip(longest, p.Label)))+2)
	}
	every := (len(s.Points)*width + room - 1) / room
	for i := len(s.Points) - 1; i >= 0; i -= every {
		x, anchor := s.across(i), "middle"
		if overhang := float64(width-2)*50/room - (100 - x); overhang > 5 {
			x, anchor = 100, "end"
		}
		m.add(`<text x="%.2f%%" y="100%%" dy="18" text-anchor="%s">%s</text>`, x, anchor, Clip(longest, s.Points[i].Label))
	}
}
