package jsonscan

// Element stands in a path for the elements of an array. The first one that has the field gives its value.
const Element = "\x00"

// Plan is the set of fields that a Scanner keeps. It must not change once a Scanner uses it.
type Plan struct {
	root   node
	limits []int
}

// Field names a value that a Plan keeps.
type Field int

// fieldSet has a bit for each field.
type fieldSet uint64

const maxFields = 64

type node struct {
	name      string
	children  []*node
	kept      bool
	field     Field
	below     fieldSet // this node's field and all under it
	inElement bool
}

// Keep adds the value at path to the plan, up to limit bytes of it.
func (p *Plan) Keep(limit int, path ...string) Field {
	field := Field(len(p.limits))
	if field == maxFields {
		panic("jsonscan: too many fields")
	}
	p.limits = append(p.limits, limit)
	at := &p.root
	for _, name := range path {
		next := at.child([]byte(name))
		if next == nil {
			next = &node{name: name, inElement: at.inElement || name == Element}
			at.children = append(at.children, next)
		}
		at = next
		at.below |= 1 << field
	}
	at.kept, at.field = true, field
	return field
}

func (n *node) child(name []byte) *node {
	for _, child := range n.children {
		if child.name == string(name) {
			return child
		}
	}
	return nil
}
