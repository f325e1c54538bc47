package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mcpcert/mcpcert/internal/access"
	"github.com/mcpcert/mcpcert/telemetry"
	"github.com/mcpcert/mcpcert/telemetry/metrics"
	"github.com/mcpcert/mcpcert/telemetry/recorder"
	"github.com/mcpcert/mcpcert/telemetry/transcript"
)

// maxPosted is the most that one POST of run objects may hold.
const maxPosted = 64 << 20

type adminFlags struct {
	address, token string
	maxLabelSets   int
}

func (f *adminFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "admin", "", "serve /metrics, /healthz and POST /api/runs at this `ADDR`")
	flags.StringVar(&f.token, "admin-token", "", "the bearer `TOKEN` for --admin, which it must have off loopback")
	flags.IntVar(&f.maxLabelSets, "max-label-sets", metrics.DefaultMaxLabelSets,
		"how many combinations of agent, release, server and tool /metrics counts apart")
}

// newRecorder has the recorder count its calls only if there is a listener to show them.
func (r *recording) newRecorder(f *adminFlags) telemetry.Recorder {
	if f.address == "" {
		r.recorder = recorder.New(r.spool, r.settings)
		return r.recorder
	}
	r.metrics = metrics.New(r.spool.shipper, r.settings, metrics.Options{MaxLabelSets: f.maxLabelSets, Version: version()})
	r.recorder = r.metrics.Recorder
	return r.metrics
}

// startAdmin opens the admin listener, if there is to be one. stop is never nil.
func (a *app) startAdmin(f *adminFlags, r *recording) (stop func(), err error) {
	if f.address == "" {
		return func() {}, nil
	}
	if f.maxLabelSets < 1 {
		return func() {}, errors.New("--max-label-sets must be 1 or more")
	}
	token := strings.TrimSpace(f.token)
	if host, _, _ := splitAddress(f.address); token == "" && host != "" && !access.IsLoopback(host) {
		return func() {}, errors.New("--admin is not on loopback, so it needs a token: set MCPCERT_ADMIN_TOKEN or --admin-token")
	}
	listener, err := listen("--admin", f.address)
	if err != nil {
		return func() {}, err
	}
	routes := http.NewServeMux()
	// A probe has no token, and learns nothing here but that the proxy lives.
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.Handle("GET /metrics", access.Guard(token, r.metrics.Handler()))
	routes.Handle("POST /api/runs", access.Guard(token, http.HandlerFunc(r.postRuns)))
	server := &http.Server{
		Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelDebug),
	}
	go server.Serve(listener) //nolint:errcheck // it ends only at stop
	a.log.Info("admin", "address", listener.Addr().String())
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
	}, nil
}

type postedRuns struct {
	Recorded int    `json:"recorded"`
	Error    string `json:"error,omitempty"`
}

// postRuns is annotate over HTTP. It answers once the objects are in the journal, all of them or none.
func (r *recording) postRuns(w http.ResponseWriter, request *http.Request) {
	status, answer := http.StatusOK, postedRuns{}
	stage := r.spool.place.newStage(r.spool.exports)
	defer stage.Abort()
	runs := recorder.NewRuns(stage, r.settings, nil)
	var err error
	for run, cause := range transcript.Read(http.MaxBytesReader(w, request.Body, maxPosted), "body") {
		if err = cause; err == nil {
			runs.Annotate(run)
			answer.Recorded++
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		status, err = http.StatusRequestEntityTooLarge, errors.New("the body is over 64 MiB; post fewer runs at a time")
	} else if err != nil {
		status = http.StatusBadRequest
	} else if err = stage.Commit(); err != nil {
		status = http.StatusServiceUnavailable
	}
	if r.spool.shipper.Wake(); err != nil {
		answer = postedRuns{Error: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = jsonLines(w).Encode(answer)
}
