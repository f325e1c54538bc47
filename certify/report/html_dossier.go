package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/mcpcert/mcpcert/certify"
	"github.com/mcpcert/mcpcert/certify/grade"
	"github.com/mcpcert/mcpcert/telemetry"
)

// How far Gather reads.
const (
	earlierOfRelease = 30
	earlierOfAgent   = 60
	earlierReleases  = 11
)

// Dossier is a certificate with what its HTML report shows beside it. One with only a Certificate is valid.
type Dossier struct {
	Certificate *certify.Certificate

	nights   []*certify.Certificate // the release's earlier certificates, oldest first
	releases []*certify.Certificate // the latest certificate of each other release
	examples []example
}

// Gather reads the agent's earlier certificates, and some of the runs that c cites. The grader should be the one
// that made c. Runs that are gone and certificates that cannot be read are left out.
func Gather(ctx context.Context, store telemetry.Store, c *certify.Certificate, grader grade.Grader) (*Dossier, error) {
	d := &Dossier{Certificate: c}
	if err := d.readEarlier(ctx, store); err != nil {
		return nil, fmt.Errorf("reading earlier certificates: %w", err)
	}
	if err := d.readExamples(ctx, store, grader); err != nil {
		return nil, fmt.Errorf("reading example runs: %w", err)
	}
	return d, nil
}

func (d *Dossier) readEarlier(ctx context.Context, store telemetry.Store) error {
	c := d.Certificate
	own, err := d.keptBefore(ctx, store, c.Release, earlierOfRelease)
	if err != nil {
		return err
	}
	for _, kept := range own {
		if earlier := d.alike(kept); earlier != nil {
			d.nights = append(d.nights, earlier)
		}
	}
	slices.Reverse(d.nights)

	all, err := d.keptBefore(ctx, store, "", earlierOfAgent)
	if err != nil {
		return err
	}
	seen := map[string]bool{c.Release: true}
	for _, kept := range all {
		if seen[kept.Release] || len(d.releases) == earlierReleases {
			continue
		}
		if earlier := d.alike(kept); earlier != nil {
			seen[kept.Release], d.releases = true, append(d.releases, earlier)
		}
	}
	slices.Reverse(d.releases)
	return nil
}

// keptBefore lists up to so many certificates that are no later than the dossier's, newest first. A store lists
// only from its newest, so for an old certificate it has to be asked for more.
func (d *Dossier) keptBefore(ctx context.Context, store telemetry.Store, release string, most int,
) ([]telemetry.KeptCertificate, error) {
	c := d.Certificate
	for limit := most + 1; ; limit *= 4 {
		kept, err := store.Certificates(ctx, c.Agent, release, limit)
		if err != nil {
			return nil, err
		}
		ended := len(kept) < limit || limit > 8*most
		kept = slices.DeleteFunc(kept, func(k telemetry.KeptCertificate) bool { return k.ID == c.ID || k.Time.After(c.Time) })
		if ended || len(kept) >= most/2 {
			return kept[:min(len(kept), most)], nil
		}
	}
}

// alike reads a certificate, unless it is of another scope, whose figures would say nothing of a trend.
func (d *Dossier) alike(kept telemetry.KeptCertificate) *certify.Certificate {
	c, err := certify.FromKept(kept)
	if err != nil || c.Scope != d.Certificate.Scope {
		return nil
	}
	c.Results = nil // large, and not shown
	return c
}

func (d *Dossier) previous() *certify.Certificate {
	if len(d.nights) == 0 {
		return nil
	}
	return d.nights[len(d.nights)-1]
}
