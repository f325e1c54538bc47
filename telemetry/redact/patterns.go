package redact

import (
	"regexp"
	"slices"

	"github.com/mcpcert/mcpcert/internal/jsonstring"
	"github.com/mcpcert/mcpcert/telemetry"
)

// patterns are the user's. They see each string and number of JSON alone, so that ^ and $ mean its ends.
type patterns []*regexp.Regexp

func (r *Rules) patterns() patterns {
	if r == nil {
		return nil
	}
	return r.Patterns
}

func (ps patterns) inJSON(text string, nesting int, quote string) (edits []edit) {
	for at := 0; at < len(text) && len(ps) > 0; at++ {
		if text[at] == '"' {
			start := at + 1
			at = closingQuote(text, at)
			edits = append(edits, reescape(ps.inText(jsonstring.Unescape(text[start:at]), nesting), text[start:at], start)...)
		} else if end := numberEnd(text, at); end > at {
			if slices.ContainsFunc(ps, func(p *regexp.Regexp) bool { return p.FindString(text[at:end]) != "" }) {
				edits = append(edits, edit{at, end, quote + telemetry.Redacted + quote})
			}
			at = end - 1
		}
	}
	return edits
}

func (ps patterns) inText(text string, nesting int) (edits []edit) {
	if len(ps) == 0 {
		return nil
	}
	switch form := formOf(text); {
	case nesting == maxNesting:
	case form == wholeJSON:
		return ps.inJSON(text, nesting+1, `"`)
	case form == startOfJSON:
		edits = ps.inJSON(text, nesting+1, "")
	default:
		if plain := jsonstring.Unescape(text); len(plain) < len(text) {
			edits = reescape(ps.inText(plain, nesting+1), text, 0)
		}
	}
	for _, pattern := range ps {
		group := 2 * max(pattern.SubexpIndex("secret"), 0)
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if match[group] < match[group+1] {
				edits = append(edits, hide(match[group], match[group+1]))
			}
		}
	}
	return edits
}
