// Package didyoumean finds the word that a misspelt one was meant to be.
package didyoumean

import "strings"

// Closest returns the known word that is nearest to word, or "" if none is near enough to be a slip.
func Closest(word string, known []string) string {
	typed := []rune(strings.ToLower(strings.TrimSpace(word)))
	best, fewest := "", max(len(typed)/3, 1)+1
	for _, candidate := range known {
		if n := edits(typed, []rune(strings.ToLower(candidate))); n < fewest {
			best, fewest = candidate, n
		}
	}
	if best != "" {
		return best
	}
	for _, candidate := range known {
		if strings.HasPrefix(string(typed), candidate+"_") || strings.HasSuffix(string(typed), "_"+candidate) ||
			len(typed) >= 3 && strings.HasPrefix(candidate, string(typed)) {
			return candidate
		}
	}
	return ""
}

// edits counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func edits(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
