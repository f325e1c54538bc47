package redact

import (
	"encoding/binary"
	"strings"
)

// trigger is a few bytes that some kind of secret cannot do without. Text is searched for all of them in one pass,
// and looked at closely only where one is found.
type trigger struct {
	text    string // three bytes at least
	anyCase bool
	inKeys  bool                    // it is one of keyTriggers
	look    func(s *search, at int) // nil for one that only says that escapes may hide another
	next    *trigger                // with the same hash
}

const (
	hashBits    = 14
	hashFactor  = 0x9e3779 << 8
	anyCaseBits = 0x202020
)

// triggerTable leads from the hash of three bytes to the triggers that may start with them.
type triggerTable struct {
	slots  [1 << hashBits]uint8
	chains []*trigger
	all    []*trigger
	sieve  sieve
}

var triggers triggerTable

func init() {
	triggers.chains = []*trigger{nil}
	add := triggers.add
	for word := range strings.FieldsSeq(keyTriggers) {
		add(trigger{text: word, anyCase: true, inKeys: true, look: (*search).key})
	}
	for _, key := range keyPrefixes {
		add(trigger{text: key.prefix, look: key.look})
	}
	add(trigger{text: "bearer ", anyCase: true, look: (*search).bearer})
	add(trigger{text: "basic ", anyCase: true, look: (*search).basic})
	add(trigger{text: "eyJ", look: (*search).jwt})
	add(trigger{text: "BEGIN ", look: (*search).privateKey})
	add(trigger{text: "://", look: (*search).userinfo})
	for _, escape := range []string{`:\/`, `:\\/`, `:\\\`, `:/\`, `\u002`, `\u003`, `\u004`, `\u005`, `\u006`, `\u007`} {
		add(trigger{text: escape})
	}
	triggers.sieve = newSieve(triggers.all)
}

func (t *triggerTable) add(entry trigger) {
	slot := &t.slots[hashAt(entry.text, 0)]
	if *slot == 0 {
		*slot = uint8(len(t.chains))
		t.chains = append(t.chains, nil)
	}
	entry.next, t.chains[*slot] = t.chains[*slot], &entry
	t.all = append(t.all, &entry)
}

// hash reads the low three bytes of window, whatever their case.
func hash(window uint32) uint32 { return (window | anyCaseBits) * hashFactor >> (32 - hashBits) }

func hashAt(text string, at int) uint32 {
	return hash(uint32(text[at]) | uint32(text[at+1])<<8 | uint32(text[at+2])<<16)
}

// nextTrigger returns the first trigger at or after from, or nil.
func nextTrigger(text string, from int) (int, *trigger) {
	for at := nextCandidate(text, from); at >= 0; at = nextCandidate(text, at+1) {
		for t := triggers.chains[triggers.slots[hashAt(text, at)]]; t != nil; t = t.next {
			if t.starts(text[at:]) {
				return at, t
			}
		}
	}
	return 0, nil
}

func (t *trigger) starts(text string) bool {
	last := len(t.text) - 1
	if last >= len(text) || text[last]|0x20 != t.text[last]|0x20 {
		return false // as most candidates do
	}
	return strings.HasPrefix(text, t.text) || t.anyCase && hasPrefixFold(text, t.text)
}

// nextCandidate is the loop that every recorded byte passes through. Without vectors, it tries eight places
// for each branch.
func nextCandidate(text string, at int) int {
	if hasVectors && len(text)-at > sieveWidth {
		passed, found := sift(&triggers, text[at:])
		if at += passed; found {
			return at
		}
	}
	for ; at+12 <= len(text); at += 8 {
		b := []byte(text[at : at+12])
		slot := func(i int) uint8 { return triggers.slots[hash(binary.LittleEndian.Uint32(b[i:]))] }
		if slot(0)|slot(1)|slot(2)|slot(3)|slot(4)|slot(5)|slot(6)|slot(7) != 0 {
			break
		}
	}
	for ; at+3 <= len(text); at++ {
		if triggers.slots[hashAt(text, at)] != 0 {
			return at
		}
	}
	return -1
}
