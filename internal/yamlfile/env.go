package yamlfile

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// EnvText is text that may name variables of the environment, as ${NAME} or ${NAME:-default}; $${ stands for ${.
// They are looked up only when the text is used, so a command needs no variable that is meant for another.
type EnvText struct {
	Position
	Text string // as it was written
}

var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\})?`)
})

// DecodeYAML implements Decoder.
func (t *EnvText) DecodeYAML(n *Node) error {
	t.Position = n.Position
	if slices.Contains(variable().FindAllString(n.Text, -1), "${") {
		return n.Errorf("%.60q: write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${", n.Key)
	}
	return n.Decode(&t.Text)
}

// Expand returns the text with its variables' values. A variable that is not set and has no default is an error.
func (t EnvText) Expand() (text string, err error) {
	text = variable().ReplaceAllStringFunc(t.Text, func(use string) string {
		if strings.HasSuffix(use, "${") {
			return "${"
		}
		name, fallback, hasDefault := strings.Cut(use[2:len(use)-1], ":-")
		value, set := os.LookupEnv(name)
		if value == "" && hasDefault {
			return fallback
		}
		if !set && err == nil {
			err = t.Errorf("the variable %s is not set; set it, or give a default as ${%s:-value}", name, name)
		}
		return value
	})
	if err != nil {
		return "", err
	}
	return text, nil
}
