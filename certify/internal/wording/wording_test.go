package wording

import "testing"

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Count(1, "run"), "1 run"}, {Count(1164, "call"), "1,164 calls"},
		{Percent(0.0627, 1), "6.3%"}, {Percent(1, 1), "100%"}, {Percent(0, 1), "0%"},
		{Percent(0.99999, 1), "99.999%"}, {Percent(0.0003, 0), "0.03%"},
		{Exact(0.07 * 100), "7"},
		{Seconds(0), "0s"}, {Seconds(0.000134), "134µs"}, {Seconds(0.02), "20ms"}, {Seconds(1.5), "1.5s"},
		{Seconds(3600), "3600s"},
		{List([]string{"a", "b"}, 2), "a, b"}, {List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
