package rules

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// A number is an int where that holds it, else a double where the double's shortest decimal is the number itself,
// else a fraction. So CEL's functions work on ordinary numbers, and our operators are exact on all.
type fraction struct {
	opaque
	*big.Rat
}

// These bound the work that a recorded number can cause.
const (
	mostDigits = 400
	mostBits   = 4096
)

func parseNumber(written string) ref.Val {
	// A double keeps any 15 digits, so a price needs no fraction to prove it.
	if len(written) <= 16 && strings.Contains(written, ".") && !strings.ContainsAny(written, "eE") {
		if near, err := strconv.ParseFloat(written, 64); err == nil && near != math.Trunc(near) {
			return types.Double(near)
		}
	}
	if n, err := strconv.ParseInt(written, 10, 64); err == nil {
		return types.Int(n)
	}
	_, exponent, _ := strings.Cut(strings.ToLower(written), "e")
	if e, _ := strconv.Atoi(exponent); len(written) <= mostDigits && -mostDigits <= e && e <= mostDigits {
		if exact, ok := new(big.Rat).SetString(written); ok {
			return numberOf(exact)
		}
	}
	return types.NewErr("a number has more than %d digits", mostDigits)
}

func numberOf(exact *big.Rat) ref.Val {
	if exact.IsInt() && exact.Num().IsInt64() {
		return types.Int(exact.Num().Int64())
	}
	if exact.Num().BitLen()+exact.Denom().BitLen() > mostBits {
		return types.NewErr("a number has too many digits")
	}
	near, _ := exact.Float64()
	if back := exactly(types.Double(near)); back != nil && back.Cmp(exact) == 0 {
		return types.Double(near)
	}
	return fraction{opaque{"long number"}, exact}
}

// exactly returns nil for what is no finite number.
func exactly(v ref.Val) (exact *big.Rat) {
	switch v := v.(type) {
	case types.Int:
		exact = big.NewRat(int64(v), 1)
	case types.Uint:
		exact = new(big.Rat).SetUint64(uint64(v))
	case types.Double:
		exact, _ = new(big.Rat).SetString(strconv.FormatFloat(float64(v), 'g', -1, 64))
	case fraction:
		exact = v.Rat
	}
	return exact
}

func numbers(a, b ref.Val) (x, y *big.Rat, ok bool) {
	if x = exactly(a); x != nil {
		y = exactly(b)
	}
	return x, y, y != nil
}

func compareNumbers(a, b ref.Val) (order int, ok bool) {
	if x, whole := a.(types.Int); whole {
		if y, whole := b.(types.Int); whole {
			return cmp.Compare(x, y), true
		}
	}
	if x, y, ok := numbers(a, b); ok {
		return x.Cmp(y), true
	}
	return 0, false
}

func mismatch(a ref.Val, sign string, b ref.Val) ref.Val {
	return types.NewErr("%s %s %s has no meaning", a.Type().TypeName(), sign, b.Type().TypeName())
}

func add(a, b ref.Val) ref.Val {
	if x, y, ok := numbers(a, b); ok {
		return numberOf(new(big.Rat).Add(x, y))
	}
	if adder, ok := a.(traits.Adder); ok {
		return adder.Add(b)
	}
	return types.ValOrErr(a, "%v", mismatch(a, "+", b))
}

func subtract(a, b ref.Val) ref.Val {
	if x, y, ok := numbers(a, b); ok {
		return numberOf(new(big.Rat).Sub(x, y))
	}
	if subtractor, ok := a.(traits.Subtractor); ok {
		return subtractor.Subtract(b)
	}
	return mismatch(a, "-", b)
}

func multiply(a, b ref.Val) ref.Val {
	if x, y, ok := numbers(a, b); ok {
		return numberOf(new(big.Rat).Mul(x, y))
	}
	return mismatch(a, "*", b)
}

func divide(a, b ref.Val) ref.Val {
	x, y, ok := numbers(a, b)
	switch {
	case !ok:
		return mismatch(a, "/", b)
	case y.Sign() == 0:
		return types.NewErr("division by zero")
	}
	return numberOf(new(big.Rat).Quo(x, y))
}

func sum(list ref.Val) ref.Val {
	var total ref.Val = types.IntZero
	for it := list.(traits.Lister).Iterator(); it.HasNext() == types.True && !types.IsError(total); {
		total = add(total, it.Next())
	}
	return total
}

// ordering returns the operator that is true where comparing its operands gives low or high: -1, 0 or 1.
func ordering(sign string, low, high types.Int) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		var order ref.Val
		if n, ok := compareNumbers(a, b); ok {
			order = types.Int(n)
		} else if comparer, ok := a.(traits.Comparer); ok {
			order = comparer.Compare(b)
		}
		if n, ok := order.(types.Int); ok {
			return types.Bool(n == low || n == high)
		}
		return mismatch(a, sign, b)
	}
}
