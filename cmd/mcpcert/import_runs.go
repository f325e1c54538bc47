package main

import "hash/maphash"

// importedRuns remembers what each run of an import counted for, since a later object may replace it. An import can
// have millions, so a run takes a hash of its id and the number of its counts, which most runs share with others.
type importedRuns struct {
	seed    maphash.Seed
	byID    map[uint64]importedRun
	counts  []importCounts
	numbers map[importCounts]uint32
}

type importedRun struct {
	counts uint32
	end    uint32 // in Unix seconds; 0 if the run has no time of its own
}

func newImportedRuns() *importedRuns {
	return &importedRuns{seed: maphash.MakeSeed(), byID: map[uint64]importedRun{}, numbers: map[importCounts]uint32{}}
}

func (r *importedRuns) get(id string) (counts importCounts, end uint32, found bool) {
	run, found := r.byID[maphash.String(r.seed, id)]
	if found {
		counts = r.counts[run.counts]
	}
	return counts, run.end, found
}

func (r *importedRuns) set(id string, counts importCounts, end uint32) {
	number, known := r.numbers[counts]
	if !known {
		number = uint32(len(r.counts))
		r.counts, r.numbers[counts] = append(r.counts, counts), number
	}
	r.byID[maphash.String(r.seed, id)] = importedRun{number, end}
}
