package clickhouse

import (
	"testing"
	"time"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

func TestOnlyLengthenNeverShortens(t *testing.T) {
	const year = 365 * 24 * time.Hour
	server := testenv.ClickHouse(t, testenv.ClickHouseOptions{})
	for _, c := range [][2]time.Duration{{year, year}, {time.Hour, year}, {forEver, forEver}, {year, forEver}} {
		found, err := open(t, Options{URL: server.Native, Retention: c[0], OnlyLengthen: true}).(*store).inspect(t.Context())
		if err != nil || found.retention != c[1] {
			t.Errorf("given %v, the retention is %v (%v), want %v", c[0], found.retention, err, c[1])
		}
	}
}
