package clients

// Unwrap takes the proxy away from the servers with those names, or from all. program is mcpcert's path.
func (f *File) Unwrap(program string, names []string) ([]Server, error) {
	picked, err := f.pick(f.entries(program), names)
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, e := range picked {
		if e.front != nil {
			e.State = Unwrapped
			edits = append(edits, f.unwrap(e)...)
		}
	}
	return f.finish(edits, picked, program)
}

func (d document) unwrap(e *entry) []edit {
	list := e.args.value
	edits := []edit{{e.command.value.span, d.source(list.items[e.front.command].span)}}
	if !e.HasArgs && !e.front.hadEmptyArgs() && !d.hasComments(e.args) {
		return append(edits, d.dropMember(e.args))
	}
	for i := range e.front.command + 1 {
		edits = append(edits, d.dropItem(list, i))
	}
	return edits
}

// hasComments looks into a member whose value is a list.
func (d document) hasComments(m *member) bool {
	gaps, from := d.text[m.name.end:m.value.start], m.value.start+1
	for _, item := range m.value.items {
		gaps, from = gaps+d.comments(from, item.start), item.end
	}
	return inGap().MatchString(gaps + d.comments(from, m.value.end-1))
}
