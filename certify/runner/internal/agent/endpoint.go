package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpcert/mcpcert/telemetry"
)

// Endpoint is an agent that is posted each message, and replies with its answer.
type Endpoint struct {
	URL     string
	Headers map[string]string
}

// posted is the body of a request.
type posted struct {
	Agent    string            `json:"agent"`
	Release  string            `json:"release"`
	Run      string            `json:"run"`
	Task     string            `json:"task"`
	Prompt   string            `json:"prompt"`
	Messages []chatMessage     `json:"messages"`
	Servers  map[string]Server `json:"mcpServers"`
}

type chatMessage struct {
	Role    telemetry.Role `json:"role"`
	Content string         `json:"content"`
}

// Do implements Agent.
func (e Endpoint) Do(ctx context.Context, trial *Trial) (Outcome, error) {
	hidden := secretsOf(trial)
	hidden.learnAddress(e.URL, e.Headers)
	return converse(ctx, trial, func(ctx context.Context, o *Outcome) error {
		var connected atomic.Bool
		trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
		request, err := e.request(httptrace.WithClientTrace(ctx, trace), trial, o)
		if err != nil {
			return err
		}
		got, err := post(request)
		switch {
		case err == nil:
			return got.addTo(o, hidden)
		case !connected.Load():
			return fmt.Errorf("cannot reach the agent at %s: %s", request.URL.Host, hidden.hide(err.Error()))
		case ctx.Err() != nil:
			o.Failure = outOfTime
		default:
			o.Failure = "the agent dropped the connection: " + hidden.hide(err.Error())
		}
		return nil
	})
}

// request quotes neither the URL nor a header in an error, since they may hold secrets.
func (e Endpoint) request(ctx context.Context, trial *Trial, o *Outcome) (*http.Request, error) {
	body := posted{
		Agent: trial.Agent, Release: trial.Release, Run: trial.Run, Task: trial.Task,
		Prompt: o.request(), Servers: trial.Servers,
	}
	if body.Servers == nil {
		body.Servers = map[string]Server{}
	}
	for _, m := range o.Messages {
		body.Messages = append(body.Messages, chatMessage{m.Role, m.Text.Text})
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(data))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("the agent's URL must start with http:// or https://, and name a host")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/plain")
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("one of the agent's headers has a character that HTTP does not allow")
		}
		request.Header.Set(name, value)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	label(request.Header, trial.Labels)
	return request, nil
}

// label puts the labels where an agent can pass them on to its servers. Baggage can hold any text, a header cannot.
func label(header http.Header, labels telemetry.Labels) {
	baggage := header.Values("Baggage")
	for _, l := range [][2]string{
		{"agent", labels.Agent}, {"release", labels.Release}, {"run", labels.Run}, {"task", labels.Task},
	} {
		name, value := l[0], l[1]
		if value == "" {
			continue
		}
		baggage = append(baggage, "mcpcert."+name+"="+strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		if httpguts.ValidHeaderFieldValue(value) {
			header.Set("Mcpcert-"+name, value)
		}
	}
	if len(baggage) > 0 {
		header.Set("Baggage", strings.Join(baggage, ","))
	}
}

// post follows no redirect. It opens a connection each time: one that the agent closed while idle would look like a
// crash.
func post(request *http.Request) (reply, error) {
	client := http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if web, ok := errors.AsType[*url.Error](err); ok {
		return reply{}, web.Err
	}
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	return reply{status: response.StatusCode, contentType: response.Header.Get("Content-Type"), body: body}, err
}
