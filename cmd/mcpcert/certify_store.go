package main

import (
	"context"
	"slices"
	"sync"

	"github.com/mcpcert/mcpcert/telemetry"
)

// releasesOnce is a store that lists its releases once for a certificate. Each listing is a pass over all runs, and
// most of a certificate's differ only in their agent and release.
type releasesOnce struct {
	telemetry.Store
	mutex  sync.Mutex
	listed map[telemetry.Filter][]telemetry.Release
}

func listingOnce(store telemetry.Store) *releasesOnce {
	return &releasesOnce{Store: store, listed: map[telemetry.Filter][]telemetry.Release{}}
}

func (s *releasesOnce) Releases(ctx context.Context, filter telemetry.Filter) ([]telemetry.Release, error) {
	wide := filter
	if filter.Release == "" || filter.Since.IsZero() && filter.Until.IsZero() { // naming a release widens a window
		wide.Agent, wide.Release = "", ""
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all, known := s.listed[wide]
	if !known {
		var err error
		if all, err = s.Store.Releases(ctx, wide); err != nil {
			return nil, err
		}
		s.listed[wide] = all
	}
	return slices.DeleteFunc(slices.Clone(all), func(r telemetry.Release) bool {
		return filter.Agent != "" && r.Agent != filter.Agent || filter.Release != "" && r.Release != filter.Release
	}), nil
}
