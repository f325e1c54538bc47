package source

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify/source/internal/code"
	"github.com/mcpcert/mcpcert/telemetry"
)

// lists puts each tool with its server. Of two with one name, the one with less left unread is kept, or else the first.
func lists(f *folder, findings *code.Findings) []telemetry.ToolList {
	var servers []code.Server
	tools := map[string][]*code.Draft{}
	for _, d := range findings.Tools {
		server := serverOf(f, findings.Servers, d)
		list := tools[server.Name]
		if list == nil {
			servers = append(servers, server)
		}
		i := slices.IndexFunc(list, func(other *code.Draft) bool { return other.Name == d.Name })
		if i < 0 {
			tools[server.Name] = append(list, d)
			continue
		}
		if len(d.Gaps) < len(list[i].Gaps) {
			list[i], d = d, list[i]
		}
		kept := list[i]
		if d.Pos != kept.Pos && (d.Description != kept.Description || !bytes.Equal(d.InputSchema, kept.InputSchema)) {
			findings.Unread(d.Pos,
				fmt.Sprintf("tool %q is defined twice: the one at %s:%d is used", d.Name, kept.File, kept.Line))
		}
	}
	var result []telemetry.ToolList
	for _, server := range servers {
		list := telemetry.ToolList{Server: server.Name, Version: server.Version}
		for _, d := range tools[server.Name] {
			list.Tools = append(list.Tools, d.Tool)
			for _, gap := range d.Gaps {
				findings.Unread(gap.Pos, fmt.Sprintf("tool %q: %s", d.Name, gap.Reason))
			}
		}
		result = append(result, list)
	}
	slices.SortFunc(result, func(a, b telemetry.ToolList) int { return cmp.Compare(a.Server, b.Server) })
	return result
}

// serverOf returns the server that is named above the tool in its file, or else the only one in its project.
func serverOf(f *folder, servers []code.Server, d *code.Draft) code.Server {
	var inFile, inProject code.Server
	if d.OfAgent {
		return code.Server{}
	}
	several, project := false, f.project(d.File)
	for _, s := range servers {
		if s.Name == d.Server {
			return s
		}
		if s.File == d.File && (inFile.Name == "" || s.Line <= d.Line) {
			inFile = s
		}
		if f.project(s.File) == project {
			several = several || inProject.Name != "" && inProject.Name != s.Name
			inProject = s
		}
	}
	if several {
		return inFile
	}
	return cmp.Or(inFile, inProject)
}
