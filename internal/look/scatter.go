package look

import (
	"fmt"
	"html/template"
	"math"
	"slices"
)

// Plot is things compared by two figures.
type Plot struct {
	X, Y Axis
	Dots []Dot
}

// Dot is one thing in a plot.
type Dot struct {
	Label     string
	X, Y      float64
	Low, High *float64 // the bounds of Y
	Verdict   string   // colours it
	Link      string
}

// Scatter draws a plot. A label that has no room is left to its dot's tooltip.
func Scatter(p Plot) template.HTML {
	var m markup
	dots := slices.DeleteFunc(slices.Clone(p.Dots), func(d Dot) bool { return !finite(d.X) || !finite(d.Y) })
	if len(dots) == 0 {
		m.add(`<p class="chart blank">Nothing was measured.</p>`)
		return m.html()
	}
	var xs, ys []*float64
	for _, d := range dots {
		xs, ys = append(xs, new(d.X*0.95), new(d.X*1.05)), append(ys, new(d.Y*0.95), new(d.Y*1.05), d.Low, d.High)
	}
	x, y := p.X.fit(xs...), p.Y.fit(ys...)
	m.add(`<div class="chart plot"><svg role="group" aria-label="%s">`, Clip(200, p.Y.Title+" against "+p.X.Title))
	m.grid(y, p.Y)
	for _, tick := range x.ticks() {
		m.add(`<line class="rule" y2="100%%" x1="%.2[1]f%%" x2="%.2[1]f%%"/>`+
			`<text x="%.2[1]f%%" y="100%%" dy="18" text-anchor="middle">%[2]s</text>`, x.across(tick), p.X.round(tick))
	}
	m.add(`<text class="axis" x="-44" y="-16">%s</text>`, Clip(44, p.Y.Title))
	m.add(`<text class="axis" x="50%%" y="100%%" dy="38" text-anchor="middle">%s</text>`, Clip(44, p.X.Title))
	var taken labelPlaces
	for _, d := range dots {
		m.linked(d.Link, func() {
			m.add(`<g class="point %s">`, tone(d.Verdict, "accent"))
			m.title(fmt.Sprintf("%s: %s %s, %s %s", Clip(80, d.Label), p.Y.Title, p.Y.write(d.Y), p.X.Title, p.X.write(d.X)))
			if measured(d.Low) && measured(d.High) {
				m.whisker(x.across(d.X), y.down(*d.Low), y.down(*d.High))
			}
			m.add(`<circle class="dot" cx="%.2f%%" cy="%.2f%%" r="6"/>`, x.across(d.X), y.down(d.Y))
			m.dotLabel(Clip(22, d.Label), x.across(d.X), y.down(d.Y), &taken)
			m.add(`</g>`)
		})
	}
	m.add(`</svg></div>`)
	return m.html()
}

// labelPlace is the room that a label takes on a phone, in percentages of the plot.
type labelPlace struct{ left, right, y float64 }

type labelPlaces []labelPlace

const letterWidth, lineHeight = 2.2, 6.0

func (m *markup) dotLabel(label string, x, y float64, taken *labelPlaces) {
	width := float64(len([]rune(label)))*letterWidth + 4
	place, dx, anchor := labelPlace{left: x, right: x + width}, 10, "start"
	if place.right > 104 {
		place, dx, anchor = labelPlace{left: x - width, right: x}, -10, "end"
	}
	for _, shift := range []float64{0, -lineHeight, lineHeight} {
		place.y = y + shift
		if !slices.ContainsFunc(*taken, place.overlaps) {
			*taken = append(*taken, place)
			m.add(`<text class="name" x="%.2f%%" y="%.2f%%" dx="%d" dy="4" text-anchor="%s">%s</text>`,
				x, place.y, dx, anchor, label)
			return
		}
	}
}

func (a labelPlace) overlaps(b labelPlace) bool {
	return a.left < b.right && b.left < a.right && math.Abs(a.y-b.y) < lineHeight-0.01
}
