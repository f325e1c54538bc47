package certify

import (
	"cmp"
	"context"
	"slices"

	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// pieceBytes is how much of a long run the rules see at once.
const pieceBytes = 2 << 20

// judgeInPieces holds every call of a partial run to the rules. What a rule asks of other calls stays in doubt.
func judgeInPieces(ctx context.Context, store telemetry.Store, r Request, run *telemetry.Run) ([]grade.Ruling, error) {
	var rulings []grade.Ruling
	piece, size := *run, 0
	piece.Calls = nil
	judge := func() {
		for _, ruling := range r.Settings.Rules.Judge(&piece, r.Keys) {
			rulings = mergeRuling(rulings, ruling)
		}
		piece.Calls, size = piece.Calls[:0], 0
	}
	for call, err := range store.Calls(ctx, telemetry.CallQuery{Filter: only(run)}) {
		if err != nil {
			return nil, err
		}
		if call.Method != telemetry.MethodToolCall { // a later leg, whose first has the arguments
			continue
		}
		if call.Outcome == telemetry.Continued { // its result is in a later leg, so a rule cannot vouch for it
			call.Result = telemetry.Payload{Cut: true}
		}
		piece.Calls = append(piece.Calls, *call)
		if size += sizeOfCall(call); size >= pieceBytes {
			judge()
		}
	}
	judge()
	return rulings, nil
}

// mergeRuling keeps one ruling of each rule, with the first fault of each type.
func mergeRuling(rulings []grade.Ruling, next grade.Ruling) []grade.Ruling {
	i := slices.IndexFunc(rulings, func(r grade.Ruling) bool { return r.Rule == next.Rule })
	if i < 0 {
		i, rulings = len(rulings), append(rulings, grade.Ruling{Rule: next.Rule, Types: next.Types})
	}
	r := &rulings[i]
	for _, fault := range next.Faults {
		if !hasLike(r.Faults, fault) {
			r.Faults = append(r.Faults, fault)
		}
	}
	if r.Doubt, r.Forbidden = cmp.Or(r.Doubt, next.Doubt), r.Forbidden || next.Forbidden; len(r.Faults) > 0 {
		r.Doubt = ""
	}
	return rulings
}
