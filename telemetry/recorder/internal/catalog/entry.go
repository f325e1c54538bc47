package catalog

import "github.com/mcpcert/mcpcert/telemetry"

// Entry is what the lists say of one call's tool.
type Entry struct {
	Known telemetry.Fact
	Tool  *Tool // nil unless Known is Yes
	List  *List // the whole list that is in use, if there is one
	// Doubtful says that the server may no longer have the schemas that Tool has.
	Doubtful bool
}

// Entry looks a tool up in a list that is known to be the right one.
func (l *List) Entry(name string) Entry {
	tool := l.Find(name)
	return Entry{Known: telemetry.FactOf(tool != nil), Tool: tool, List: l}
}

// Entry looks a tool up. A hit counts in any list. A miss counts in the caller's own list if that is whole and
// fresh; in a list that was another's, only if the server also refused the call.
func (v View) Entry(name string, refused bool) Entry {
	var entry Entry
	ownWhole := v.own != nil && v.own.whole()
	borrowedWhole := v.borrowed != nil && v.borrowed.whole()
	switch {
	case ownWhole && v.ownFresh:
		return v.own.Entry(name)
	case ownWhole:
		entry.List = v.own
	case borrowedWhole:
		entry.List = v.borrowed
	}
	if v.own != nil {
		entry.Tool, entry.Doubtful = v.own.Find(name), !v.ownFresh
	}
	if entry.Tool == nil && v.borrowed != nil {
		entry.Tool, entry.Doubtful = v.borrowed.Find(name), !v.borrowedFresh
	}
	switch {
	case entry.Tool != nil:
		entry.Known = telemetry.Yes
	case refused && borrowedWhole && v.borrowedFresh:
		entry.Known = telemetry.No
	}
	return entry
}
