// Package figures writes numbers for people, alike in a terminal and on a page.
package figures

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// Number writes n with thousands separators.
func Number(n int64) string { return humanize.Comma(n) }

// Count writes n and a noun whose plural ends in s.
func Count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Percent writes a rate with at least so many decimals, and never rounds one to all or none.
func Percent(rate float64, decimals int) string {
	if rate == 0 || rate == 1 {
		return fmt.Sprintf("%.0f%%", rate*100)
	}
	if rate < 1e-8 { // the low bound of one hit in a small share of a run
		return "<0.000001%"
	}
	if rate < 1 && rate > 1-1e-8 { // and the high bound of one miss
		return ">99.999999%"
	}
	for decimals < 9 && min(rate, 1-rate)*100 < math.Pow10(-decimals)*0.99 {
		decimals++
	}
	return fmt.Sprintf("%.*f%%", decimals, rate*100)
}

// Seconds writes a time with three significant digits, in a unit that suits it.
func Seconds(seconds float64) string {
	value, unit := seconds, "s"
	switch {
	case seconds == 0:
	case seconds < 1e-3:
		value, unit = seconds*1e6, "µs"
	case seconds < 1:
		value, unit = seconds*1e3, "ms"
	}
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return fmt.Sprintf("%.3g%s", value, unit)
}
