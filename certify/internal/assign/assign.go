// Package assign pairs things with the places that they fit.
package assign

// Nobody holds a place that stayed empty.
const Nobody = -1

// Best gives each of so many places at most one thing, and each thing at most one place, so that as many places as
// possible are filled. fits[thing] lists the places that a thing fits. Where not all things can have a place, the
// earlier ones get theirs. It returns the thing in each place.
func Best(places int, fits [][]int) []int {
	s := search{fits: fits, holder: make([]int, places), tried: make([]bool, places)}
	for place := range s.holder {
		s.holder[place] = Nobody
	}
	for thing, empty := 0, places; thing < len(fits) && empty > 0; thing++ {
		// A place that led nowhere leads nowhere until something moves, so a failure keeps its marks.
		if s.seat(thing) {
			clear(s.tried)
			empty--
		}
	}
	return s.holder
}

type search struct {
	fits   [][]int
	holder []int
	tried  []bool
}

// seat finds a place for a thing, moving others on if it must.
func (s *search) seat(thing int) bool {
	for _, place := range s.fits[thing] {
		if s.holder[place] == Nobody {
			s.holder[place] = thing
			return true
		}
	}
	for _, place := range s.fits[thing] {
		if s.tried[place] {
			continue
		}
		s.tried[place] = true
		if s.seat(s.holder[place]) {
			s.holder[place] = thing
			return true
		}
	}
	return false
}

// Filled counts the places that have a thing.
func Filled(holders []int) int {
	filled := 0
	for _, thing := range holders {
		if thing != Nobody {
			filled++
		}
	}
	return filled
}
