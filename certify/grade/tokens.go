package grade

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// TokenDoubt says that a token of anonymous capture kept a value from being compared. The zero value is no doubt.
type TokenDoubt struct {
	Why string
	// MissingKey is the id of the key that would settle it, if one would.
	MissingKey string
}

// Or returns the doubt that matters more.
func (d TokenDoubt) Or(other TokenDoubt) TokenDoubt {
	if d.MissingKey == "" && other.MissingKey != "" {
		return other
	}
	return cmp.Or(d, other)
}

// doubtOver explains a comparison with recorded text that is not known, if its tokens are the likely cause.
func (e *evidence) doubtOver(recorded string, cut bool, what string) TokenDoubt {
	switch id := e.keys.Missing(recorded); {
	case cut || !redact.HasToken(recorded):
	case id != "":
		return TokenDoubt{MissingKey: id, Why: fmt.Sprintf("personal values are tokens of the key %s, which is missing; "+
			"set MCPCERT_ANONYMOUS_KEY to the key that they were recorded with", id)}
	case !strings.Contains(recorded, telemetry.Redacted):
		return TokenDoubt{Why: "a personal value is a token, so " + what}
	}
	return TokenDoubt{}
}

// tokenDoubt finds the first comparison that a token left open.
func (e *evidence) tokenDoubt() (doubt TokenDoubt) {
	for i := range e.calls {
		doubt = doubt.Or(e.calls[i].tokens)
	}
	return doubt.Or(e.answerTokens)
}

// maskFaults keeps the suite's personal values out of the faults, which a certificate stores. A run that shows such
// values itself was recorded in the clear, and its faults stay so.
func maskFaults(faults []Fault, keys redact.Keys) {
	for i := range faults {
		f := &faults[i]
		if (len(keys) > 0 || redact.HasToken(f.Actual)) && keys.Mask(f.Actual) == f.Actual {
			f.Message, f.Expected = keys.Mask(f.Message), keys.Mask(f.Expected)
		}
	}
}
