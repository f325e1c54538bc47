package clients

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Flags are flags of the proxy, by their names without dashes.
type Flags map[string]string

// Carried returns the names of the flags that Wrap writes besides --server, in their order.
func Carried() []string {
	return []string{"agent", "release", "run", "task", "capture", "config", "data", "store"}
}

// Args returns the carried flags as arguments.
func (f Flags) Args() (args []string) {
	for _, name := range Carried() {
		switch value := f[name]; {
		case strings.HasPrefix(value, "-"):
			args = append(args, "--"+name+"="+value)
		case value != "":
			args = append(args, "--"+name, value)
		}
	}
	return args
}

// front is the part of an entry's args that is the proxy's: "proxy", flags, and mostly "--".
type front struct {
	flags   []flag
	end     int // the index after the last flag
	command int // the index of the server's command
}

// flag takes up the items from first to last: one, or two if its value is apart.
type flag struct {
	name, value string
	first, last int
}

// readFront returns nil unless the items are arguments of mcpcert proxy, be they written by Wrap or by hand.
func readFront(items []*node) *front {
	f, i, isProxy := new(front), 0, false
	for ; i < len(items) && items[i].text != "--"; i++ {
		word, isFlag := strings.CutPrefix(items[i].text, "--")
		if !isFlag {
			if isProxy || word != "proxy" {
				break
			}
			isProxy = true
			continue
		}
		name, value, joined := strings.Cut(word, "=")
		found := flag{name, value, i, i}
		// A server's name can be anything. Another flag that is followed by dashes is one that takes no value.
		if !joined && i+1 < len(items) && (name == "server" || !strings.HasPrefix(items[i+1].text, "--")) {
			i++
			found.value, found.last = items[i].text, i
		}
		f.flags = append(f.flags, found)
	}
	if !isProxy {
		return nil
	}
	f.end, f.command = i, i
	if i < len(items) && items[i].text == "--" {
		f.command++
	}
	return f
}

func (f *front) values() Flags {
	values := Flags{}
	for _, flag := range f.flags {
		values[flag.name] = flag.value
	}
	return values
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z]:)?[/\\]`) })

// wrappedAs knows Wrap's own work by its shape, whatever the program was called then.
func (f *front) wrappedAs(name, command string) bool {
	return absolutePath().MatchString(command) && f.command > f.end && len(f.flags) > 0 &&
		f.flags[0].name == "server" && f.flags[0].value == name && absolutePath().MatchString(f.values()["data"])
}

// serverFlag names a server. Its spelling holds the one fact that a wrapped entry would otherwise lose: whether it had
// an empty list of args or none. Unlike a comment or white space, that survives a client that writes its file anew.
func serverFlag(name string, emptyArgs bool) []string {
	if emptyArgs {
		return []string{"--server=" + name}
	}
	return []string{"--server", name}
}

func (f *front) hadEmptyArgs() bool {
	return slices.ContainsFunc(f.flags, func(flag flag) bool { return flag.name == "server" && flag.first == flag.last })
}
