package match

import "github.com/mcpcert/mcpcert/telemetry"

// And is No if either is, else NotKnown if either is.
func And(a, b telemetry.Fact) telemetry.Fact {
	if a == telemetry.Yes || b == telemetry.No {
		return b
	}
	return a
}

// Or is Yes if either is, else NotKnown if either is.
func Or(a, b telemetry.Fact) telemetry.Fact {
	if a == telemetry.No || b == telemetry.Yes {
		return b
	}
	return a
}
