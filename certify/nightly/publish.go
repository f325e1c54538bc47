package nightly

import (
	"context"
	"io"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/internal/termtext"
)

// publish writes the night's files. The indexes come last, so that they lead only to what is there.
func (w *work) publish(ctx context.Context, n *Night) error {
	if w.options.Out == "" {
		return nil
	}
	out, index := &folder{dir: w.options.Out}, report.Night{Time: n.Until, Since: n.Since}
	for i := range n.Entries {
		w.publishEntry(ctx, out, &n.Entries[i])
		index.Releases = append(index.Releases, w.indexed(n.Entries[i]))
	}
	for agent, entries := range byAgent(n.Entries) {
		out.write(entries[0].Files.AgentBadge, badge(agent, worst(entries)))
	}
	for _, agent := range n.retired {
		out.remove(filesOf(agent, "").AgentBadge)
	}
	out.write("badge.svg", badge("mcpcert", n.Verdict))
	out.write("index.json", n.WriteJSON)
	out.write("index.html", func(to io.Writer) error { return report.Index(to, index) })
	return out.err
}

func (w *work) publishEntry(ctx context.Context, out *folder, e *Entry) {
	files, c := filesOf(e.Agent, e.Release), e.certificate
	if e.Files = files; e.Release == "" {
		return
	}
	out.write(files.Badge, badge(e.Agent+" "+e.Release, e.Verdict))
	if c == nil { // an earlier night's pass must not stand for this one
		out.remove(files.HTML, files.JSON, files.Markdown, files.JUnit)
		e.Files = Files{Badge: files.Badge, AgentBadge: files.AgentBadge}
		return
	}
	out.write(files.JSON, func(to io.Writer) error { return report.JSON(to, c) })
	out.write(files.Markdown, func(to io.Writer) error { return report.Markdown(to, c) })
	out.write(files.JUnit, func(to io.Writer) error { return report.JUnit(to, c) })
	out.write(files.HTML, func(to io.Writer) error {
		dossier, err := report.Gather(ctx, w.store, c, e.grader)
		if err != nil {
			return err
		}
		return report.HTML(to, dossier)
	})
}

func (w *work) indexed(e Entry) report.NightRelease {
	r := report.NightRelease{
		Agent: e.Agent, Release: e.Release, Certificate: e.certificate, Report: e.Files.HTML, Silent: e.Verdict == Silent,
	}
	if !e.LastSeen.IsZero() {
		r.LastSeen = e.LastSeen.In(w.Zone())
	}
	if e.Verdict == Broken {
		r.Problem = e.Reason
	}
	if change, _ := e.change(w.standings[e.Agent].value.Entries); w.current(e.Agent) {
		r.Previous = change.Previous
	}
	return r
}

func badge(label string, verdict certify.Verdict) func(io.Writer) error {
	return func(w io.Writer) error { return report.Badge(w, label, verdict) }
}

// WriteJSON writes the night as index.json has it.
func (n *Night) WriteJSON(w io.Writer) error {
	encoder := termtext.JSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(n)
}
