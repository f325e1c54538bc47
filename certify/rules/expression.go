package rules

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/parser"

	"github.com/mcpcert/mcpcert/certify/internal/wording"
	"github.com/mcpcert/mcpcert/certify/suite"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

// costLimit bounds one evaluation, in CEL's units of about an operation each.
const costLimit = 200_000

// expression is a condition in CEL.
type expression struct {
	at      yamlfile.Position
	text    string
	tools   suite.Tools // that it looks back for
	program func() (cel.Program, error)

	readsResults bool // it names result, or looks back at calls, which have theirs
}

// DecodeYAML checks the syntax alone, which needs none of CEL's environment.
func (e *expression) DecodeYAML(n *yamlfile.Node) error {
	if !n.IsScalar() || strings.TrimSpace(n.Text) == "" {
		return n.MustBe("an expression in quotes, such as 'args.amount <= 100'")
	}
	e.at, e.text = n.Position, strings.TrimSpace(n.Text)
	p, err := parser.NewParser(parser.EnablePrattParser(true), parser.EnableOptionalSyntax(true),
		parser.EnableIdentEscapeSyntax(true))
	if err != nil {
		return err
	}
	parsed, problems := p.Parse(common.NewTextSource(e.text))
	if len(problems.GetErrors()) > 0 {
		return n.Errorf("%q: %v", n.Key, e.explain(problems.GetErrors()[0]))
	}
	ast.PreOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		call := node.AsCall()
		looksBack := call.FunctionName() == "last" || call.FunctionName() == "calls"
		e.readsResults = e.readsResults || looksBack || strings.TrimPrefix(node.AsIdent(), ".") == "result"
		if looksBack && len(call.Args()) > 0 {
			if tool, ok := call.Args()[0].AsLiteral().(types.String); ok {
				e.tools = append(e.tools, telemetry.ToolPattern(tool))
			}
		}
	}))
	e.program = sync.OnceValues(e.compile)
	return nil
}

// MarshalText writes the expression as it was given.
func (e *expression) MarshalText() ([]byte, error) { return []byte(e.text), nil }

func (e *expression) String() string { return strings.Join(strings.Fields(e.text), " ") }

func (e *expression) compile() (cel.Program, error) {
	env, err := language()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(e.text)
	if issues.Err() == nil {
		useOwnOperators(tree.NativeRep().Expr())
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		return nil, e.explain(issues.Errors()[0])
	}
	if gives := tree.OutputType(); !gives.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("%.60q gives %s, and must give true or false", e, gives)
	}
	return env.Program(tree, cel.CostTracking(operandCost{}), cel.CostLimit(costLimit))
}

func (e *expression) explain(problem *common.Error) error {
	message, _, _ := strings.Cut(problem.Message, " (in container")
	if lines := strings.Split(e.text, "\n"); problem.Location.Line() >= 1 && problem.Location.Line() <= len(lines) {
		line := []rune(lines[problem.Location.Line()-1])
		if rest := line[min(max(problem.Location.Column(), 0), len(line)):]; len(rest) > 0 {
			message += fmt.Sprintf(", at %.30q", string(rest))
		}
	}
	if strings.HasPrefix(message, "undeclared reference") {
		message += "; a rule can use args, result, tool, time, said, last(), calls() and sum()"
	}
	return errors.New(message)
}

// holds evaluates the expression for a call. Where the answer is not known, it says why.
func (e *expression) holds(s *scene, call int) (fact telemetry.Fact, why string) {
	program, err := e.program()
	if err != nil {
		return telemetry.NotKnown, err.Error()
	}
	if s.budget <= 0 {
		return telemetry.NotKnown, tooLong
	}
	c := &s.run.Calls[call]
	answer, details, err := program.Eval(map[string]any{
		"tool":       c.Tool,
		"args":       func() ref.Val { return s.arguments(call) },
		"result":     func() ref.Val { return s.result(call) },
		"said":       func() ref.Val { return s.said(call) },
		"time":       func() ref.Val { return startOf(c) },
		pastVariable: past{opaque{"run"}, s, call},
	})
	if cost := details.ActualCost(); cost != nil {
		s.budget -= int(min(*cost, costLimit))
	}
	switch {
	case err != nil && strings.HasPrefix(err.Error(), "no such overload"):
		return telemetry.NotKnown, "a value has the wrong type, or is a token of anonymous capture: " + err.Error()
	case err != nil:
		return telemetry.NotKnown, wording.Clip(err.Error())
	case factOf(answer) == telemetry.NotKnown:
		return telemetry.NotKnown, "it gave " + answer.Type().TypeName() + ", not true or false"
	}
	return factOf(answer), ""
}

func startOf(c *telemetry.Call) ref.Val {
	if !c.Timed && !c.ImportedAt.IsZero() {
		return types.NewErr("the time of the call is not on record")
	}
	return types.Timestamp{Time: c.Start}
}
