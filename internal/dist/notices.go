package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// module is one that is linked in.
type module struct {
	dir      string
	packages []string // their folders
}

// notices gathers the licences of Go and of every module that the platform's program links.
func (p platform) notices() ([]byte, error) {
	const format = "{{if .Standard}}Go\t{{.Root}}\t{{.Dir}}" +
		"{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	listed, err := p.goTool("list", "-deps", "-f", format, program)
	if err != nil {
		return nil, err
	}
	modules := map[string]module{}
	for line := range strings.SplitSeq(listed, "\n") {
		if fields := strings.Split(line, "\t"); len(fields) == 3 {
			modules[fields[0]] = module{fields[1], append(modules[fields[0]].packages, fields[2])}
		}
	}
	return writeNotices(modules)
}

func writeNotices(modules map[string]module) ([]byte, error) {
	text := []byte("The mcpcert program contains the software below, under these terms.\n")
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		licences := modules[name].licences()
		if len(licences) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s", name, modules[name].dir)
		}
		for _, licence := range licences {
			content, err := os.ReadFile(filepath.Join(modules[name].dir, licence))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n======== %s: %s\n\n%s", name, licence, content)
		}
	}
	return text, nil
}

// licences looks from each linked package up to the module's top, since borrowed code keeps its licence beside it.
func (m module) licences() (paths []string) {
	named := regexp.MustCompile(`(?i)(^|[-_.])(licen[cs]es?|copying|copyright|notices?|patents)($|[-_.])`)
	for _, dir := range m.packages {
		for ; len(dir) >= len(m.dir); dir = filepath.Dir(dir) {
			entries, _ := os.ReadDir(dir) // go has just read it
			for _, entry := range entries {
				if name := entry.Name(); !entry.IsDir() && filepath.Ext(name) != ".go" && named.MatchString(name) {
					paths = append(paths, filepath.ToSlash(filepath.Join(dir, name)[len(m.dir)+1:]))
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
