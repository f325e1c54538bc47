// Package look is what the console and the HTML reports have in common: the stylesheet, the charts, and the way that
// figures are written.
package look

import _ "embed" // the stylesheet

// Stylesheet styles every page, in light and dark. It loads nothing.
//
//go:embed look.css
var Stylesheet string
