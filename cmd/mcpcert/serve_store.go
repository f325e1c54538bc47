package main

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/shipper"
)

// standingStore is the store of a process that lives long. It may be down at the start, and come up later.
type standingStore struct {
	place storePlace
	log   *slog.Logger

	mu    sync.Mutex
	store telemetry.Store
}

func (a *app) newStandingStore() (*standingStore, error) {
	place, err := a.findStore()
	return &standingStore{place: place, log: a.log}, err
}

func (s *standingStore) open(ctx context.Context) (telemetry.Store, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store != nil {
		return s.store, nil
	}
	store, err := s.place.open(ctx)
	if err == nil {
		s.store = store
	}
	return store, err
}

// shipped returns the store with all that waited in the journal, as a certificate needs it.
func (s *standingStore) shipped(ctx context.Context) (telemetry.Store, error) {
	if err := shipper.Drain(ctx, s.place.journal, s.place.destination(s.open), s.log); err != nil {
		return nil, fmt.Errorf("records wait in the journal: %w", err)
	}
	return s.open(ctx)
}

// shipFirst gives the first page what is waiting, unless that takes long.
func (s *standingStore) shipFirst(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := s.shipped(ctx); err != nil {
		s.log.Warn("the store is not ready; trying on", "store", s.place, "cause", err)
	}
}

// keepShipping takes in what dead proxies left. A page does not wait for that: living ones ship their own.
func (s *standingStore) keepShipping(ctx context.Context) {
	ticker := time.NewTicker(5 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if _, err := s.shipped(ctx); err != nil {
				s.log.Debug("shipping the journal", "cause", err)
			}
		}
	}
}

func (s *standingStore) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store != nil {
		_ = s.store.Close()
	}
}
