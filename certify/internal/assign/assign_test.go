package assign

import (
	"slices"
	"testing"
)

func TestBest(t *testing.T) {
	for name, c := range map[string]struct {
		fits [][]int
		want []int
	}{
		"others move on":               {[][]int{{0, 1}, {1, 2}, {0}}, []int{2, 0, 1}},
		"the earlier keep a place":     {[][]int{{0}, {0}, {0, 2}}, []int{0, Nobody, 2}},
		"a move after one that failed": {[][]int{{0}, {1, 2}, {0}, {0, 1}}, []int{0, 3, 1}},
	} {
		if got := Best(3, c.fits); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
