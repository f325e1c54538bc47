package testenv

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
)

// ClickHouseOptions say what a test needs of ClickHouse. With none, it shares a server with its package's other tests.
type ClickHouseOptions struct {
	Own    bool // a server of the test's own, which it may kill; users and shards imply it
	Users  []ClickHouseUser
	Shards int // so many servers, which know each other as ClickHouseCluster
}

// ClickHouseUser is a user besides the default one, who has no password and may do anything.
type ClickHouseUser struct {
	Name, Password string
	Grants         string // the privileges on the test's database, such as "SELECT, INSERT"
	Engine         string // a table engine that the user may create tables with
	ReadOnly       bool   // the user's profile has readonly = 2
}

// ClickHouseCluster names the cluster that ClickHouseOptions.Shards makes.
const ClickHouseCluster = "shards"

// ClickHouseServer is a real ClickHouse, and the name of a database that does not exist yet.
type ClickHouseServer struct {
	Native, HTTP string // the database's URLs
	Database     string
	Shards       []*ClickHouseServer // all the servers of its cluster, itself first

	t    testing.TB
	node *clickHouseNode // nil unless it is the test's own
}

// ClickHouse returns a running server. It is gone when the test ends, or, if it is shared, when all have.
//
// MCPCERT_TEST_CLICKHOUSE can name a server to share instead: its native and its HTTP URL, with a comma between.
func ClickHouse(t testing.TB, options ClickHouseOptions) *ClickHouseServer {
	t.Helper()
	database := "test_" + strings.ToLower(rand.Text()[:12])
	if !options.Own && len(options.Users) == 0 && options.Shards == 0 {
		native, web := sharedClickHouse(t)
		server := newClickHouseServer(t, native, web, database)
		t.Cleanup(func() { server.post("", "DROP DATABASE IF EXISTS "+database+" SYNC") })
		return server
	}
	needClickHouse(t)
	nodes, err := startClickHouse(options, database)
	for _, node := range nodes {
		t.Cleanup(func() {
			if said := node.said(); t.Failed() && len(said) > 0 {
				t.Logf("ClickHouse said:\n%s", said)
			}
			node.remove()
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	servers := make([]*ClickHouseServer, len(nodes))
	for i, node := range nodes {
		servers[i] = newClickHouseServer(t, node.nativeURL(), node.httpURL(), database)
		servers[i].node, servers[i].Shards = node, servers
	}
	return servers[0]
}

// StartClickHouse starts a server outside a test, and returns its native URL. Stopping it deletes its data.
func StartClickHouse() (native string, stop func(), err error) {
	if _, err := os.Stat(clickHouseLibrary()); err != nil {
		return "", nil, fmt.Errorf("no ClickHouse, which make test-tools fetches: %w", err)
	}
	nodes, err := startClickHouse(ClickHouseOptions{}, "")
	if err != nil {
		for _, node := range nodes {
			node.remove()
		}
		return "", nil, err
	}
	return nodes[0].nativeURL(), nodes[0].remove, nil
}

var startSharedClickHouse = sync.OnceValues(func() ([]*clickHouseNode, error) {
	return startClickHouse(ClickHouseOptions{}, "")
})

func sharedClickHouse(t testing.TB) (native, web string) {
	t.Helper()
	if named := os.Getenv("MCPCERT_TEST_CLICKHOUSE"); named != "" {
		native, web, found := strings.Cut(named, ",")
		if !found {
			t.Fatal("MCPCERT_TEST_CLICKHOUSE must hold two URLs, as in clickhouse://localhost:9000,http://localhost:8123")
		}
		return native, web
	}
	needClickHouse(t)
	nodes, err := startSharedClickHouse()
	if err != nil {
		t.Fatal(err)
	}
	return nodes[0].nativeURL(), nodes[0].httpURL()
}

func newClickHouseServer(t testing.TB, native, web, database string) *ClickHouseServer {
	s := &ClickHouseServer{Database: database, t: t}
	inDatabase := func(u *url.URL) { u.Path = "/" + database }
	s.Native, s.HTTP = s.edit(native, inDatabase), s.edit(web, inDatabase)
	return s
}

func (s *ClickHouseServer) edit(address string, change func(*url.URL)) string {
	s.t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		s.t.Fatal(err)
	}
	change(u)
	return u.String()
}

// As returns the same server with a user and a password in its URLs.
func (s *ClickHouseServer) As(user, password string) *ClickHouseServer {
	as := *s
	signIn := func(u *url.URL) { u.User = url.UserPassword(user, password) }
	as.Native, as.HTTP = s.edit(s.Native, signIn), s.edit(s.HTTP, signIn)
	return &as
}

// Kill ends a server of the test's own as kill -9 does.
func (s *ClickHouseServer) Kill() { s.t.Helper(); s.own().kill() }

// Start starts a killed server again, on the same ports and data.
func (s *ClickHouseServer) Start() {
	s.t.Helper()
	if err := s.own().start(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *ClickHouseServer) own() *clickHouseNode {
	s.t.Helper()
	if s.node == nil {
		s.t.Fatal("this ClickHouse is shared: ask for one with Own")
	}
	return s.node
}

// Query runs a statement in the database, which must exist by then. It returns what the server printed, without the
// last line break: tab-separated values, unless the statement names a format.
func (s *ClickHouseServer) Query(statement string) string {
	s.t.Helper()
	return s.post(s.Database, statement)
}

// CreateDatabase creates the database, empty.
func (s *ClickHouseServer) CreateDatabase() { s.t.Helper(); s.post("", "CREATE DATABASE "+s.Database) }

func (s *ClickHouseServer) post(database, statement string) string {
	s.t.Helper()
	answer, err := postQuery(s.edit(s.HTTP, func(u *url.URL) {
		if u.Path, u.RawQuery = "/", "wait_end_of_query=1"; database != "" {
			u.RawQuery += "&database=" + database
		}
	}), statement)
	if err != nil {
		s.t.Fatalf("%s\n%v", statement, err)
	}
	return answer
}

func postQuery(address, statement string) (string, error) {
	request, err := http.NewRequest(http.MethodPost, address, strings.NewReader(statement))
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	return strings.TrimSuffix(string(answer), "\n"), err
}
