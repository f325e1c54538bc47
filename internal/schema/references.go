package schema

import "strings"

// unbounded stands for more references than are worth counting, or for some that cannot be counted.
const unbounded = 1 << 16

// expansion counts the references that a schema would have if each were replaced by what it refers to. No part of
// the schema is applied to a value more often than that, plus once.
type expansion struct {
	root    any
	targets map[string]int
}

func expandedReferences(document any) int {
	return expansion{document, map[string]int{}}.count(document, true)
}

func (e expansion) count(node any, isRoot bool) (total int) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			total += e.count(item, false)
		}
	case map[string]any:
		for key, item := range node {
			switch text, isText := item.(string); {
			case !isText:
				total += e.count(item, false)
			case key == "$ref":
				total += 1 + e.follow(text)
			case key == "$dynamicRef" || key == "$recursiveRef" || !isRoot && (key == "$id" || key == "id"):
				return unbounded
			}
		}
	}
	return min(total, unbounded)
}

// follow knows only plain paths from the root, such as generators write.
func (e expansion) follow(reference string) int {
	if total, seen := e.targets[reference]; seen {
		return total
	}
	e.targets[reference] = unbounded // until it proves not to lead back to itself
	path, local := strings.CutPrefix(reference, "#/")
	target := e.root
	for key := range strings.SplitSeq(path, "/") {
		object, _ := target.(map[string]any)
		target = object[key]
	}
	if local && target != nil && !strings.ContainsAny(path, "%~") {
		e.targets[reference] = e.count(target, false)
	}
	return e.targets[reference]
}
