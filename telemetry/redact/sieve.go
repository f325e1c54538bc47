package redact

import "math/bits"

const (
	sieveDepth = 4  // how many bytes of a trigger the sieve knows
	sieveWidth = 32 // how many places it tries at once
	buckets    = 8
)

// sieve rules out most places of a text with vector instructions, which can look up half a byte and no more. Each
// trigger is in a bucket. For a byte of a place and a half of that byte, the entry has a bit for each bucket that has
// no such trigger.
type sieve [sieveDepth][2][16]uint8

// halves are the values that a bucket's triggers have in each half of their first bytes, a bit a value.
type halves [sieveDepth][2]uint16

func (h halves) with(t *trigger) halves {
	for i := range h {
		if i >= len(t.text) {
			h[i] = [2]uint16{0xffff, 0xffff}
			continue
		}
		c := t.text[i]
		h[i][0] |= 1 << (c & 15)
		if h[i][1] |= 1 << (c >> 4); t.anyCase && isLetter(c) {
			h[i][1] |= 1 << ((c ^ 0x20) >> 4)
		}
	}
	return h
}

// passes is a measure of how many places of a text the halves let through. Most of a text is in lower case.
func (h halves) passes() int {
	const lowerCase, itsWeight = 1<<('a'>>4) | 1<<('z'>>4), 8
	product := 1
	for _, half := range h {
		product *= bits.OnesCount16(half[0]) * (bits.OnesCount16(half[1]) + itsWeight*bits.OnesCount16(half[1]&lowerCase))
	}
	return product
}

// newSieve puts each trigger into the bucket where it lets the least more through.
func newSieve(all []*trigger) (s sieve) {
	var sorted [buckets]halves
	for _, t := range all {
		growth := func(bucket int) int { return sorted[bucket].with(t).passes() - sorted[bucket].passes() }
		best := 0
		for bucket := range sorted {
			if growth(bucket) < growth(best) {
				best = bucket
			}
		}
		sorted[best] = sorted[best].with(t)
	}
	for bucket, h := range sorted {
		for i := range h {
			for half, values := range h[i] {
				for value := range s[i][half] {
					s[i][half][value] |= uint8(^values>>value&1) << bucket
				}
			}
		}
	}
	return s
}
