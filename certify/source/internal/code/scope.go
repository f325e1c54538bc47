package code

// Scope binds names to expressions.
type Scope struct {
	Parent *Scope
	// Stars are the modules of which every name is imported.
	Stars []*Node

	names map[string]*Node
}

// Bind gives name a value. A name that is given two has none that can be trusted.
func (s *Scope) Bind(name string, value *Node) {
	if s.names == nil {
		s.names = map[string]*Node{}
	}
	if old := s.names[name]; old != nil && (!imported(old) || !imported(value)) {
		value = &Node{Pos: value.Pos, Text: name}
	}
	s.names[name] = value
}

func imported(n *Node) bool { return n.Is(Module) || n.Is(Member) && n.X.Is(Module) }

// Spoil records that the value of name is changed as the code runs.
func (s *Scope) Spoil(name string, at Pos) {
	for ; s != nil; s = s.Parent {
		if s.names[name] != nil {
			s.names[name] = &Node{Pos: at, Text: name}
			return
		}
	}
}

// Lookup returns what name is bound to, or nil.
func (s *Scope) Lookup(name string) *Node { return s.lookup(name, map[*Scope]bool{}) }

func (s *Scope) lookup(name string, searched map[*Scope]bool) *Node {
	for ; s != nil && !searched[s]; s = s.Parent {
		if n := s.names[name]; n != nil {
			return n
		}
		for _, star := range s.Stars {
			searched[s] = true // modules can import each other
			if n := star.members().lookup(name, searched); n != nil {
				return n
			}
		}
	}
	return nil
}

func (n *Node) members() *Scope {
	if load, ok := n.Value.(func() *Scope); ok {
		return load()
	}
	return n.Scope
}
