package testenv

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// LongText is a kind of text that tools return, as a JSON string.
type LongText struct{ Name, JSON string }

// LongTexts returns texts of about size bytes, for benchmarks. They do not repeat, or branches would be foretold.
func LongTexts(size int) []LongText {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields(strings.Repeat(`the of and to a in is that for it with as was on be by at this order parcel
		customer delivery before between people would which their because number street morning shipped returned `, 12) +
		"design key author second create based passed application begin")
	word := func() string { return words[random.IntN(len(words))] }
	fill := func(name string, piece func() string) LongText {
		text := []byte{'"'}
		for len(text) < size {
			quoted, _ := json.Marshal(piece())
			text = append(text, quoted[1:len(quoted)-1]...)
		}
		return LongText{name, string(text) + `"`}
	}
	return []LongText{
		fill("prose", func() string { return word() + [16]string{".\n", ","}[random.IntN(16)] + " " }),
		fill("JSON", func() string {
			return fmt.Sprintf("{\"id\": %d, \"status\": %q, \"note\": \"%s %s %s\"},\n",
				random.IntN(1e5), word(), word(), word(), word())
		}),
		fill("base64", func() string {
			return base64.StdEncoding.EncodeToString([]byte{byte(random.Int()), byte(random.Int()), byte(random.Int())})
		}),
		fill("one letter", func() string { return "xxxxxxxx" }),
	}
}
