package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	certificatesAPage = 30
	mostCertificates  = 1000
)

// certified is a certificate in a list.
type certified struct {
	ID          string                               `json:"id"`
	Agent       string                               `json:"agent"`
	Release     string                               `json:"release"`
	Time        time.Time                            `json:"time"`
	Verdict     certify.Verdict                      `json:"verdict"`
	Runs        int64                                `json:"runs"`
	Categories  map[certify.Category]certify.Verdict `json:"categories"`
	Failing     []string                             `json:"failing"`   // checks
	Unsettled   []string                             `json:"unsettled"` // checks that are inconclusive
	Baseline    string                               `json:"baseline,omitempty"`
	Regressions []string                             `json:"regressions"`
	Caveats     []string                             `json:"caveats"`
	FailedRuns  int64                                `json:"failed_runs"`
	Run         string                               `json:"run,omitempty"` // one to look at
}

// summarise keeps a certificate that cannot be read in its list, with the reason for a caveat.
func summarise(kept telemetry.KeptCertificate) certified {
	s := certified{
		ID: kept.ID, Agent: kept.Agent, Release: kept.Release, Time: kept.Time, Verdict: certify.Verdict(kept.Verdict),
		Failing: []string{}, Unsettled: []string{}, Regressions: []string{},
	}
	c, err := certify.FromKept(kept)
	if err != nil {
		s.Caveats = []string{err.Error()}
		return s
	}
	s.Runs, s.Categories, s.Caveats, s.FailedRuns = c.Runs, c.Categories, c.Caveats, c.Grading.Failed
	for _, category := range certify.Categories() {
		for _, m := range c.MetricsOf(category) {
			switch {
			case m.Verdict == certify.Fail && s.Run == "":
				s.Failing, s.Run = append(s.Failing, m.Name), m.Run
			case m.Verdict == certify.Fail:
				s.Failing = append(s.Failing, m.Name)
			case m.Verdict == certify.Inconclusive:
				s.Unsettled = append(s.Unsettled, m.Name)
			}
		}
	}
	if c.Baseline != nil {
		s.Baseline, s.Regressions = c.Baseline.Release, c.Baseline.Regressions
	}
	return s
}

// InOrder lists the categories as they are shown.
func (certified) InOrder() []certify.Category { return certify.Categories() }

// certificateList is the newest certificates of a release, an agent, or all.
type certificateList struct {
	Certificates []certified `json:"certificates"`
	Next         string      `json:"next,omitempty"`
}

func listCertificates(
	ctx context.Context, store telemetry.Store, agent, release string, skip int,
) (*certificateList, error) {
	kept, err := store.Certificates(ctx, agent, release, skip+certificatesAPage+1)
	if err != nil {
		return nil, fmt.Errorf("listing certificates: %w", err)
	}
	list := &certificateList{Certificates: []certified{}}
	if kept = kept[min(skip, len(kept)):]; len(kept) > certificatesAPage {
		kept = kept[:certificatesAPage]
		list.Next = link("/certificates", "agent", agent, "release", release, "skip", strconv.Itoa(skip+len(kept)))
	}
	for _, k := range kept {
		list.Certificates = append(list.Certificates, summarise(k))
	}
	return list, nil
}

func (c *console) loadCertificates(r *http.Request, store telemetry.Store) (view, error) {
	skip, err := wholeNumber(r, "skip", 0)
	if err != nil {
		return view{}, err
	}
	if skip > mostCertificates {
		return view{}, badRequest("This list ends after %d certificates; choose an agent and a release to see older ones.",
			mostCertificates)
	}
	list, err := listCertificates(r.Context(), store, r.FormValue("agent"), r.FormValue("release"), skip)
	return view{Template: "certificates", Title: "Certificates", Section: "certificates", Data: list}, err
}

// findCertificate looks among the newest first, since a store can only list certificates whole.
func findCertificate(ctx context.Context, store telemetry.Store, id, agent, release string) (*certify.Certificate, error) {
	for _, limit := range []int{10, 200, mostCertificates} {
		kept, err := store.Certificates(ctx, agent, release, limit)
		if err != nil {
			return nil, fmt.Errorf("listing certificates: %w", err)
		}
		if i := slices.IndexFunc(kept, func(k telemetry.KeptCertificate) bool { return k.ID == id }); i >= 0 {
			return certify.FromKept(kept[i])
		}
		if len(kept) < limit {
			break
		}
	}
	return nil, notFound("No certificate %q is kept, or it is too old to find without its agent and release.", id)
}
