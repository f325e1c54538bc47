package pairing

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/proxy/internal/jsonrpc"
)

func TestAFaultInReadingCostsOneText(t *testing.T) {
	var log strings.Builder
	var methods []string
	reader := NewLedger(nil, 100, slog.New(slog.NewTextHandler(&log, nil))).NewReader(func(m *jsonrpc.Message) {
		if m.Method == "fault" {
			panic("out of range")
		}
		methods = append(methods, m.Method)
	})
	var read []bool
	for _, text := range []string{`[{"method":"fault"},{}]`, `{"method":"a"}`, `{"method":"fault",`, `{"method":"b"}`} {
		reader.Write([]byte(text))
		read = append(read, reader.End())
	}
	if !slices.Equal(methods, []string{"a", "b"}) || !slices.Equal(read, []bool{false, true, false, true}) {
		t.Errorf("found %v, with the verdicts %v", methods, read)
	}
	if strings.Count(log.String(), "out of range") != 1 {
		t.Errorf("the log has:\n%s", &log)
	}
}
