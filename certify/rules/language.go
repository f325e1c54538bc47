package rules

import (
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

// pastVariable holds the calls before the one that is judged. No expression can spell its name.
const pastVariable = "@past"

// operator takes the place of one of CEL's, so that numbers are exact and hidden values stay unknown.
type operator struct {
	gives *cel.Type
	apply func(a, b ref.Val) ref.Val
}

var ownOperators = map[string]operator{
	operators.Add:           {cel.DynType, add},
	operators.Subtract:      {cel.DynType, subtract},
	operators.Multiply:      {cel.DynType, multiply},
	operators.Divide:        {cel.DynType, divide},
	operators.Less:          {cel.BoolType, ordering("<", -1, -1)},
	operators.LessEquals:    {cel.BoolType, ordering("<=", -1, 0)},
	operators.Greater:       {cel.BoolType, ordering(">", 1, 1)},
	operators.GreaterEquals: {cel.BoolType, ordering(">=", 0, 1)},
	operators.In:            {cel.BoolType, contains},
	operators.Equals:        {cel.BoolType, equal},
	operators.NotEquals:     {cel.BoolType, unequal},
}

const ownPrefix = "@own"

func unequal(a, b ref.Val) ref.Val {
	same := equal(a, b)
	if known, ok := same.(types.Bool); ok {
		return !known
	}
	return same
}

// language is made on first use, since most processes never evaluate a rule.
var language = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.OptionalTypes(), ext.Strings(), ext.Bindings(),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateDurationLiterals()),
		cel.Variable("args", cel.DynType), cel.Variable("result", cel.DynType), cel.Variable("said", cel.DynType),
		cel.Variable("tool", cel.StringType), cel.Variable("time", cel.TimestampType),
		cel.Variable(pastVariable, cel.DynType),
		cel.Function("sum", cel.Overload("sum", []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType, cel.UnaryBinding(sum))),
	}
	options = append(options, lookBack("last", cel.DynType, past.last)...)
	options = append(options, lookBack("calls", cel.ListType(cel.DynType), past.all)...)
	for name, op := range ownOperators {
		options = append(options, cel.Function(ownPrefix+name,
			cel.Overload(ownPrefix+name, []*cel.Type{cel.DynType, cel.DynType}, op.gives, cel.BinaryBinding(op.apply))))
	}
	return cel.NewEnv(options...)
})

// lookBack declares name(tool) and name(tool, arguments). A macro hands them the run.
func lookBack(name string, gives *cel.Type, find func(past, string, traits.Mapper) ref.Val) []cel.EnvOption {
	expand := func(h cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		with := h.NewMap()
		if len(args) > 1 {
			with = args[1]
		}
		return h.NewCall("@"+name, h.NewIdent(pastVariable), args[0], with), nil
	}
	takes := []*cel.Type{cel.DynType, cel.StringType, cel.MapType(cel.StringType, cel.DynType)}
	return []cel.EnvOption{
		cel.Macros(cel.GlobalMacro(name, 1, expand), cel.GlobalMacro(name, 2, expand)),
		cel.Function("@"+name, cel.Overload("@"+name, takes, gives, cel.FunctionBinding(func(args ...ref.Val) ref.Val {
			return find(args[0].(past), string(args[1].(types.String)), args[2].(traits.Mapper))
		}))),
	}
}

// useOwnOperators leaves alone the step by which a macro adds to its own result.
func useOwnOperators(root ast.Expr) {
	factory := ast.NewExprFactory()
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		call := e.AsCall()
		if _, own := ownOperators[call.FunctionName()]; own && call.Args()[0].AsIdent() != factory.AccuIdentName() {
			e.SetKindCase(factory.NewCall(e.ID(), ownPrefix+call.FunctionName(), call.Args()...))
		}
	}))
}

// operandCost charges our functions by the size of what they are given, as CEL does its own.
type operandCost struct{}

func (operandCost) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	if function != "sum" && !strings.HasPrefix(function, ownPrefix) {
		return nil
	}
	cost := uint64(1)
	for _, arg := range args {
		if sizer, ok := arg.(traits.Sizer); ok {
			size, _ := sizer.Size().(types.Int)
			if _, isText := arg.(types.String); isText {
				size /= 10
			}
			cost += uint64(max(size, 0))
		}
	}
	return &cost
}
