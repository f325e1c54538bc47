package stats

// Trials are the runs of one task, and how many of them passed.
type Trials struct {
	Passed, N int64
}

// PassK estimates the chance that k trials of a task all pass, as a share of the tasks that had at least k trials.
// A task counts for the part of all ways to draw k of its trials in which none fails.
func PassK(tasks []Trials, k int64) Share {
	var share Share
	for _, task := range tasks {
		if task.N < k {
			continue
		}
		chance := 1.0
		for i := range k {
			chance *= float64(max(task.Passed-i, 0)) / float64(task.N-i)
		}
		share.Add(chance, 1)
	}
	return share
}
