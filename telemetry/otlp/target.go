package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpcert/mcpcert/internal/termtext"
	"github.com/mcpcert/mcpcert/internal/yamlfile"
	"github.com/mcpcert/mcpcert/telemetry"
)

const (
	tracesPath     = "/v1/traces"
	defaultTimeout = 10 * time.Second
	longestTimeout = time.Minute
)

// target is a collector, and how to speak to it.
type target struct {
	Connection
	url       *url.URL          // with no user or password
	headers   map[string]string // by their names in lower case
	secrets   []string
	userAgent string
}

// setEndpoint takes the URL of traces itself if whole is set, and else the base of all signals' URLs.
func (t *target) setEndpoint(endpoint string, whole bool) error {
	if t.Protocol == overGRPC && !strings.HasPrefix(strings.ToLower(endpoint), "http://") &&
		!strings.HasPrefix(strings.ToLower(endpoint), "https://") {
		scheme := "https://"
		if t.Insecure {
			scheme = "http://"
		}
		endpoint = scheme + strings.TrimPrefix(endpoint, "dns:///")
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.HasSuffix(u.Host, ":") {
		// The text is not quoted: it may hold a password, however it is misspelt.
		return errors.New("is not a URL such as http://localhost:4318")
	}
	if u.User != nil {
		password, _ := u.User.Password()
		t.headers["authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
		t.secrets, u.User = append(t.secrets, password), nil
	}
	if !whole && !strings.HasSuffix(u.Path, tracesPath) {
		u = u.JoinPath(tracesPath)
	}
	u.Path, t.url = "/"+strings.TrimPrefix(u.Path, "/"), u
	return nil
}

// hostPort is for gRPC, which has no default port of a scheme.
func (t *target) hostPort() string {
	usual := map[string]string{"http": "80", "https": "443"}[t.url.Scheme]
	return net.JoinHostPort(t.url.Hostname(), cmp.Or(t.url.Port(), usual))
}

// setHeaders lays the variable's headers over the file's.
func (t *target) setHeaders() error {
	inFile, err := expandAll(t.Headers)
	if err != nil {
		return err
	}
	inVariable, err := parsePairs(exporterVariable("HEADERS"))
	if err != nil {
		return err
	}
	for _, headers := range []map[string]string{inFile, inVariable} {
		for name, value := range headers {
			value = strings.TrimSpace(value)
			if !t.canSend(name, value) {
				return errors.New("a header has a character that its name or its value may not have")
			}
			t.headers[strings.ToLower(name)] = value
		}
	}
	return nil
}

// canSend knows that gRPC takes fewer characters than HTTP, and would refuse every request for good.
func (t *target) canSend(name, value string) bool {
	notASCII := func(r rune) bool { return r < ' ' || r > '~' }
	if t.Protocol == overGRPC && (strings.ContainsAny(name, "!#$%&'*+^`|~") || strings.ContainsFunc(value, notASCII)) {
		return false
	}
	return httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

func expandAll(texts map[string]yamlfile.EnvText) (map[string]string, error) {
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		value, err := texts[key].Expand()
		if err != nil {
			return nil, err
		}
		values[key] = value
	}
	return values, nil
}

// tlsConfig reads the certificates anew, so that renewed ones are picked up after a failure.
func (t *target) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if t.url.Scheme != "https" {
		return config, nil
	}
	if t.Certificate != "" {
		pem, err := os.ReadFile(t.Certificate)
		if err != nil {
			return nil, fmt.Errorf("the collector's certificate: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate in PEM", t.Certificate)
		}
	}
	if t.ClientCertificate != "" || t.ClientKey != "" {
		pair, err := tls.LoadX509KeyPair(t.ClientCertificate, t.ClientKey)
		if err != nil {
			return nil, fmt.Errorf("the client certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// quote makes a collector's words fit for the log. Some repeat the credentials that they refuse.
func (t *target) quote(text string) string {
	const shortest, width = 4, 300
	secrets := slices.Concat(t.secrets, strings.Split(t.url.Path, "/"))
	for _, value := range t.headers {
		secrets = append(secrets, strings.Fields(value)...)
	}
	for _, values := range t.url.Query() {
		secrets = append(secrets, values...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortest && secret != "traces" {
			text = strings.ReplaceAll(text, secret, telemetry.Redacted)
		}
	}
	return termtext.Line(text, width)
}
