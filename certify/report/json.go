package report

import (
	"io"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// JSON writes a certificate for scripts.
func JSON(w io.Writer, c *certify.Certificate) error {
	encoder := termtext.JSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(c)
}
