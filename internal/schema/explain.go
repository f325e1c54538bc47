package schema

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/mcpcert/mcpcert/telemetry"
)

// explain lists the first few ways in which a value misses, in an order that does not change.
func explain(mismatch *jsonschema.ValidationError) Finding {
	const shown = 3
	printer := message.NewPrinter(language.English)
	var reasons []string
	for queue := []*jsonschema.ValidationError{mismatch}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if _, loops := next.ErrorKind.(*kind.RefCycle); loops {
			return Finding{} // the schema's fault
		}
		if len(next.Causes) > 0 {
			queue = append(queue, next.Causes...)
			continue
		}
		reason := describe(next.ErrorKind, printer)
		if len(next.InstanceLocation) > 0 {
			reason = "/" + strings.Join(next.InstanceLocation, "/") + " " + reason
		}
		reasons = append(reasons, reason)
	}
	slices.Sort(reasons)
	if reasons = slices.Compact(reasons); len(reasons) > shown {
		reasons = append(reasons[:shown], fmt.Sprintf("and %d more", len(reasons)-shown))
	}
	return Finding{Fits: telemetry.No, Mismatch: strings.Join(reasons, "; ")}
}

// describe has words of its own where the library's would repeat the value, which may be a secret.
func describe(problem jsonschema.ErrorKind, printer *message.Printer) string {
	switch problem := problem.(type) {
	case *kind.Type:
		return "must be " + strings.Join(problem.Want, " or ") + ", not " + problem.Got
	case *kind.Pattern:
		return "must match " + problem.Want
	case *kind.Format:
		return "must be a valid " + problem.Want
	case *kind.Minimum:
		return "must be at least " + decimal(problem.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(problem.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(problem.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(problem.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(problem.Want)
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.AdditionalProperties:
		slices.Sort(problem.Properties)
	}
	return strings.TrimPrefix(problem.LocalizedString(printer), "value ")
}

func decimal(number *big.Rat) string {
	if number.IsInt() {
		return number.RatString()
	}
	nearest, _ := number.Float64()
	return strconv.FormatFloat(nearest, 'g', -1, 64)
}
