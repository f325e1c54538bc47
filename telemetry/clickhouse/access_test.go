package clickhouse

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/telemetry"
)

const password = "s3cret/p@ss?#"

func advises(t *testing.T, err error, parts ...string) {
	t.Helper()
	if says(t, err, parts...); err != nil && strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the error holds the password: %v", err)
	}
}

func TestUsersNeedOnlyTheirOwnPrivileges(t *testing.T) {
	t.Parallel()
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{Users: []testenv.ClickHouseUser{
		{Name: "writer", Password: password, Grants: "INSERT"},
		{Name: "reader", Password: password, Grants: "SELECT", ReadOnly: true},
		{Name: "certifier", Password: password, Grants: keeping.grants},
		{Name: "creator", Password: password, Grants: creating.grants},
		{Name: "retainer", Password: password, Grants: retaining.grants},
		{Name: "pruner", Password: password, Grants: expiring.grants},
	}})
	_, err := Open(t.Context(), Options{URL: server.As("writer", password).Native})
	advises(t, err, "set up", "open the store once as a user who may create it")
	open(t, Options{URL: server.As("creator", password).Native})
	open(t, Options{URL: server.As("retainer", password).Native, Retention: 48 * time.Hour})
	equal(t, "retention", server.Query("SELECT count() FROM system.tables WHERE engine_full LIKE '%Second(172800)%'"), "1")

	for protocol, urlOf := range map[string]func(user, password string) string{
		"native": func(user, password string) string { return server.As(user, password).Native },
		"http":   func(user, password string) string { return server.As(user, password).HTTP },
	} {
		t.Run(protocol, func(t *testing.T) {
			as := func(user string) telemetry.Store { return open(t, Options{URL: urlOf(user, password)}) }
			var log bytes.Buffer
			logger := slog.New(slog.NewTextHandler(&log, nil))
			writer := open(t, Options{URL: urlOf("writer", password), Retention: time.Hour, Log: logger})
			if !strings.Contains(log.String(), "GRANT ALTER TTL") {
				t.Errorf("nothing says why the retention stays: %q", &log)
			}
			must(t, writer.Add(t.Context(), batchOf(protocol, "cited", "other")))
			_, err := writer.Releases(t.Context(), telemetry.Filter{})
			advises(t, err, "GRANT SELECT ON `"+server.Database+"`.* TO `writer`")

			reader := as("reader")
			equal(t, "calls", callsIn(t, reader), int64(2))
			advises(t, reader.Add(t.Context(), batchOf("b", "r")), "INSERT", "reader")
			must(t, as("certifier").KeepCertificate(t.Context(), telemetry.KeptCertificate{ID: "c", Runs: []string{"cited"}}))
			must(t, as("pruner").Expire(t.Context(), day.Add(time.Hour)))
			equal(t, "runs", runsIn(t, reader), []string{"cited"})

			_, err = Open(t.Context(), Options{URL: urlOf("writer", password+"x")})
			advises(t, err, `refused the password of user "writer"`)
		})
	}
	equal(t, "the view", server.As("reader", password).Query(
		"SELECT Run FROM tool_calls(since = '2026-01-01', until = '2026-02-28')"), "cited")
}

func TestAServerThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{Own: true}).As("default", password)
	native, web := hostOf(t, server.Native), hostOf(t, server.HTTP)
	check := func(addresses ...string) {
		for _, address := range addresses {
			_, err := Open(t.Context(), Options{URL: address})
			advises(t, err, "check that ClickHouse is running there, and that the port suits the URL")
		}
	}
	check(strings.Replace(server.Native, native, web, 1)+"?dial_timeout=1s", strings.Replace(server.HTTP, web, native, 1))
	server.Kill()
	check(server.Native, server.HTTP)
}

// secure puts TLS in front of a server, and returns its new URL and the authority's file.
func secure(t *testing.T, address string) (secured *url.URL, caFile string) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw})
	must(t, os.WriteFile(caFile, authority, 0o600))
	listener, err := tls.Listen("tcp", "127.0.0.1:0", certified.TLS)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	host := hostOf(t, address)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, host)
		}
	}()
	secured, err = url.Parse(strings.Replace(address, "http:", "https:", 1))
	must(t, err)
	secured.Host = listener.Addr().String()
	return secured, caFile
}

func relay(client net.Conn, host string) {
	defer client.Close()
	if server, err := net.Dial("tcp", host); err == nil {
		defer server.Close()
		go io.Copy(client, server) //nolint:errcheck // the client sees any failure
		_, _ = io.Copy(server, client)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server := shared(t)
	for i, address := range []string{server.Native, server.HTTP} {
		secured, caFile := secure(t, address)
		secured.RawQuery = "secure=true"
		_, err := Open(t.Context(), Options{URL: secured.String()})
		says(t, err, "ca_file")

		secured.RawQuery = "ca_file=" + url.QueryEscape(caFile)
		store := open(t, Options{URL: secured.String()})
		must(t, store.Add(t.Context(), batchOf("b", address)))
		equal(t, "calls", callsIn(t, store), int64(i+1))
	}
}

func TestAddress(t *testing.T) {
	for text, want := range map[string]string{
		"clickhouse://user:s3cret@DB:9000/calls":            "clickhouse://db:9000/calls",
		"clickhouse://other:s3%2Fcret@db/calls/?compress=1": "clickhouse://db:9000/calls",
		"clickhouse://user:s3cret@x@db?secure=true":         "clickhouse://db:9440/mcpcert",
		"clickhouse://a:1,b,[::1]:3/x-y":                    "clickhouse://a:1,b:9000,[::1]:3/x-y",
		"http://db/?database=d&username=u&password=s3cret":  "http://db:8123/d",
		"https://user:s3cret@db/calls":                      "https://db:8443/calls",
	} {
		got, err := Address(text)
		must(t, err)
		equal(t, text, got, want)
	}
	for text, want := range map[string]string{
		"postgres://user:s3cret@db/x":                     "is not like",
		"clickhouse:///x":                                 "is not like",
		"clickhouse://user:s3cret/x":                      "is not like",
		"clickhouse://user:12/s3cret@db/x":                "%2F",
		"clickhouse://user:12?s3cret@db/x":                "%3F",
		"clickhouse://user:s3cret#1@db/x":                 "%23",
		"clickhouse://user:s3cret%zz@db/x":                "%25",
		"clickhouse://user:s3cret@db/a`b":                 "only letters",
		"clickhouse://user:s3cret@db/x?dial_timeout=soon": "dial timeout",
		"clickhouse://db/x?secure=false&ca_file=f":        "secure=false",
	} {
		_, err := Address(text)
		advises(t, err, want)
	}
}

func TestClusterSettingsAreChecked(t *testing.T) {
	must(t, Cluster{Name: "main", Replicated: true, KeeperPath: "/ch/{shard}", Nodes: []string{"a:1", "b"}}.Validate())
	for want, cluster := range map[string]Cluster{
		"no name":        {Replicated: true},
		"only letters":   {Name: "a'b"},
		"not replicated": {Name: "main", KeeperPath: "/ch/{shard}"},
		"is not like":    {Name: "main", Replicated: true, KeeperPath: "/ch"},
		"node 1":         {Name: "main", Nodes: []string{"user:s3cret@a:1"}},
	} {
		advises(t, cluster.Validate(), want)
	}
}

func TestWhereOnClusterIsRefusedTheErrorNamesTheNodes(t *testing.T) {
	t.Parallel()
	_, err := Open(t.Context(), Options{URL: shared(t).Native, Cluster: Cluster{Name: testenv.ClickHouseCluster}})
	says(t, err, "DDL queries are disabled", "list the servers under cluster.nodes")
}
