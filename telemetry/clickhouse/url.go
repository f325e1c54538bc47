package clickhouse

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
)

const (
	defaultDatabase = "mcpcert"
	dialTimeout     = 10 * time.Second
	maxConnections  = 32
)

// Address checks a store's URL, and returns its scheme, hosts and database. It holds no credentials, so it is the same
// for every user of the store.
func Address(storeURL string) (string, error) {
	server, err := parseURL(storeURL)
	if err != nil {
		return "", err
	}
	return server.address(), nil
}

// server is what a URL says.
type server struct {
	scheme, database, caFile string
	options                  ch.Options
}

func (s *server) address() string {
	return s.scheme + "://" + strings.Join(s.options.Addr, ",") + "/" + s.database
}

// plainName is what a database or a cluster may be called. Statements that create tables take no bound values.
var plainName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*$`)
})

// errMalformed repeats nothing of the URL: in one that cannot be read, any part may be the password.
var errMalformed = errors.New("the store's URL is not like clickhouse://user:password@host:9000/database " +
	"or https://user:password@host:8443/database; in a password, write / ? # @ % as %2F %3F %23 %40 %25")

func parseURL(text string) (*server, error) {
	u, hosts, err := splitURL(text)
	if err != nil {
		return nil, err
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errMalformed
	}
	s := &server{scheme: u.Scheme, caFile: query.Get("ca_file")}
	query.Del("ca_file")
	if !query.Has("secure") && (u.Scheme == "https" || s.caFile != "") {
		query.Set("secure", "true")
	}
	u.RawQuery = query.Encode()
	options, err := ch.ParseDSN(u.String())
	if err != nil {
		password, _ := u.User.Password()
		return nil, fmt.Errorf("the store's URL: %s", conceal(err.Error(), cmp.Or(query.Get("password"), password)))
	}
	if s.caFile != "" && options.TLS == nil {
		return nil, errors.New("the store's URL has a ca_file, but secure=false")
	}
	s.options, s.database = *options, cmp.Or(strings.TrimSuffix(options.Auth.Database, "/"), defaultDatabase)
	if !plainName().MatchString(s.database) {
		return nil, errors.New("the database in the store's URL may have only letters, digits, _ and - in its name")
	}
	s.options.Addr = nil
	for _, host := range options.Addr {
		if host != someHost {
			s.options.Addr = append(s.options.Addr, s.withPort(host))
			continue
		}
		for _, host := range hosts {
			s.options.Addr = append(s.options.Addr, s.withPort(host))
		}
	}
	return s, nil
}

// someHost stands in for a URL's hosts, since net/url reads no list of them.
const someHost = "hosts.invalid"

var urlParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?i:clickhouse|https?)://(?:[^/?#]*@)?)([^/?#@]+)([/?][^#@]*)?$`)
})

func splitURL(text string) (u *url.URL, hosts []string, err error) {
	parts := urlParts().FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return nil, nil, errMalformed
	}
	hosts = strings.Split(parts[2], ",")
	for _, host := range hosts {
		if one, err := url.Parse("//" + host); err != nil || one.Hostname() == "" {
			return nil, nil, errMalformed
		}
	}
	if u, err = url.Parse(parts[1] + someHost + parts[3]); err != nil {
		return nil, nil, errMalformed
	}
	return u, hosts, nil
}

func (s *server) withPort(host string) string {
	plain, secure := "9000", "9440"
	if s.options.Protocol == ch.HTTP {
		plain, secure = "8123", "8443"
	}
	u, port := url.URL{Host: strings.ToLower(host)}, plain
	if s.options.TLS != nil {
		port = secure
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
}

func isRemote(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host != "localhost" && !net.ParseIP(host).IsLoopback()
}

// connections is the size of a pool.
func (s *server) connections() int {
	return max(cmp.Or(s.options.MaxOpenConns, maxConnections), connectionsATally)
}

// connect makes a pool of connections, which dials when it is first used.
func (s *server) connect() (ch.Conn, error) {
	options := s.options
	options.Auth.Database = "" // it may not exist yet, so statements name it
	options.DialTimeout = cmp.Or(options.DialTimeout, dialTimeout)
	options.MaxOpenConns = s.connections()
	if slices.ContainsFunc(options.Addr, isRemote) { // within one machine, compressing costs more than it saves
		options.Compression = cmp.Or(options.Compression, &ch.Compression{Method: ch.CompressionLZ4})
	}
	options.Settings = ch.Settings{}
	maps.Copy(options.Settings, s.options.Settings)
	if options.Protocol == ch.HTTP && options.TLS != nil && options.Auth.Password == "" {
		// Or the driver would say that a client certificate, which we have none of, stands for the password.
		options.HttpHeaders = map[string]string{"X-ClickHouse-SSL-Certificate-Auth": "off"}
	}
	if s.caFile != "" {
		authorities, err := os.ReadFile(s.caFile)
		if err != nil {
			return nil, fmt.Errorf("the store's ca_file: %w", err)
		}
		options.TLS = options.TLS.Clone()
		options.TLS.RootCAs = x509.NewCertPool()
		if !options.TLS.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("the store's ca_file, %s, holds no certificate in PEM form", s.caFile)
		}
	}
	conn, err := ch.Open(&options)
	return conn, s.explain(opening, err)
}
