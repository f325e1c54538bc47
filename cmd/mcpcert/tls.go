package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/time/rate"
)

// tlsFlags turn TLS on for a listener.
type tlsFlags struct{ certificate, key string }

func (f *tlsFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.certificate, "tls-cert", "", "speak TLS on --listen, with the certificate in this PEM `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the PEM `FILE` of the key for --tls-cert")
}

// wrap returns the listener with TLS, if that was asked for. The files are read again once a minute, so that a
// renewed certificate needs no restart.
func (f *tlsFlags) wrap(listener net.Listener, log *slog.Logger) (net.Listener, error) {
	if *f == (tlsFlags{}) {
		return listener, nil
	}
	if f.certificate == "" || f.key == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		certificate, err := tls.LoadX509KeyPair(f.certificate, f.key)
		if err == nil {
			current.Store(&certificate)
		}
		return err
	}
	if err := load(); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	reload := rate.Sometimes{Interval: time.Minute}
	return tls.NewListener(listener, &tls.Config{
		NextProtos: []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			reload.Do(func() {
				if err := load(); err != nil {
					log.Warn("keeping the old TLS certificate", "cause", err)
				}
			})
			return current.Load(), nil
		},
	}), nil
}
