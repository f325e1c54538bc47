package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpcert/mcpcert/internal/textfile"
	"github.com/mcpcert/mcpcert/telemetry/redact"
)

// The key of anonymous capture has no flag, since any user of a machine can read a command line.
const (
	keyVariable = "MCPCERT_ANONYMOUS_KEY"
	keyFile     = "anonymous.key"
)

// givenKey returns the key of the variable, else of the configuration, else nil.
func (a *app) givenKey() (*redact.Key, error) {
	secret, source := os.Getenv(keyVariable), keyVariable
	if secret == "" {
		setting := a.config.Privacy.AnonymousKey
		if setting.Text == "" {
			return nil, nil
		}
		var err error
		if secret, err = setting.Expand(); err != nil {
			return nil, err
		}
		source = fmt.Sprint(setting.Position, ": anonymous_key")
	}
	key, err := redact.NewKey(secret)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return key, nil
}

// recordingKey returns the key that was given, else the data folder's, which it makes if there is none.
func (a *app) recordingKey() (*redact.Key, error) {
	if key, err := a.givenKey(); key != nil || err != nil {
		return key, err
	}
	dir, err := a.dataPath()
	if err != nil {
		return nil, err
	}
	key, err := readKey(dir)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = makeKey(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("the key for anonymous capture: %w", err)
	}
	return key, nil
}

// seekRecordingKey looks for the key in the background until it is found. It holds up the start only for a moment.
func (a *app) seekRecordingKey(ctx context.Context) func() *redact.Key {
	const patience, retryEvery = time.Second, 2 * time.Second
	var found atomic.Pointer[redact.Key]
	tried := make(chan struct{})
	go func() {
		key, err := a.recordingKey()
		if found.Store(key); err != nil {
			a.log.Warn("personal values are recorded as [REDACTED], and cannot be graded, until there is a key", "cause", err)
		}
		for close(tried); key == nil; found.Store(key) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(retryEvery):
				key, _ = a.recordingKey()
			}
		}
	}()
	select {
	case <-tried:
	case <-time.After(patience):
		a.log.Warn("personal values are recorded as [REDACTED] until the data folder gives up its key")
	}
	return found.Load
}

// gradingKeys returns the keys at hand, and makes none. Grading goes on without one that cannot be read, and says
// which runs that left ungraded.
func (a *app) gradingKeys() (keys redact.Keys) {
	take := func(key *redact.Key, err error) {
		if key != nil {
			keys = append(keys, key)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintln(a.stderr, "mcpcert: warning: grading without the key for anonymous runs:", err)
		}
	}
	take(a.givenKey())
	if dir, err := a.dataPath(); err == nil {
		take(readKey(dir))
	}
	return keys
}

func readKey(dir string) (*redact.Key, error) {
	file, err := os.Open(filepath.Join(dir, keyFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const longest = 4 << 10
	secret, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), longest))
	if err != nil {
		return nil, err
	}
	key, err := redact.NewKey(string(secret))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore the file, or delete it for a new key", file.Name(), err)
	}
	return key, nil
}

// makeKey lets one of the processes that come at once write the key. Readers see all of it or none.
func makeKey(dir string) (*redact.Key, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, keyFile)
	lock := flock.New(path+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if key, err := readKey(dir); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	file, err := os.CreateTemp(dir, keyFile+".new-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintln(file, rand.Text()+rand.Text())
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return nil, err
	}
	return readKey(dir)
}
