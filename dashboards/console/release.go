package console

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/report"
	"github.com/mcpcert/mcpcert/telemetry"
)

// releasePage is a release with one of its certificates.
type releasePage struct {
	Agent   string `json:"agent"`
	Release string `json:"release"`
	// Certificate is nil while it is being made.
	Certificate *certify.Certificate `json:"certificate"`
	// Preview says that none is kept, and that this one was made for the page.
	Preview bool             `json:"preview"`
	History *certificateList `json:"history"`

	Body template.HTML `json:"-"`
}

// Superseded returns the latest certificate, if the page shows an earlier one.
func (p *releasePage) Superseded() *certified {
	if all := p.History.Certificates; len(all) > 0 && p.Certificate != nil && all[0].ID != p.Certificate.ID {
		return &all[0]
	}
	return nil
}

// certificatePage is a releasePage whose JSON is the certificate alone, as certify prints it.
type certificatePage struct{ *releasePage }

func (p certificatePage) MarshalJSON() ([]byte, error) { return json.Marshal(p.Certificate) }

func (c *console) loadRelease(r *http.Request, store telemetry.Store) (view, error) {
	ctx, deadline := r.Context(), time.Now().Add(patience)
	p := &releasePage{Agent: r.FormValue("agent"), Release: r.FormValue("release")}
	v := view{Template: "release", Title: p.Agent + " " + p.Release, Section: "releases", Data: p}
	err := checkRelease(ctx, store, p.Agent, p.Release)
	if ticket := r.FormValue("making"); ticket != "" && err == nil {
		var made bool
		_, made, err = await(c.making, ticket, time.Hour, deadline,
			func(context.Context) (*certify.Certificate, error) { return nil, nil }) // it is long over
		v.Pending = !made
	}
	if err == nil {
		p.History, err = listCertificates(ctx, store, p.Agent, p.Release, 0)
	}
	switch {
	case err != nil || v.Pending:
	case len(p.History.Certificates) > 0:
		p.Certificate, err = findCertificate(ctx, store, p.History.Certificates[0].ID, p.Agent, p.Release)
	default:
		p.Certificate, p.Preview, err = await(c.slow, fmt.Sprintf("preview %q %q", p.Agent, p.Release), trafficLife, deadline,
			func(ctx context.Context) (*certify.Certificate, error) {
				return c.certify(ctx, store, p.Agent, p.Release)
			})
		v.Pending = !p.Preview
	}
	if err != nil || v.Pending || wantsJSON(r) {
		return v, err
	}
	return v, c.draw(ctx, store, p)
}

func checkRelease(ctx context.Context, store telemetry.Store, agent, release string) error {
	if agent == "" || release == "" {
		return badRequest("Name an agent and a release.")
	}
	filter := telemetry.Filter{Labels: telemetry.Labels{Agent: agent, Release: release}}
	for _, err := range store.Runs(ctx, telemetry.RunQuery{Filter: filter, Last: 1, SkipResults: true}) {
		return err
	}
	if kept, err := store.Certificates(ctx, agent, release, 1); err != nil || len(kept) > 0 {
		return err
	}
	return notFound("No run of %q, release %q, is on record.", agent, release)
}

func (c *console) loadCertificate(r *http.Request, store telemetry.Store) (view, error) {
	ctx := r.Context()
	found, err := findCertificate(ctx, store, r.PathValue("id"), r.FormValue("agent"), r.FormValue("release"))
	if err != nil {
		return view{}, err
	}
	p := &releasePage{Agent: found.Agent, Release: found.Release, Certificate: found}
	v := view{Template: "release", Title: "Certificate " + found.ID, Section: "certificates", Data: certificatePage{p}}
	if wantsJSON(r) {
		return v, nil
	}
	if p.History, err = listCertificates(ctx, store, p.Agent, p.Release, 0); err != nil {
		return v, err
	}
	return v, c.draw(ctx, store, p)
}

func (c *console) draw(ctx context.Context, store telemetry.Store, p *releasePage) error {
	grader, _ := c.grader(p.Agent) // a kept certificate can be read though its suite no longer can
	dossier, err := report.Gather(ctx, store, p.Certificate, grader)
	if err != nil {
		return err
	}
	p.Body, err = report.HTMLBody(dossier, report.Links{
		Release:     releaseLink,
		Certificate: func(agent, release, id string) string { return certificateLink(id, agent, release) },
		Run: func(agent, release, run string, call int) string {
			return runAddress{Labels: telemetry.Labels{Agent: agent, Release: release, Run: run}}.Call(call)
		},
	})
	return err
}

// certify holds all of a release against its predecessor, as a night does its window.
func (c *console) certify(ctx context.Context, store telemetry.Store, agent, release string) (*certify.Certificate, error) {
	request, err := c.Request(telemetry.Filter{Labels: telemetry.Labels{Agent: agent, Release: release}})
	if err != nil {
		return nil, err
	}
	request.Baseline = certify.Against{Release: certify.Previous}
	return certify.Make(ctx, store, request)
}

// certifyNow makes and keeps a certificate. A program waits for it, and a browser on the release's page.
func (c *console) certifyNow(r *http.Request, store telemetry.Store) (next string, result any, err error) {
	agent, release, ticket := r.FormValue("agent"), r.FormValue("release"), rand.Text()
	if err := checkRelease(r.Context(), store, agent, release); err != nil {
		return "", nil, err
	}
	work := func(ctx context.Context) (*certify.Certificate, error) {
		made, err := c.certify(ctx, store, agent, release)
		if err != nil {
			return nil, err
		}
		return made, made.Keep(ctx, store)
	}
	if wantsJSON(r) {
		result, _, err = await(c.making, ticket, 0, time.Now().Add(24*time.Hour), work)
		return "", result, err
	}
	if _, made, err := await(c.making, ticket, time.Hour, time.Now().Add(patience), work); made {
		return releaseLink(agent, release), nil, err
	}
	return link("/release", "agent", agent, "release", release, "making", ticket), nil, nil
}
