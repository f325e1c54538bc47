package metrics

import (
	"hash/maphash"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcpcert/mcpcert/telemetry"
)

// The label values that stand for many.
const (
	other    = "(other)"
	unlisted = "(unlisted)"
)

const (
	// maxValue is the longest label value, in bytes. The recorder keeps its labels to the same.
	maxValue = 256
	// maxUnlistedName is the longest name that MCP advises for a tool.
	maxUnlistedName = 128
	// regularAfter is how often a label set must be turned away to count as regular.
	regularAfter = 10
	// idleAfter is how long a label set must go unused before it gives way to others.
	idleAfter = time.Hour
)

// A new label set is taken in while less than its share of the room is in use, in per cent. What clients can invent
// thus never takes the room of what they cannot.
const (
	shareUnproven = 5   // no list names the tool, and this call did not succeed
	shareExpected = 25  // the tool is listed, and has not been called
	shareClaimed  = 50  // the tool is listed or has answered, but its labels are a client's claim
	shareAnswered = 60  // no list names the tool, but it has answered; some servers answer to any name
	shareRegular  = 75  // it keeps coming
	shareCertain  = 100 // no client chose any of it
)

type labelSet struct{ agent, release, server, tool string }

var catchAll = labelSet{other, other, other, other}

func (l labelSet) values() []string { return []string{l.agent, l.release, l.server, l.tool} }

func (l labelSet) wellFormed() bool {
	for _, value := range [...]string{l.agent, l.release, l.server, l.tool} {
		if len(value) > maxValue || !utf8.ValidString(value) {
			return false
		}
	}
	return true
}

// labelSets decides which label sets have series. It takes none from a set that is in use: series that come and go
// would fill Prometheus as surely as too many at once.
type labelSets struct {
	limit  int
	own    telemetry.Labels // of the proxy's flags
	series map[labelSet]*series

	overflows int64
	crowded   bool // a label set was turned away since the last sweep
	seed      maphash.Seed
	asked     [4096]struct { // how often those were, as far as they do not share a place
		hash  uint64
		times int
	}
}

// find returns the series that counts a call: its own, else the nearest that has room.
func (s *labelSets) find(call *telemetry.Call) *series {
	set := labelSet{call.Agent, call.Release, call.Server, call.Tool}
	if call.KnownTool == telemetry.No {
		set.tool = unlisted
	}
	if found := s.series[set]; found != nil {
		return found
	}
	share := shareCertain
	if call.KnownTool == telemetry.NotKnown {
		switch {
		case len(set.tool) > maxUnlistedName:
			share = 0
		case call.Outcome == telemetry.OK:
			share = shareAnswered
		default:
			share = shareUnproven
		}
	}
	if found := s.admit(set, share); found != nil {
		return found
	}
	s.overflows++
	if share != shareCertain {
		if found := s.admit(labelSet{set.agent, set.release, set.server, other}, shareCertain); found != nil {
			return found
		}
	}
	if found := s.admit(labelSet{other, other, set.server, set.tool}, share); found != nil {
		return found
	}
	if s.series[catchAll] == nil {
		s.create(catchAll)
	}
	return s.series[catchAll]
}

// admit returns a label set's series, which it makes if the tool's share and that of the release allow.
func (s *labelSets) admit(set labelSet, share int) *series {
	if found := s.series[set]; found != nil || share == 0 || !set.wellFormed() {
		return found
	}
	if !s.vouchesFor(set) {
		share = min(share, shareClaimed)
	}
	if s.hasRoom(share) || s.hasRoom(shareRegular) && s.keepsComing(set) {
		return s.create(set)
	}
	s.crowded = true
	return nil
}

// vouchesFor reports whether the agent and the release are not of a client's choosing.
func (s *labelSets) vouchesFor(set labelSet) bool {
	return set.agent == s.own.Agent && set.release == s.own.Release || set.agent == other && set.release == other
}

// hasRoom always keeps one place for catchAll.
func (s *labelSets) hasRoom(share int) bool {
	return len(s.series) < s.limit-1 && len(s.series)*100 < s.limit*share
}

func (s *labelSets) keepsComing(set labelSet) bool {
	hash := maphash.Comparable(s.seed, set)
	asked := &s.asked[hash%uint64(len(s.asked))]
	if asked.hash != hash {
		asked.hash, asked.times = hash, 0
	}
	asked.times++
	return asked.times >= regularAfter
}

func (s *labelSets) create(set labelSet) *series {
	// A label may be a slice of a whole message.
	set = labelSet{strings.Clone(set.agent), strings.Clone(set.release), strings.Clone(set.server), strings.Clone(set.tool)}
	now := time.Now()
	s.series[set] = &series{labels: set, created: now, used: now}
	return s.series[set]
}

// sweep drops the label sets that are idle, if others want their room.
func (s *labelSets) sweep(now time.Time) {
	if !s.crowded {
		return
	}
	s.crowded = false
	for set, series := range s.series {
		if now.Sub(series.used) > idleAfter {
			delete(s.series, set)
		}
	}
}
