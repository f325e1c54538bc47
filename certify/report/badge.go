package report

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"strings"
	"unicode"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// Silent stands in a badge or an index for the verdict of an agent that has recorded nothing lately.
const Silent certify.Verdict = "silent"

const badgeSVG = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" role="img" aria-label="%[2]s: %[3]s">
<title>%[2]s: %[3]s</title>
<clipPath id="round"><rect width="%[1]d" height="20" rx="4"/></clipPath>
<g clip-path="url(#round)"><rect width="%[1]d" height="20" fill="%[4]s"/><rect width="%[5]d" height="20" fill="#3a4150"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="7" y="14" textLength="%[6]d" lengthAdjust="spacingAndGlyphs">%[2]s</text>
<text x="%[7]d" y="14" textLength="%[8]d" lengthAdjust="spacingAndGlyphs">%[3]s</text>
</g>
</svg>
`

// Badge writes an SVG badge. Its verdict may also be Silent, or empty for a release that could not be certified.
func Badge(w io.Writer, label string, verdict certify.Verdict) error {
	const padding = 7
	colour := map[certify.Verdict]string{
		certify.Pass: "#13794a", certify.Fail: "#c62a3a", certify.Inconclusive: "#946200", Silent: "#946200",
	}[verdict]
	label, word := badgeText(cmp.Or(label, "mcpcert")), badgeText(cmp.Or(string(verdict), "not certified"))
	left, right := textWidth(label), textWidth(word)
	_, err := fmt.Fprintf(w, badgeSVG, left+right+4*padding, html.EscapeString(label), html.EscapeString(word),
		cmp.Or(colour, "#687184"), left+2*padding, left, left+3*padding, right)
	return err
}

// badgeText is recorded text as XML can hold it.
func badgeText(text string) string {
	return strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd").Replace(termtext.Line(text, nameWidth))
}

// textWidth guesses the pixels that text takes. The badge then fits the text to the guess, whatever the font.
func textWidth(text string) (width int) {
	for _, r := range text {
		switch {
		case strings.ContainsRune(" fijlrtI.,:;'!|()-/", r):
			width += 4
		case strings.ContainsRune("mwMW@%", r) || r >= 0x2e80:
			width += 11
		case unicode.IsUpper(r):
			width += 8
		default:
			width += 7
		}
	}
	return width
}
