package generate

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	maxKnown       = 40 // values under one key
	maxKnownLength = 200
	maxLines       = 500 // read of one text
)

// The keys of values that are known by their shape. No name has such a key.
const (
	fileKey   = "/file"
	folderKey = "/folder"
)

// pool holds real values by the key of their name, in the order found.
type pool map[string][]any

func (p pool) add(key string, value any) {
	text, isText := value.(string)
	if _, isNumber := value.(json.Number); !isNumber && (!isText || text == "" || len(text) > maxKnownLength) ||
		fleeting(text) || strings.Contains(text, telemetry.Redacted) || strings.Contains(text, "\n") {
		return
	}
	if len(p[key]) < maxKnown && !slices.Contains(p[key], value) {
		p[key] = append(p[key], value)
	}
}

func (p pool) addPath(name string) {
	if hidden(name) {
		return
	}
	if hasExtension(name) {
		p.add(fileKey, name)
	} else {
		p.add(folderKey, name)
	}
}

// pick returns a value for the field, by its shape or its name.
func (p pool) pick(t *tool, f field, dice *rand.Rand) (any, bool) {
	keys := []string{keyOf(f.name)}
	if t.holdsPath(f) {
		keys = []string{t.pathKey(f)}
	} else if nouns := t.meaning.nouns(); len(nouns) > 0 {
		keys = []string{nouns[0] + keys[0], keys[0]} // the id of get_order is an order's
	}
	if hasWord(words(f.name), "query q keyword term") {
		keys = append(keys, "name", "title")
	}
	for _, key := range keys {
		if fit := slices.DeleteFunc(slices.Clone(p[key]), func(v any) bool { return !f.takes(v) }); len(fit) > 0 {
			return oneOf(dice, fit), true
		}
	}
	return nil, false
}

func (t *tool) pathKey(f field) string {
	if t.wantsFolder(f) {
		return folderKey
	}
	return fileKey
}

// known is what is known to be real on one server.
type known struct {
	seen  pool   // in results
	taken pool   // in the arguments of calls that succeeded
	used  pool   // the folders that recorded calls worked in
	home  string // the folder in which tasks make their own files
}

// usedFolders returns a few of the folders of recorded calls, the outermost first.
func (k *known) usedFolders(few int) []any {
	folders := slices.SortedStableFunc(slices.Values(k.used[folderKey]), func(a, b any) int {
		return len(a.(string)) - len(b.(string))
	})
	return folders[:min(len(folders), few)]
}

// learnArguments notes the values of a call that succeeded.
func (k *known) learnArguments(t *tool, arguments object) {
	walk(arguments, "", "", func(name, _ string, value any) {
		f := field{node: node{"type": typeOf(value)}, name: name}
		if text, ok := value.(string); ok && t.holdsPath(f) {
			if !hidden(text) {
				k.taken.add(t.pathKey(f), text)
			}
			return
		}
		k.taken.add(keyOf(name), value)
	})
}

// learnOutput notes the values in a call's output. Folder is the one that the call asked about, if any.
func (k *known) learnOutput(t *tool, output any, folder string) {
	noun := ""
	if nouns := t.meaning.nouns(); len(nouns) > 0 {
		noun = nouns[len(nouns)-1]
	}
	walk(output, "", noun, func(name, parent string, value any) {
		k.learnValue(name, parent, value)
		text, _ := value.(string)
		if inner := decode([]byte(text)); typeOf(inner) == "object" || typeOf(inner) == "array" {
			k.learnOutput(t, inner, folder)
			return
		}
		lines := strings.SplitN(text, "\n", maxLines+1)
		for _, line := range lines[:min(len(lines), maxLines)] {
			line = strings.TrimSpace(line)
			if absolutePath().MatchString(line) {
				k.seen.addPath(line)
			} else if label, rest, ok := strings.Cut(line, ": "); ok {
				k.learnValue(label, noun, strings.TrimSpace(rest))
			} else if entry := listedName().FindStringSubmatch(line); entry != nil && folder != "" && listsNames(name, parent, noun) {
				k.seen.addPath(within(folder, entry[1]))
			}
		}
	})
}

// listsNames tells the entries of a folder from their other properties, and from the entries of folders within.
func listsNames(name, parent, noun string) bool {
	return hasWord([]string{keyOf(name)}, "content text result name path file entry") && parent != "children" ||
		name == "" && parent == noun
}

func (k *known) learnValue(name, parent string, value any) {
	if name != "" {
		k.seen.add(keyOf(name), value)
		k.seen.add(keyOf(parent)+keyOf(name), value) // the id in a list of orders is an order_id
	}
}

// walk visits each plain value in JSON, with its key and the key above that.
func walk(value any, name, parent string, visit func(name, parent string, value any)) {
	switch value := value.(type) {
	case object:
		if name != "" && !hasWord([]string{keyOf(name)}, "result item data content") {
			parent = name
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(value[key], key, parent, visit)
		}
	case []any:
		for _, item := range value {
			walk(item, name, parent, visit)
		}
	default:
		visit(name, parent, value)
	}
}
