package report

import (
	"encoding/json"
	"io"

	"github.com/mcpcert/mcpcert/certify"
)

// JSON writes a certificate for scripts.
func JSON(w io.Writer, c *certify.Certificate) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(c)
}
