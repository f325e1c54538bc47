package rules

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestADecimalIsReadAsItsExactValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		digits := fmt.Sprintf("%019d", random.Int64N(1<<random.IntN(63)))[random.IntN(18):]
		point := 1 + random.IntN(len(digits)-1)
		written := "-"[:random.IntN(2)] + digits[:point] + "." + digits[point:]
		exact, _ := new(big.Rat).SetString(written)
		if got, want := parseNumber(written), numberOf(exact); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %#v, want %#v", written, got, want)
		}
	}
}
