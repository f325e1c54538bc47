package deploy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"

	"github.com/mcpcert/mcpcert/internal/stacktest"
)

// manifest is what the test reads of the example's objects, one over the other.
type manifest struct {
	Data map[string]string
	Spec struct {
		Template struct {
			Spec struct {
				Grace      int         `yaml:"terminationGracePeriodSeconds"`
				Sidecars   []container `yaml:"initContainers"`
				Containers []container
			}
		}
		Claims []struct {
			Metadata struct{ Name string }
			Spec     struct {
				Resources struct{ Requests struct{ Storage string } }
			}
		} `yaml:"volumeClaimTemplates"`
	}
}

type container struct {
	Args     []string
	Env      []struct{ Name, Value string }
	Restart  string  `yaml:"restartPolicy"`
	Startup  probe   `yaml:"startupProbe"`
	Liveness probe   `yaml:"livenessProbe"`
	Mounts   []mount `yaml:"volumeMounts"`
}

type mount struct {
	Name string
	Path string `yaml:"mountPath"`
}

type probe struct {
	Get struct {
		Path string
		Port int
	} `yaml:"httpGet"`
}

func readManifest(t *testing.T) (m manifest) {
	decoder := yaml.NewDecoder(strings.NewReader(stacktest.Read(t, "deploy/kubernetes/agent.yaml")))
	for {
		if err := decoder.Decode(&m); errors.Is(err, io.EOF) {
			return m
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestSidecarHasTimeToDrainAndRoomForItsJournal(t *testing.T) {
	m := readManifest(t)
	pod, claim := m.Spec.Template.Spec, m.Spec.Claims[0]
	sidecar := pod.Sidecars[0]
	drain, err := time.ParseDuration(sidecar.Args[slices.Index(sidecar.Args, "--drain")+1])
	stacktest.Check(t, err)
	if grace := time.Duration(pod.Grace) * time.Second; sidecar.Restart != "Always" || grace < drain+afterDrain {
		t.Errorf("the sidecar has the restart policy %q, and %v to drain for %v", sidecar.Restart, grace, drain)
	}
	if !slices.Contains(sidecar.Mounts, mount{claim.Metadata.Name, "/data"}) ||
		!strings.Contains(stacktest.Read(t, "deploy/Dockerfile"), "MCPCERT_DATA=/data ") {
		t.Errorf("the data folder is not on the claimed volume: %v", sidecar.Mounts)
	}
	var config struct {
		Limit string `yaml:"journal_limit"`
	}
	stacktest.Check(t, yaml.Unmarshal([]byte(m.Data["mcpcert.yaml"]), &config))
	limit, _ := humanize.ParseBytes(config.Limit)
	if room, _ := humanize.ParseBytes(claim.Spec.Resources.Requests.Storage); limit == 0 || room <= limit {
		t.Errorf("a journal of %d bytes is on a volume of %d", limit, room)
	}
}

func TestSidecarAnswersItsProbesAndItsAgentWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	m := readManifest(t)
	sidecar, agent := m.Spec.Template.Spec.Sidecars[0], m.Spec.Template.Spec.Containers[0]
	orders := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }))
	defer orders.Close()
	dir, front, admin := t.TempDir(), stacktest.FreeAddress(t), stacktest.FreeAddress(t)
	moved := strings.NewReplacer(
		"127.0.0.1:8080", front, "0.0.0.0:9464", admin, "pod:9464", admin, "http://orders:8000", orders.URL,
		"clickhouse:9000", stacktest.FreeAddress(t), "/etc/mcpcert/", dir+string(filepath.Separator),
	)
	stacktest.Write(t, dir, "mcpcert.yaml", moved.Replace(m.Data["mcpcert.yaml"]))
	var args, env []string
	for _, arg := range sidecar.Args {
		args = append(args, moved.Replace(arg))
	}
	for _, variable := range sidecar.Env {
		env = append(env, variable.Name+"=some-value")
	}
	stacktest.Start(t, onLoopback(t, env, args))
	stacktest.AwaitListener(t, admin)

	expect := func(address, want string) {
		target, err := url.Parse(moved.Replace(address))
		if err != nil || target.Host != front && target.Host != admin {
			t.Fatalf("the sidecar does not listen at %s", address)
		}
		response, err := http.Get(target.String())
		stacktest.Check(t, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK || string(body) != want {
			t.Errorf("%s: %s, %q", address, response.Status, body)
		}
	}
	for _, p := range []probe{sidecar.Startup, sidecar.Liveness} {
		expect(fmt.Sprintf("http://pod:%d%s", p.Get.Port, p.Get.Path), "ok\n")
	}
	expect(agent.Env[0].Value, "/mcp")
}
