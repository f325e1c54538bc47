package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/mcpcert/mcpcert/internal/testenv"
)

// visit is a browser on a console of the retail runs.
type visit struct {
	t                    *testing.T
	program, data, suite string
	origin               string
	tab                  context.Context //nolint:containedctx // it is chromedp's handle
	messages             iter.Seq2[chromedp.ConsoleMessage, error]
}

const token = "a-token-for-this-test"

func (v *visit) check(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

func (v *visit) mcpcert(args ...string) []byte {
	v.t.Helper()
	cmd := exec.CommandContext(v.t.Context(), v.program, append(args, "--data", v.data)...)
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 { // a verdict
		v.check(err)
	}
	return out
}

func newVisit(t *testing.T) *visit {
	retail, chromium := testenv.Shared(t, "data/retail"), testenv.Program(t, "chromium")
	v := &visit{t: t, data: t.TempDir(), suite: filepath.Join(retail, "suite.json")}
	var err error
	v.program, err = testenv.Build(t.TempDir(), "./cmd/mcpcert")
	v.check(err)
	runs, _ := filepath.Glob(filepath.Join(retail, "*.jsonl"))
	v.mcpcert(append([]string{"import", "--tools", filepath.Join(retail, "tools.json")}, runs...)...)

	serve := exec.CommandContext(t.Context(), v.program, "serve", "--data", v.data, "--suite", v.suite, "--listen", "0",
		"--token", token, "--no-nightly")
	said, err := serve.StderrPipe()
	v.check(err)
	v.check(serve.Start())
	t.Cleanup(func() { _ = serve.Wait() })
	line, err := bufio.NewReader(said).ReadString('\n')
	v.check(err)
	v.origin = strings.TrimSpace(strings.TrimPrefix(line, "The console is at"))

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.WindowSize(1280, 800),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	limited, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	browser, cancel := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(cancel)
	v.tab, cancel = chromedp.NewContext(browser)
	t.Cleanup(cancel)
	v.messages = chromedp.Console(v.tab)
	return v
}

func (v *visit) do(actions ...chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	v.check(chromedp.Do(v.tab, actions...))
}

// follow does what leads to another page, and waits until that has filled in.
func (v *visit) follow(action chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	response, err := chromedp.RunResponse(v.tab, action)
	if v.check(err); response.Status != 200 {
		v.t.Fatalf("%s: status %d", response.URL, response.Status)
	}
	const filledIn = `document.readyState == "complete" && !document.querySelector("meta[http-equiv=refresh]")`
	for ready := false; !ready; time.Sleep(20 * time.Millisecond) {
		ready, _ = chromedp.Run(v.tab, chromedp.Evaluate[bool](filledIn)) // which fails while the page loads again
		v.check(v.tab.Err())
	}
}

func (v *visit) click(selector string) {
	v.t.Helper()
	v.follow(chromedp.Click(chromedp.CSS(selector)))
}

func ask[T any](v *visit, script string) T {
	v.t.Helper()
	answer, err := chromedp.Run(v.tab, chromedp.Evaluate[T](script))
	v.check(err)
	return answer
}

func TestFromTheFrontPageToTheGuiltyCallAndItsLabel(t *testing.T) {
	v := newVisit(t)
	v.follow(chromedp.Navigate(v.origin))
	v.do(chromedp.SendKeys(chromedp.CSS("[name=token]"), token))
	v.click("button.primary")

	// Two clicks, and a third to spare.
	v.click(`a[href*="grade=fail"][href*="gpt-5-mini"]`)
	v.click(`main a[href*="#call-"]`)
	shown := ask[struct {
		Run, Call    string
		Open, InView bool
	}](v, `(() => {
		const call = document.querySelector(".call.current[data-faulty]"), top = call.getBoundingClientRect().top;
		return {Run: decodeURIComponent(location.pathname.slice(6)), Call: call.dataset.call, Open: call.open,
			InView: top >= 0 && top < innerHeight};
	})()`)
	var graded struct {
		Passed bool
		Faults []struct{ Call json.Number }
	}
	v.check(json.Unmarshal(v.mcpcert("show", shown.Run, "--suite", v.suite, "--format", "json"), &graded))
	if !shown.Open || !shown.InView || graded.Passed || !strings.Contains(fmt.Sprint(graded.Faults), "{"+shown.Call+"}") {
		t.Fatalf("the page shows %+v, and the run's grade is %+v", shown, graded)
	}

	key := ask[string](v, `document.querySelector("#picker [value=domain_gap]").dataset.key`)
	v.do(chromedp.KeyEvent("m"), chromedp.KeyEvent(key), chromedp.KeyEvent("f"), chromedp.KeyEvent("s"))
	v.do(chromedp.KeyEvent("reviewer-1")) // saving has asked for the name
	v.follow(chromedp.KeyEvent("\r"))
	if given := ask[string](v, `document.querySelector(".given").innerText`); !strings.Contains(given, "reviewer-1") ||
		!strings.Contains(given, "domain_gap at call "+shown.Call) {
		t.Errorf("the label reads %q", given)
	}

	v.follow(chromedp.Navigate(v.origin + "/release?agent=retail&release=gpt-5-mini"))
	v.click("#certify")
	var certificate struct {
		Faults  map[string]int
		Reviews struct{ Runs, Failed int }
	}
	v.check(json.Unmarshal(v.mcpcert("certificates", "latest", "--format", "json"), &certificate))
	if certificate.Reviews.Runs != 1 || certificate.Reviews.Failed != 1 || certificate.Faults["domain_gap"] != 1 {
		t.Errorf("the next certificate: %+v", certificate)
	}
	v.fitsAPhone(shown.Run)
	// A request to another site would fail, and so be among the messages.
	ask[bool](v, `!console.log("the end")`)
	for message, err := range v.messages {
		if v.check(err); message.Text == "the end" {
			break
		} else if message.Type != "debug" && message.Type != "info" {
			t.Errorf("the browser's console has: %v", message)
		}
	}
}

// fitsAPhone opens every page, and the HTML report, on a narrow screen.
func (v *visit) fitsAPhone(run string) {
	report := filepath.Join(v.t.TempDir(), "report.html")
	v.mcpcert("certify", "--suite", v.suite, "--baseline", "previous", "--report", report)
	addresses := []string{"file://" + report}
	for _, path := range []string{
		"/", "/release?agent=retail&release=gpt-5-mini", "/certificates", "/compare?agent=retail", "/runs", "/runs/" + run,
		"/task?run=" + run, "/review",
	} {
		addresses = append(addresses, v.origin+path)
	}
	v.do(chromedp.EmulateViewport(375, 700))
	for _, address := range addresses {
		v.follow(chromedp.Navigate(address))
		if width := ask[int](v, "document.documentElement.scrollWidth"); width > 375 {
			v.t.Errorf("%s is %d pixels wide", address, width)
		}
	}
}
