package console

import (
	"html/template"
	"net/url"

	"github.com/mcpcert/mcpcert/telemetry"
)

func linkFuncs() template.FuncMap {
	return template.FuncMap{"link": link, "runLink": runLink, "releaseLink": releaseLink, "certificateLink": certificateLink}
}

// link returns a path with a query, given as names and values. It leaves out the values that are empty.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Add(pairs[i], pairs[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// runLink leads to a run. The agent and the release tell apart runs that share an id, and may be empty.
func runLink(run, agent, release string) string {
	return runAddress{Labels: telemetry.Labels{Agent: agent, Release: release, Run: run}}.To("")
}

func releaseLink(agent, release string) string {
	return link("/release", "agent", agent, "release", release)
}

func certificateLink(id, agent, release string) string {
	return link("/certificates/"+url.PathEscape(id), "agent", agent, "release", release)
}
