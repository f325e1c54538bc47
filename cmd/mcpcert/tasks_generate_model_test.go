package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpcert/mcpcert/internal/modeltest"
)

func TestTasksGenerateUsesTheConfiguredModel(t *testing.T) {
	for _, api := range modeltest.APIs {
		server := modeltest.Start(t, func(modeltest.Request) modeltest.Reply {
			return modeltest.Reply{Text: `{"tasks": [{"order": 1, "prompt": "Where has W17 got to?",
				"calls": [{"tool": "get_order", "args": {"id": "W17"}}]}]}`}
		})
		i := newImporter(t, map[string]string{
			"mcpcert.yaml": fmt.Sprintf("model: {api: %s, url: %q, name: m}", api, server.URL),
			"tools": `[{"name": "get_order", "description": "Looks up a purchase.",
				"inputSchema": {"properties": {"id": {"type": "string"}}, "required": ["id"]}}]`,
		})
		const line = "tasks generate --tools tools --count 2"
		out := i.want(0, "", "", line+" --no-model")
		if strings.Contains(out, "model-written") || len(server.Requests()) > 0 {
			t.Errorf("the model was used for\n%s", out)
		}
		out = i.want(0, "1 rejected: the reply holds no JSON object for the order\n"+
			"That took 2 requests, with 2,000 tokens in and 200 out.", "", line)
		if !strings.Contains(out, "origin: model-written") || !strings.Contains(out, "args: {id: W17}") {
			t.Errorf("the suite is\n%s", out)
		}
	}
}
