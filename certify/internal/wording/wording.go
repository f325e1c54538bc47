// Package wording writes numbers and lists as a certificate says them.
package wording

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mcpcert/mcpcert/internal/figures"
)

// Number writes n with thousands separators.
func Number(n int64) string { return figures.Number(n) }

// Count writes n and a noun whose plural ends in s.
func Count(n int64, noun string) string { return figures.Count(n, noun) }

// Percent writes a rate with at least so many decimals, and never rounds one to all or none.
func Percent(rate float64, decimals int) string { return figures.Percent(rate, decimals) }

// Exact writes a number that the user gave, such as a threshold, as short as it can be.
func Exact(x float64) string { return strconv.FormatFloat(x, 'g', 12, 64) }

// Seconds writes a time with three significant digits, in a unit that suits it.
func Seconds(seconds float64) string { return figures.Seconds(seconds) }

// List writes the first few items, and how many more there are.
func List(items []string, few int) string {
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(items[:few], ", "), Number(int64(len(items)-few)))
}

// Clip shortens recorded text to what a message can quote.
func Clip(text string) string {
	if clipped := fmt.Sprintf("%.500s", text); len(clipped) < len(text) {
		return clipped + "…"
	}
	return text
}
