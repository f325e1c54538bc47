package deploy

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/mcpcert/mcpcert/internal/stacktest"
	"github.com/mcpcert/mcpcert/internal/testenv"
	"github.com/mcpcert/mcpcert/proxy"
)

// afterDrain is what a proxy needs to ship its journal, and a little more.
const afterDrain = 2 * time.Second

type project struct {
	Services map[string]service
	Configs  map[string]struct{ Content string }
}

type service struct {
	Command     []string
	Environment map[string]string
	Grace       string `json:"stop_grace_period"`
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Type, Source, Target string }
	Configs []struct{ Source, Target string }
}

func readProject(t *testing.T) (p project) {
	file := filepath.Join(testenv.Root(), "deploy", "compose", "compose.yaml")
	compose := stacktest.Tool(t, "docker-compose")
	printed := stacktest.Output(t, stacktest.Command(t, nil, compose, "--file", file, "config", "--format", "json"))
	stacktest.Check(t, json.Unmarshal([]byte(printed), &p))
	return p
}

func TestComposePublishesOnlyOnLoopbackAndMountsWhatExists(t *testing.T) {
	p := readProject(t)
	for name, s := range p.Services {
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q", name, port.HostIP)
			}
		}
		for _, volume := range s.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if grace, _ := time.ParseDuration(p.Services["proxy"].Grace); grace < proxy.DefaultDrain+afterDrain {
		t.Errorf("the proxy gets %v to stop", grace)
	}
}

// loopback runs a project's services as processes.
type loopback struct {
	project
	moved *strings.Replacer // gives each address in the project's network one on loopback
}

// mount copies a service's files under a folder that stands for its container's root.
func (l loopback) mount(t *testing.T, name string) (root string) {
	root = t.TempDir()
	put := func(target, content string) {
		stacktest.Check(t, os.MkdirAll(filepath.Join(root, filepath.Dir(target)), 0o700))
		stacktest.Write(t, root, target, l.moved.Replace(content))
	}
	for _, volume := range l.Services[name].Volumes {
		if content, err := os.ReadFile(volume.Source); err == nil {
			put(volume.Target, string(content))
		}
	}
	for _, config := range l.Services[name].Configs {
		put(config.Target, l.Configs[config.Source].Content)
	}
	return root
}

// command is that of a service of mcpcert's image.
func (l loopback) command(t *testing.T, name string, more ...string) *exec.Cmd {
	root := l.mount(t, name)
	var args, env []string
	for _, arg := range l.Services[name].Command {
		if arg = l.moved.Replace(arg); strings.HasPrefix(arg, "/") {
			arg = filepath.Join(root, arg)
		}
		args = append(args, arg)
	}
	for variable, value := range l.Services[name].Environment {
		env = append(env, variable+"="+value)
	}
	return onLoopback(t, env, append(args, more...))
}

func onLoopback(t *testing.T, env, args []string) *exec.Cmd {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "0.0.0.0") }) {
		t.Fatalf("the test has no address on loopback for %q", args)
	}
	return stacktest.Command(t, env, binary, args...)
}

// clickHouseURL is where Grafana's provisioned data source leads.
func (l loopback) clickHouseURL(t *testing.T) string {
	var file struct {
		Datasources []struct {
			Settings struct {
				Host, Username string
				Port           int
				Database       string `yaml:"defaultDatabase"`
			} `yaml:"jsonData"`
			Secrets struct{ Password string } `yaml:"secureJsonData"`
		}
	}
	stacktest.Check(t, yaml.Unmarshal([]byte(stacktest.Read(t, "deploy/compose/grafana/datasources.yaml")), &file))
	source := file.Datasources[1]
	password := os.Expand(source.Secrets.Password, func(name string) string { return l.Services["grafana"].Environment[name] })
	user := url.UserPassword(source.Settings.Username, password)
	return l.moved.Replace(fmt.Sprintf("clickhouse://%s@%s:%d/%s",
		user, source.Settings.Host, source.Settings.Port, source.Settings.Database))
}

func TestComposeServicesFillEveryPanel(t *testing.T) {
	t.Parallel()
	l := loopback{project: readProject(t)}
	store := stacktest.ClickHouse(t, func(variable string) string { return l.Services["clickhouse"].Environment[variable] })
	front, admin, shop := stacktest.FreeAddress(t), stacktest.FreeAddress(t), stacktest.FreeAddress(t)
	l.moved = strings.NewReplacer(
		"0.0.0.0:8080", front, "proxy:8080", front, "0.0.0.0:9464", admin, "proxy:9464", admin,
		"0.0.0.0:8000", shop, "shop:8000", shop, "clickhouse:9000/mcpcert", strings.TrimPrefix(store.Native, "clickhouse://"),
		"scrape_interval: 15s", "scrape_interval: 1s",
	)
	config := filepath.Join(l.mount(t, "prometheus"), "etc", "prometheus", "prometheus.yml")
	stacktest.Output(t, stacktest.Command(t, nil, stacktest.Tool(t, "promtool"), "check", "config", config))
	grafana := stacktest.NewGrafana(t, stacktest.StartPrometheus(t, config), l.clickHouseURL(t))

	view := stacktest.View{From: time.Now().Add(-time.Minute)}
	stacktest.Start(t, l.command(t, "shop", "--latency", "1ms"))
	stacktest.Start(t, l.command(t, "proxy"))
	stacktest.AwaitListener(t, shop)
	stacktest.AwaitListener(t, admin)
	grafana.Prometheus.AwaitScrape(t, admin)
	stacktest.Output(t, l.command(t, "traffic", "--pause", "0", "--rounds", "1"))
	verdicts := store.Query("SELECT Release, Verdict FROM certificates FINAL ORDER BY Release")
	if verdicts != "v1\tpass\nv2\tfail" {
		t.Errorf("the verdicts are\n%s", verdicts)
	}
	listed := stacktest.Output(t, onLoopback(t, nil, []string{"runs", "--failed", "--store", l.clickHouseURL(t)}))
	if !strings.Contains(listed, "v2-status-01") {
		t.Errorf("Grafana's user lists these runs:\n%s", listed)
	}
	view.To = grafana.Prometheus.AwaitScrape(t, admin)
	for _, d := range stacktest.Dashboards(t) {
		for _, p := range d.Panels {
			if len(grafana.Panel(t, d, p, view)) == 0 {
				t.Errorf("%s: %s is empty", d.Name, p.Title)
			}
		}
	}
}
