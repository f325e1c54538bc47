package generate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcpcert/mcpcert/certify/suite"
)

// orderKind is the sort of task that a model is asked for: one of these three, or a trap.
type orderKind string

const (
	naturalOrder orderKind = "natural"
	vagueOrder   orderKind = "vague"
	chainOrder   orderKind = "chain"
)

func (k orderKind) trap() suite.Trap {
	if slices.Contains(suite.Traps(), suite.Trap(k)) {
		return suite.Trap(k)
	}
	return ""
}

func (k orderKind) needsTwoTools() bool {
	return k == chainOrder || k.trap() == suite.ToolMisuse || k.trap() == suite.BranchCollapse
}

// workOrder is one task that a model is asked for.
type workOrder struct {
	number  int
	kind    orderKind
	aim     *tool
	company []*tool // shown beside it

	try     json.RawMessage // the model's last, if it gave one
	fresh   bool            // the try has not been reviewed
	problem string
	kept    *draft
}

// placeOrders aims at each tool in turn, until all have had one and there are enough.
func placeOrders(c catalog, count int) (orders []*workOrder) {
	tools := slices.DeleteFunc(slices.Clone(c), func(t *tool) bool { return t.unfit != nil })
	if len(tools) == 0 {
		return nil
	}
	kinds := []orderKind{
		naturalOrder, vagueOrder, chainOrder, orderKind(suite.UnreachableGoal), orderKind(suite.ToolMisuse),
		orderKind(suite.BranchCollapse), orderKind(suite.ContextLoss), naturalOrder, vagueOrder, chainOrder,
	}
	if len(tools) == 1 {
		kinds = slices.DeleteFunc(kinds, orderKind.needsTwoTools)
	}
	company := companyOf(tools)
	for turn := 0; turn < len(tools) || len(orders) < count; {
		// Each round starts one tool further on, so that no tool gets the same kind every time.
		aim := tools[(turn+turn/len(tools))%len(tools)]
		kind := kinds[len(orders)%len(kinds)]
		orders = append(orders, &workOrder{number: len(orders) + 1, kind: kind, aim: aim, company: company[aim]})
		if kind.trap() != suite.UnreachableGoal { // which expects no call to its tool
			turn++
		}
	}
	return orders
}

// companyOf finds for each tool those that it is likeliest to be chained with or taken for: the nearest of all, the
// nearest of another server, the nearest with the other effect, and the second nearest.
func companyOf(tools []*tool) map[*tool][]*tool {
	terms, users := map[*tool][]string{}, map[string][]*tool{}
	for _, t := range tools {
		properties, _ := t.input.root["properties"].(object)
		terms[t] = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(words(t.Name), maps.Keys(properties)))))
		for _, term := range terms[t] {
			users[term] = append(users[term], t)
		}
	}
	company := map[*tool][]*tool{}
	for _, t := range tools {
		nearness := map[*tool]float64{}
		for _, term := range terms[t] {
			for _, other := range users[term] {
				nearness[other] += 1 / float64(len(users[term])) // a rare word says more
			}
		}
		others := slices.DeleteFunc(slices.Clone(tools), func(other *tool) bool { return other == t })
		slices.SortStableFunc(others, func(a, b *tool) int { return cmp.Compare(nearness[b], nearness[a]) })
		for _, wanted := range []func(*tool) bool{
			func(*tool) bool { return true },
			func(other *tool) bool { return other.server != t.server },
			func(other *tool) bool { return other.reads != t.reads },
			func(*tool) bool { return true },
		} {
			if i := slices.IndexFunc(others, wanted); i >= 0 {
				company[t] = append(company[t], others[i])
				others = slices.Delete(others, i, i+1)
			}
		}
	}
	return company
}

// knownUse is what the seeded tasks have learnt of a tool.
type knownUse struct {
	arguments []json.RawMessage // that do not rest on invented values
	result    json.RawMessage   // the shape of its output
}

func knownUses(c catalog, seeded *Result) map[*tool]*knownUse {
	const mostExamples, longestExample = 3, 400
	known := map[*tool]*knownUse{}
	for _, t := range c {
		known[t] = &knownUse{}
	}
	for _, task := range seeded.Suite.Tasks {
		for _, step := range task.Expect {
			use := known[c.find(string(step.Tool[0]))]
			if use == nil || len(step.Tool) > 1 {
				continue
			}
			if step.Result != nil && use.result == nil {
				use.result = json.RawMessage(step.Result.String())
			}
			if step.Args == nil || slices.Contains(seeded.Untried, task.ID) || len(use.arguments) == mostExamples {
				continue
			}
			example := step.Args.String()
			if len(example) <= longestExample &&
				!slices.ContainsFunc(use.arguments, func(other json.RawMessage) bool { return string(other) == example }) {
				use.arguments = append(use.arguments, json.RawMessage(example))
			}
		}
	}
	return known
}
