package redact

import "strings"

// trigger is a few bytes that some kind of secret cannot do without. Text is searched for all of them in one pass,
// and looked at closely only where one is found.
type trigger struct {
	text    string // three bytes at least
	anyCase bool
	look    func(s *search, at int) // nil for one that only says that escapes may hide another
	next    *trigger                // with the same hash
}

const hashBits = 14

// triggerTable leads from the hash of three bytes to the triggers that may start with them.
type triggerTable struct {
	slots  [1 << hashBits]uint8
	chains []*trigger
}

var triggers triggerTable

func init() {
	triggers.chains = []*trigger{nil}
	for word := range strings.FieldsSeq(keyTriggers) {
		triggers.add(trigger{text: word, anyCase: true, look: (*search).key})
	}
	for _, key := range keyPrefixes {
		triggers.add(trigger{text: key.prefix, look: key.look})
	}
	triggers.add(trigger{text: "bearer ", anyCase: true, look: (*search).bearer})
	triggers.add(trigger{text: "basic ", anyCase: true, look: (*search).basic})
	triggers.add(trigger{text: "eyJ", look: (*search).jwt})
	triggers.add(trigger{text: "BEGIN ", look: (*search).privateKey})
	triggers.add(trigger{text: "://", look: (*search).userinfo})
	for _, escape := range []string{`:\/`, `:\\/`, `:\\\`, `\u002`, `\u003`, `\u004`, `\u005`, `\u006`, `\u007`} {
		triggers.add(trigger{text: escape})
	}
}

func (t *triggerTable) add(entry trigger) {
	slot := &t.slots[hash(uint32(entry.text[0])<<16|uint32(entry.text[1])<<8|uint32(entry.text[2]))]
	if *slot == 0 {
		*slot = uint8(len(t.chains))
		t.chains = append(t.chains, nil)
	}
	entry.next, t.chains[*slot] = t.chains[*slot], &entry
}

// hash reads the low three bytes of window, whatever their case.
func hash(window uint32) uint32 { return (window | 0x202020) * (0x9e3779 << 8) >> (32 - hashBits) }

// nextTrigger returns the first trigger at or after from, or nil.
func nextTrigger(text string, from int) (int, *trigger) {
	for at := nextCandidate(text, from); at >= 0; at = nextCandidate(text, at+1) {
		window := uint32(text[at])<<16 | uint32(text[at+1])<<8 | uint32(text[at+2])
		for t := triggers.chains[triggers.slots[hash(window)]]; t != nil; t = t.next {
			if strings.HasPrefix(text[at:], t.text) || t.anyCase && hasPrefixFold(text[at:], t.text) {
				return at, t
			}
		}
	}
	return 0, nil
}

// nextCandidate is the loop that every recorded byte passes through.
func nextCandidate(text string, from int) int {
	if from+3 > len(text) {
		return -1
	}
	window := uint32(text[from])<<8 | uint32(text[from+1])
	for i, c := range []byte(text[from+2:]) {
		window = window<<8 | uint32(c)
		if triggers.slots[hash(window)] != 0 {
			return from + i
		}
	}
	return -1
}
