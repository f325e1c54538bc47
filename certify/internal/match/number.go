package match

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// number is sign × 0.digits × 10^exponent, with no zero at either end of digits. Equal values have equal numbers,
// and 1e999999999 costs no more than 1.
type number struct {
	sign     int
	digits   string
	exponent int64
}

func parseNumber(written json.Number) number {
	text, negative := strings.CutPrefix(string(written), "-")
	var exponent int64
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		exponent, _ = strconv.ParseInt(text[e+1:], 10, 62) // saturates, with room for the sum below
		text = text[:e]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return number{}
	}
	n := number{1, strings.TrimRight(digits, "0"), exponent + int64(len(digits)-len(fraction))}
	if negative {
		n.sign = -1
	}
	return n
}

func (n number) compare(other number) int {
	if n.sign != other.sign {
		return cmp.Compare(n.sign, other.sign)
	}
	return n.sign * cmp.Or(cmp.Compare(n.exponent, other.exponent), strings.Compare(n.digits, other.digits))
}

// whole writes out a number that could be a phone's or a card's, and returns "" for any other.
func (n number) whole() string {
	const longest = 19
	if n.sign <= 0 || n.exponent < int64(len(n.digits)) || n.exponent > longest {
		return ""
	}
	return n.digits + strings.Repeat("0", int(n.exponent)-len(n.digits))
}
