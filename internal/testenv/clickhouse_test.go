package testenv

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
)

func TestClickHouseHasShardsAndUsersAndOutlivesAKill(t *testing.T) {
	server := ClickHouse(t, ClickHouseOptions{
		Shards: 2, Users: []ClickHouseUser{{Name: "reader", Password: "p<w", Grants: "SELECT", ReadOnly: true}},
	})
	for _, shard := range server.Shards {
		shard.CreateDatabase()
		shard.Query("CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n")
	}
	server.Query("CREATE TABLE both AS t ENGINE = Distributed(" + ClickHouseCluster + ", " + server.Database + ", t)")
	server.Kill()
	server.Start()
	if got := server.As("reader", "p<w").Query("SELECT sum(n) FROM both"); got != "2" {
		t.Errorf("two shards hold %s rows", got)
	}
	_, err := postQuery(strings.TrimSuffix(server.As("reader", "wrong").HTTP, server.Database), "SELECT 1")
	if err == nil {
		t.Error("a wrong password was taken")
	}

	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", server.node.tcpPort))
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(conn, "\x7fnot the native protocol")
	_, _ = io.Copy(io.Discard, conn)
	conn.Close()
	server.Query("SELECT sleep(0.2)") // the server outlives a connection that failed
}
