package otlp

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/yamlfile"
)

// setVariables takes NAME=value pairs, where ~ stands for OTEL_EXPORTER_OTLP_.
func setVariables(t *testing.T, variables string) {
	for pair := range strings.FieldsSeq(strings.ReplaceAll(variables, "~", "OTEL_EXPORTER_OTLP_")) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestEndpoints(t *testing.T) {
	for variables, want := range map[string]string{
		"~ENDPOINT=http://c:4318":                                 "http://c:4318/v1/traces",
		"~ENDPOINT=https://c/base/":                               "https://c/base/v1/traces",
		"~ENDPOINT=https://c/v1/traces":                           "https://c/v1/traces",
		"~ENDPOINT=http://a ~TRACES_ENDPOINT=http://b":            "http://b/",
		"~TRACES_ENDPOINT=http://b/x?y=z":                         "http://b/x?y=z",
		"~ENDPOINT=c:4317 ~PROTOCOL=grpc":                         "https c:4317",
		"~ENDPOINT=c:4317 ~TRACES_PROTOCOL=GRPC ~INSECURE=True":   "http c:4317",
		"~ENDPOINT=https://c ~PROTOCOL=grpc ~INSECURE=true":       "https c:443",
		"~ENDPOINT=http://[::1]:4317 ~PROTOCOL=grpc ~INSECURE=no": "http [::1]:4317",
	} {
		t.Run(variables, func(t *testing.T) {
			setVariables(t, variables)
			found, err := findTarget(Connection{}, slog.New(slog.DiscardHandler))
			must(t, err)
			got := found.url.String()
			if found.Protocol == overGRPC {
				got = found.url.Scheme + " " + found.hostPort()
			}
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestWhatVariablesDo(t *testing.T) {
	for _, c := range []struct{ variables, becomes, says string }{
		{"~ENDPOINT=", "off", ""},
		{"OTEL_SDK_DISABLED=TRUE", "off", ""},
		{"OTEL_TRACES_EXPORTER=none", "off", ""},
		{"OTEL_TRACES_EXPORTER=console", "off", ""},
		{"OTEL_TRACES_EXPORTER=console,otlp OTEL_SDK_DISABLED=false", "taken", ""},
		{"~ENDPOINT=me:secret@localhost:4318", "off", "OTEL_EXPORTER_OTLP_ENDPOINT is not a URL"},
		{"~TRACES_ENDPOINT=http://me:secret%@c", "off", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT is not a URL"},
		{"~PROTOCOL=http/json", "taken", "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or grpc"},
		{"~TIMEOUT=10s", "taken", "OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds"},
		{"~COMPRESSION=zstd", "taken", "must be gzip or none"},
		{"OTEL_RESOURCE_ATTRIBUTES=a=b,c", "taken", "OTEL_RESOURCE_ATTRIBUTES: entry 2 is not key=value"},
		{"~HEADERS=secret", "retry", "OTEL_EXPORTER_OTLP_HEADERS: entry 1 is not key=value"},
		{"~HEADERS=a=secret%0Ab", "retry", "a header has a character"},
		{"~HEADERS=a=secreté ~PROTOCOL=grpc", "retry", "a header has a character"},
	} {
		t.Run(c.variables, func(t *testing.T) {
			startCollector(t, overHTTP, nil)
			setVariables(t, c.variables)
			s := newSender(t, Settings{})
			got, said := "off", s.log.String()
			if s.on {
				err := s.send(batchOf(1))
				if got = fate(err); err != nil {
					said += err.Error()
				}
			}
			if got != c.becomes || !strings.Contains(said, c.says) || c.says == "" && said != "" ||
				strings.Contains(said, "secret") {
				t.Errorf("%s, and says %q", got, said)
			}
		})
	}
}

func TestTheFilesCredentialsGoOnlyToItsOwnEndpoint(t *testing.T) {
	inFile, inVariable := startCollector(t, overHTTP, nil), startCollector(t, overHTTP, nil)
	t.Setenv("KEY", "k")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "team=b")
	settings := Settings{Connection: Connection{
		Endpoint: yamlfile.EnvText{Text: inFile.url},
		Headers:  map[string]yamlfile.EnvText{"Key": {Text: "${KEY}"}, "Team": {Text: "a"}},
	}}
	must(t, newSender(t, settings).send(batchOf(1)))
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	must(t, newSender(t, settings).send(batchOf(1)))
	got := fmt.Sprint(inFile.header["Key"], inFile.header["Team"], inVariable.header["Key"], inVariable.header["Team"],
		inFile.path)
	if got != "[k] [b] [] [b]/v1/traces" {
		t.Error(got)
	}
}

// newIdentity writes a self-signed certificate and its key into one file. The configuration demands it of clients too.
func newIdentity(t *testing.T) (string, *tls.Config) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path := filepath.Join(t.TempDir(), "identity.pem")
	must(t, os.WriteFile(path, text, 0o600))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(text)
	return path, &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientCAs:    pool, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

func TestRecordsWaitUntilBothSidesTrustEachOther(t *testing.T) {
	overBoth(t, func(t *testing.T, p protocol) {
		path, config := newIdentity(t)
		c := startCollector(t, p, config)
		for _, missing := range []string{"CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"} {
			if err := newSender(t, Settings{}).send(batchOf(1)); fate(err) != "retry" {
				t.Errorf("with no %s: %s: %v", missing, fate(err), err)
			}
			t.Setenv("OTEL_EXPORTER_OTLP_"+missing, path)
		}
		if must(t, newSender(t, Settings{}).send(batchOf(1))); len(c.spans()) != 1 {
			t.Errorf("%d spans", len(c.spans()))
		}
	})
}
