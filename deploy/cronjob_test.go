package deploy

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/mcpcert/mcpcert/internal/stacktest"
)

// cronJob is what the test reads of the nightly example's objects, one over the other.
type cronJob struct {
	Data map[string]string
	Spec struct {
		Zone        string `yaml:"timeZone"`
		Concurrency string `yaml:"concurrencyPolicy"`
		Job         struct {
			Spec struct {
				Policy struct {
					Rules []struct {
						Action string
						Exits  struct {
							Operator string
							Values   []int
						} `yaml:"onExitCodes"`
					}
				} `yaml:"podFailurePolicy"`
				Template struct {
					Spec struct {
						Restart    string `yaml:"restartPolicy"`
						Containers []container
					}
				}
			}
		} `yaml:"jobTemplate"`
	}
}

func readCronJob(t *testing.T) (c cronJob) {
	decoder := yaml.NewDecoder(strings.NewReader(stacktest.Read(t, "deploy/kubernetes/nightly.yaml")))
	for {
		if err := decoder.Decode(&c); errors.Is(err, io.EOF) {
			return c
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func (c cronJob) retries(status int) bool {
	for _, rule := range c.Spec.Job.Spec.Policy.Rules {
		if rule.Exits.Operator == "In" && slices.Contains(rule.Exits.Values, status) {
			return rule.Action != "FailJob"
		}
	}
	return status != 0
}

func TestCronJobRunsAloneInAKnownZone(t *testing.T) {
	spec := readCronJob(t).Spec
	if _, err := time.LoadLocation(spec.Zone); err != nil || spec.Zone == "" {
		t.Errorf("the time zone is %q: %v", spec.Zone, err)
	}
	if restart := spec.Job.Spec.Template.Spec.Restart; spec.Concurrency != "Forbid" || restart != "Never" {
		t.Errorf("the concurrency policy is %q, and the restart policy %q", spec.Concurrency, restart)
	}
}

func TestCronJobRetriesAnOutageButNoVerdict(t *testing.T) {
	t.Parallel()
	c, dir := readCronJob(t), t.TempDir()
	pod := c.Spec.Job.Spec.Template.Spec.Containers[0]
	moved := strings.NewReplacer("clickhouse:9000", stacktest.FreeAddress(t),
		"/etc/mcpcert/", dir+string(filepath.Separator), "/data/", dir+string(filepath.Separator))
	stacktest.Write(t, dir, "mcpcert.yaml", moved.Replace(c.Data["mcpcert.yaml"]))
	var args []string
	for _, arg := range pod.Args {
		args = append(args, moved.Replace(arg))
	}
	night := func(more ...string) (status int, said string) {
		cmd := onLoopback(t, []string{pod.Env[0].Name + "=some-value"}, slices.Concat(args, more))
		output, _ := cmd.CombinedOutput()
		return cmd.ProcessState.ExitCode(), string(output)
	}
	if status, said := night(); !c.retries(status) || !strings.Contains(said, "refused") {
		t.Errorf("with the store down, the status is %d:\n%s", status, said)
	}

	data := t.TempDir()
	stacktest.Output(t, onLoopback(t, nil, []string{"demo", "--data", data}))
	status, said := night("--store", "sqlite:"+filepath.Join(data, "mcpcert.db"))
	if status != 1 || c.retries(status) || c.retries(3) {
		t.Errorf("with the demo's bad release, the status is %d:\n%s", status, said)
	}
	if reports, err := os.ReadDir(filepath.Join(dir, "reports")); len(reports) == 0 {
		t.Errorf("no report is on the volume: %v", err)
	}
}
