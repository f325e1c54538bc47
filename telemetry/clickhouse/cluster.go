package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"

	ch "github.com/ClickHouse/clickhouse-go/v2"
)

// Cluster says how to lay a store over several servers. The zero value is one server.
type Cluster struct {
	// Name is the cluster's name among the servers' remote_servers.
	Name string `yaml:"name"`
	// Replicated makes each shard's tables replicated. The servers need a Keeper, and the macros shard and replica.
	Replicated bool `yaml:"replicated"`
	// KeeperPath is where replicated tables are kept track of. Empty means /clickhouse/tables/{shard}.
	KeeperPath string `yaml:"keeper_path"`
	// Nodes are the host and port of every server, for a cluster that cannot run statements ON CLUSTER. Each is
	// reached as the store's URL is, and changed in turn.
	Nodes []string `yaml:"nodes"`
}

var keeperPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/[\w{}.-]+)+$`) })

// Validate reports the first setting that cannot be right.
func (c Cluster) Validate() error {
	switch {
	case c.Name == "" && (c.Replicated || c.KeeperPath != "" || len(c.Nodes) > 0):
		return errors.New("the cluster has no name")
	case c.Name != "" && !plainName().MatchString(c.Name):
		return fmt.Errorf("the cluster's name, %q, may have only letters, digits, _ and -", c.Name)
	case c.KeeperPath != "" && !c.Replicated:
		return errors.New("the cluster has a keeper_path, but is not replicated")
	case c.KeeperPath != "" && (!keeperPath().MatchString(c.KeeperPath) || !strings.Contains(c.KeeperPath, "{shard}")):
		return fmt.Errorf("the cluster's keeper_path, %q, is not like /clickhouse/tables/{shard}", c.KeeperPath)
	}
	for i, node := range c.Nodes {
		if u, err := url.Parse("//" + node); err != nil || u.Host != node || u.Hostname() == "" {
			return fmt.Errorf("the cluster's node %d is not a host and port alone, such as ch1:9000", i+1)
		}
	}
	return nil
}

// onEveryNode does work, such as changing a table, that no Distributed table passes on. Unless the cluster lists its
// nodes, the work is done once, and its statements must say ON CLUSTER.
func (s *store) onEveryNode(ctx context.Context, work func(context.Context, ch.Conn) error) error {
	if len(s.cluster.Nodes) == 0 {
		return work(ctx, s.conn)
	}
	for _, host := range s.cluster.Nodes {
		node := *s.server
		node.options.Addr = []string{node.withPort(host)}
		conn, err := node.connect()
		if err != nil {
			return err
		}
		err = work(ctx, conn)
		conn.Close()
		if err != nil {
			return fmt.Errorf("node %s: %w", host, err)
		}
	}
	return nil
}
