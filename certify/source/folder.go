package source

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
	"github.com/mcpcert/mcpcert/internal/textfile"
)

const (
	maxFileBytes  = 1 << 20
	maxTotalBytes = 64 << 20
	maxEntries    = 200_000
	maxDepth      = 32
)

// folder is the code under a directory, which no link can lead out of.
type folder struct {
	root     *os.Root
	findings *code.Findings
	files    []string
	projects map[string]bool // the directories with a manifest
}

func openFolder(dir string, findings *code.Findings) (*folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, findings: findings, projects: map[string]bool{}}
	entries, total := 0, int64(0)
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxEntries || total > maxTotalBytes {
			return fmt.Errorf("%s has more than %d files or %d MiB of code: name the folder of one server or agent",
				dir, maxEntries, maxTotalBytes>>20)
		}
		switch {
		case name == ".":
			return err
		case err != nil:
			f.refuse(name, err.Error())
		case entry.IsDir():
			return f.enter(name)
		default:
			total += f.add(name, entry)
		}
		return nil
	})
	if err != nil {
		root.Close()
		return nil, err
	}
	slices.Sort(f.files)
	return f, nil
}

func (f *folder) refuse(file, reason string) { f.findings.Unread(code.Pos{File: file}, reason) }

func skipsDirectory(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "vendor", "third_party", "site-packages",
		"venv", "__pycache__", "dist", "build", "out", "target", "coverage", "test", "tests", "__tests__", "__mocks__",
		"testdata", "e2e"}, name)
}

func (f *folder) enter(dir string) error {
	if _, err := f.root.Lstat(path.Join(dir, "pyvenv.cfg")); err == nil || skipsDirectory(path.Base(dir)) {
		return fs.SkipDir
	}
	if strings.Count(dir, "/") >= maxDepth {
		f.refuse(dir, fmt.Sprintf("the folder is more than %d deep", maxDepth))
		return fs.SkipDir
	}
	return nil
}

func skipsFile(name string) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	return strings.HasPrefix(name, ".") || name == "conftest.py" || strings.HasPrefix(name, "test_") && name == stem+".py" ||
		slices.ContainsFunc([]string{"_test", ".test", ".spec", ".d", ".min"},
			func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}

// add lists a file if it is code, and returns its size.
func (f *folder) add(name string, entry fs.DirEntry) int64 {
	base := entry.Name()
	if slices.Contains([]string{"go.mod", "package.json", "pyproject.toml", "setup.py"}, base) {
		f.projects[path.Dir(name)] = true
	}
	isCode := (isRead(name) || isPrompt(name) || otherLanguage(name) != "") && !skipsFile(base)
	isLink := entry.Type()&fs.ModeSymlink != 0
	if !isCode && (!isLink || path.Ext(base) != "" || skipsDirectory(base)) && base != "go.mod" {
		return 0
	}
	switch info, err := f.root.Stat(name); {
	case err != nil && isLink:
		f.refuse(name, "the link is not followed: it leads out of the folder, or nowhere")
	case err != nil:
		f.refuse(name, err.Error())
	case isLink || !info.Mode().IsRegular(): // what a link leads to is read under its own name
	case info.Size() > maxFileBytes:
		f.refuse(name, fmt.Sprintf("the file is larger than %d MiB", maxFileBytes>>20))
	default:
		f.files = append(f.files, name)
		return info.Size()
	}
	return 0
}

// Files lists the files with one of the extensions, in order.
func (f *folder) Files(extensions ...string) []string {
	return slices.DeleteFunc(slices.Clone(f.files), func(file string) bool {
		return !slices.Contains(extensions, path.Ext(file))
	})
}

// Text returns a file's text, with LF line ends.
func (f *folder) Text(name string) (string, bool) {
	file, err := f.root.Open(name)
	if err != nil {
		f.refuse(name, err.Error())
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(textfile.NewReader(io.LimitReader(file, maxFileBytes)))
	switch {
	case err != nil:
		f.refuse(name, err.Error())
	case bytes.IndexByte(data, 0) >= 0:
		f.refuse(name, "the file is not text")
	default:
		return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), true
	}
	return "", false
}

// project returns the nearest directory above file that has a manifest.
func (f *folder) project(file string) string {
	dir := path.Dir(file)
	for dir != "." && !f.projects[dir] {
		dir = path.Dir(dir)
	}
	return dir
}
