package testenv

import (
	"errors"
	"fmt"
	"html"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func clickHouseLibrary() string { return filepath.Join(Root(), ".cache", "chdb", "libchdb.so") }

func needClickHouse(t testing.TB) {
	t.Helper()
	if _, err := os.Stat(clickHouseLibrary()); err != nil {
		Missing(t, "this test needs ClickHouse, which make test fetches: %v", err)
	}
}

// clickHouseLauncher builds aside and then renames, since other packages' tests may be running the program.
var clickHouseLauncher = sync.OnceValues(func() (string, error) {
	cache := filepath.Dir(clickHouseLibrary())
	aside, err := os.MkdirTemp(cache, "build")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(aside)
	built, err := Build(aside, "./internal/testenv/chdb")
	if err != nil {
		return "", err
	}
	program := filepath.Join(cache, filepath.Base(built))
	return program, os.Rename(built, program)
})

// clickHouseNode is one server's folder and ports, and its process while it runs.
type clickHouseNode struct {
	dir               string
	tcpPort, httpPort int

	process  *os.Process
	lifeline io.Closer // the server ends when this closes, however the test ends
	ended    chan struct{}
}

func (n *clickHouseNode) nativeURL() string { return fmt.Sprint("clickhouse://127.0.0.1:", n.tcpPort) }
func (n *clickHouseNode) httpURL() string   { return fmt.Sprint("http://127.0.0.1:", n.httpPort) }

func startClickHouse(options ClickHouseOptions, database string) (nodes []*clickHouseNode, err error) {
	ports, err := freePorts(2 * max(options.Shards, 1))
	if err != nil {
		return nil, err
	}
	for ; len(ports) > 0; ports = ports[2:] {
		dir, err := os.MkdirTemp("", "mcpcert-clickhouse-")
		if err != nil {
			return nodes, err
		}
		nodes = append(nodes, &clickHouseNode{dir: dir, tcpPort: ports[0], httpPort: ports[1]})
	}
	for _, node := range nodes {
		err := errors.Join(
			os.WriteFile(filepath.Join(node.dir, "config.xml"), []byte(node.config(nodes)), 0o600),
			os.WriteFile(filepath.Join(node.dir, "users.xml"), []byte(usersConfig(options.Users, database)), 0o600),
		)
		if err == nil {
			err = node.start()
		}
		if err != nil {
			return nodes, err
		}
	}
	return nodes, nil
}

func freePorts(n int) (ports []int, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func (n *clickHouseNode) config(cluster []*clickHouseNode) string {
	var shards strings.Builder
	for _, node := range cluster {
		fmt.Fprintf(&shards, "<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>", node.tcpPort)
	}
	return fmt.Sprintf(`<clickhouse>
		<listen_host>127.0.0.1</listen_host><tcp_port>%d</tcp_port><http_port>%d</http_port>
		<users_config>%s</users_config>
		<access_control_improvements>
			<table_engines_require_grant>false</table_engines_require_grant>
		</access_control_improvements>
		<remote_servers><%s>%s</%[4]s></remote_servers>
	</clickhouse>`, n.tcpPort, n.httpPort, html.EscapeString(filepath.Join(n.dir, "users.xml")), ClickHouseCluster, &shards)
}

func usersConfig(users []ClickHouseUser, database string) string {
	var entries strings.Builder
	for _, user := range users {
		profile, grant := "default", "GRANT USAGE ON *.*"
		if user.ReadOnly {
			profile = "reader"
		}
		if user.Grants != "" {
			grant = fmt.Sprintf("GRANT %s ON %s.*", user.Grants, database)
		}
		if user.Engine != "" {
			grant += "</query><query>GRANT TABLE ENGINE ON " + user.Engine
		}
		fmt.Fprintf(&entries, "<%s><password>%s</password><profile>%s</profile><grants><query>%s</query></grants></%[1]s>",
			user.Name, html.EscapeString(user.Password), profile, grant)
	}
	return `<clickhouse>
		<profiles><default/><reader><readonly>2</readonly></reader></profiles>
		<users><default><password/><profile>default</profile></default>` + entries.String() + `</users>
	</clickhouse>`
}

func (n *clickHouseNode) start() error {
	launcher, err := clickHouseLauncher()
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(n.dir, "log"))
	if err != nil {
		return err
	}
	command := exec.Command(launcher, clickHouseLibrary(), n.dir, "--config-file="+filepath.Join(n.dir, "config.xml"),
		"--listen_host=127.0.0.1", fmt.Sprint("--tcp_port=", n.tcpPort), fmt.Sprint("--http_port=", n.httpPort))
	command.Stdout, command.Stderr = log, log
	if n.lifeline, err = command.StdinPipe(); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	n.process, n.ended = command.Process, ended
	go func() {
		fmt.Fprintln(log, "ended:", command.Wait())
		log.Close()
		close(ended)
	}()
	if err := n.awaitReady(); err != nil {
		n.kill()
		return fmt.Errorf("ClickHouse did not start: %w\n%s", err, n.said())
	}
	return nil
}

func (n *clickHouseNode) awaitReady() error {
	deadline := time.After(2 * time.Minute)
	for {
		_, err := postQuery(n.httpURL(), "SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-n.ended:
			return err
		case <-deadline:
			return err
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func (n *clickHouseNode) kill() {
	if n.process != nil {
		_ = n.process.Kill() // it may have ended already
		<-n.ended
		n.process = nil
	}
}

func (n *clickHouseNode) remove() {
	n.kill()
	_ = os.RemoveAll(n.dir)
}

// said returns the end of what the server has printed.
func (n *clickHouseNode) said() []byte {
	const enough = 8 << 10
	log, _ := os.ReadFile(filepath.Join(n.dir, "log"))
	return log[max(len(log)-enough, 0):]
}
