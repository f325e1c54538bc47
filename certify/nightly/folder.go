package nightly

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fileName returns a name for a label that no other label has, even where case or the form of an accent makes no
// difference. A plain label is its own name. Any other ends in ~ and a digest, as no plain one can.
func fileName(label string) string {
	const longest = 48
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, strings.ToLower(label))
	name = strings.Trim(name[:min(len(name), longest)], ".-_")
	if name == label && name != "" && !isDevice(name) {
		return name
	}
	return strings.ReplaceAll(name, ".", "-") + "~" + digest(label)[:20]
}

// isDevice reports whether Windows takes the name for a device, as it does with any extension.
func isDevice(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	numbered := len(stem) == 4 && stem[3] >= '0' && stem[3] <= '9' && (stem[:3] == "com" || stem[:3] == "lpt")
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, stem)
}

func filesOf(agent, release string) Files {
	dir := "agents/" + fileName(agent)
	files := Files{AgentBadge: dir + "/badge.svg"}
	if release != "" {
		base := dir + "/releases/" + fileName(release)
		files.HTML, files.JSON, files.Markdown = base+".html", base+".json", base+".md"
		files.JUnit, files.Badge = base+".xml", base+".svg"
	}
	return files
}

// folder goes on after a failure, and keeps the first.
type folder struct {
	dir string
	err error
}

func (f *folder) note(name string, err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("writing %s to %s: %w", name, f.dir, err)
	}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) write(name string, render func(io.Writer) error) {
	var whole bytes.Buffer
	err := render(&whole)
	if err == nil {
		err = replaceFile(f.path(name), whole.Bytes())
	}
	f.note(name, err)
}

func (f *folder) remove(names ...string) {
	for _, name := range names {
		if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
			f.note(name, err)
		}
	}
}

// replaceFile lets a reader see the old file or the new, whole. The umask decides who may read it.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), "."+unique()), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
