package clients

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Proxy says how entries are to start the proxy.
type Proxy struct {
	// Program is mcpcert's absolute path.
	Program string
	// Given go into every entry. An empty value takes the flag out.
	Given Flags
	// Defaults go into entries that are not yet wrapped, unless those that are agree on something else.
	Defaults Flags
}

// Wrap puts the proxy in front of the stdio servers with those names, or of all. Where it is there, it is updated.
func (f *File) Wrap(proxy Proxy, names []string) ([]Server, error) {
	for _, word := range slices.Concat([]string{proxy.Program}, proxy.Given.Args(), proxy.Defaults.Args()) {
		if !utf8.ValidString(word) {
			return nil, fmt.Errorf("%q is not UTF-8, so %s cannot hold it", word, f.path)
		}
	}
	all := f.entries(proxy.Program)
	picked, err := f.pick(all, names)
	if err != nil {
		return nil, err
	}
	flags := proxy.flagsBeside(all)
	var edits []edit
	for _, e := range picked {
		switch {
		case e.State == Remote:
			e.Flags = flags
		case e.State == Unfit:
		case e.front != nil:
			edits = append(edits, f.update(e, proxy)...)
		case isCommandLine(e.command.value.text):
			e.unfit("its command is a whole command line; move the arguments to args")
		default:
			e.State = Wrapped
			edits = append(edits, f.wrap(e, proxy.Program, flags)...)
		}
	}
	return f.finish(edits, picked, proxy.Program)
}

// finish makes the edits, and reports what the text then says.
func (f *File) finish(edits []edit, picked []*entry, program string) ([]Server, error) {
	if err := f.change(edits); err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, e := range picked {
		names[e.Name] = true
	}
	// An edit adds no entry and moves none past another.
	after := slices.DeleteFunc(f.entries(program), func(e *entry) bool { return !names[e.Name] })
	for i, e := range picked {
		if e.After = after[i].Before; e.State != Remote {
			e.Flags = after[i].Flags
		}
		if e.State == Unchanged && !slices.Equal(e.Before, e.After) {
			e.State = Updated
		}
	}
	return reports(picked), nil
}

// flagsBeside returns the flags for a server that joins these, so that its calls go where theirs do.
func (p Proxy) flagsBeside(entries []*entry) Flags {
	flags := Flags{}
	maps.Copy(flags, p.Defaults)
	wrapped := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.front == nil })
	for _, name := range Carried() {
		differs := func(e *entry) bool { return e.Flags[name] != wrapped[0].Flags[name] }
		if len(wrapped) > 0 && !slices.ContainsFunc(wrapped, differs) {
			flags[name] = wrapped[0].Flags[name]
		}
	}
	maps.Copy(flags, p.Given)
	return flags
}

// wrap moves the command into args as it is spelt, behind the proxy's own arguments.
func (d document) wrap(e *entry, program string, flags Flags) []edit {
	command := e.command.value
	words := slices.Concat([]string{"proxy"}, serverFlag(e.Name, e.args != nil && !e.HasArgs), flags.Args(), []string{"--"})
	literals := append(quoteAll(words), d.source(command.span))
	edits := []edit{{command.span, quote(program)}}
	switch {
	case e.args == nil:
		return append(edits, d.addMember(e.command, "args", "["+strings.Join(literals, ", ")+"]"))
	case !e.HasArgs:
		return append(edits, insert(e.args.value.start+1, strings.Join(literals, ", ")))
	}
	return append(edits, d.addItems(e.items()[0], literals))
}

// update changes the program and the given flags, and leaves the others.
func (d document) update(e *entry, proxy Proxy) (edits []edit) {
	if command := e.command.value; command.text != proxy.Program && !HasPlaceholder(command.text) {
		edits = append(edits, edit{command.span, quote(proxy.Program)})
	}
	missing := maps.Clone(proxy.Given)
	for _, flag := range e.front.flags {
		if value, given := proxy.Given[flag.name]; given {
			delete(missing, flag.name)
			edits = append(edits, d.setFlag(e.args.value, flag, value)...)
		}
	}
	words := missing.Args()
	if _, named := e.Flags["server"]; !named {
		words = append(serverFlag(e.Name, false), words...)
	}
	if len(words) > 0 {
		edits = append(edits, d.addItems(e.items()[e.front.end], quoteAll(words)))
	}
	return edits
}

func (d document) setFlag(list *node, flag flag, value string) (edits []edit) {
	first, last := list.items[flag.first], list.items[flag.last]
	switch {
	case value == "":
		edits = append(edits, d.dropItem(list, flag.first))
	case value == flag.value:
		return nil
	case first != last && !strings.HasPrefix(value, "-"):
		return []edit{{last.span, quote(value)}}
	default:
		edits = append(edits, edit{first.span, quote("--" + flag.name + "=" + value)})
	}
	if first != last {
		edits = append(edits, d.dropItem(list, flag.last))
	}
	return edits
}
