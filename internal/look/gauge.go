package look

import (
	"html/template"
	"strings"
)

// Reading is a value with its bounds, and the threshold that it is held to.
type Reading struct {
	Axis
	Value, Low, High *float64 // a Low with no High is open above
	Threshold        *float64
	HigherIsBetter   bool
	Verdict          string
}

// Gauge draws a reading on a track, of which the side that passes is tinted.
func Gauge(r Reading) template.HTML {
	if !measured(r.Value) {
		return ""
	}
	values := []*float64{r.Value, r.Low, r.High}
	if measured(r.Threshold) { // with room to see both of its sides
		room := *r.Threshold / 4
		if r.Max > *r.Threshold {
			room = min(room, r.Max-*r.Threshold)
		}
		values = append(values, new(*r.Threshold-room), new(*r.Threshold+room))
	}
	x := r.fit(values...)
	var m markup
	m.add(`<svg class="gauge %s" role="img">`, tone(r.Verdict, "accent"))
	m.title(r.describe())
	m.add(`<rect class="track" y="6" width="100%%" height="8" rx="4"/>`)
	m.gaugeMarks(r, x)
	if measured(r.Low) {
		low, high := x.across(*r.Low), 100.0
		if measured(r.High) {
			high = x.across(*r.High)
		}
		m.add(`<rect class="bounds" x="%.2f%%" y="6" width="%.2f%%" height="8" rx="4"/>`, low, max(high-low, 0))
	}
	m.add(`<circle class="dot" cx="%.2f%%" cy="10" r="5.5"/></svg>`, x.across(*r.Value))
	return m.html()
}

// gaugeMarks draws the threshold, and the figures at the ends of the track where that leaves them room.
func (m *markup) gaugeMarks(r Reading, x scale) {
	at := 50.0
	if measured(r.Threshold) {
		at = x.across(*r.Threshold)
		from, width := 0.0, at
		if r.HigherIsBetter {
			from, width = at, 100-at
		}
		m.add(`<rect class="allowed" x="%.2f%%" y="6" width="%.2f%%" height="8"/>`, from, width)
		m.add(`<line class="mark" x1="%.2[1]f%%" x2="%.2[1]f%%" y1="1" y2="19"/>`+
			`<text class="name" x="%.2[1]f%%" y="31" text-anchor="middle">%[2]s</text>`, at, r.round(*r.Threshold))
	}
	if at > 19 {
		m.add(`<text y="31">%s</text>`, r.round(x.low))
	}
	if at < 81 {
		m.add(`<text x="100%%" y="31" text-anchor="end">%s</text>`, r.round(x.high))
	}
}

func (r Reading) describe() string {
	parts := []string{strings.TrimSpace(r.Title + " " + r.write(*r.Value))}
	if measured(r.Low) && measured(r.High) {
		parts = append(parts, "between "+r.write(*r.Low)+" and "+r.write(*r.High))
	}
	if measured(r.Threshold) {
		parts = append(parts, "threshold "+r.round(*r.Threshold))
	}
	return strings.Join(parts, ", ")
}

// Bar draws a share, from 0 to 1, in the colour of a verdict or, with none, of the accent.
func Bar(share float64, verdict, title string) template.HTML {
	var m markup
	m.add(`<svg class="meter %s" role="img">`, tone(verdict, "accent"))
	m.title(title)
	m.add(`<rect class="track" width="100%%" height="100%%" rx="3"/>`)
	if share > 0 {
		m.add(`<rect class="share" width="%.2f%%" height="100%%" rx="3"/>`, min(max(share*100, 1.5), 100))
	}
	m.add(`</svg>`)
	return m.html()
}
