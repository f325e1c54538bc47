package main

import (
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpcert/mcpcert/cmd/mcpcert/internal/clients"
)

// firstProxyPort is away from the ports that servers under development like to take.
const firstProxyPort = 18080

// printRemoteAdvice says how to record each remote server. The file keeps its URL: a client that was pointed at a
// proxy which nobody has started would lose the server. No proxy gets a port that one of urls has.
func (a *app) printRemoteAdvice(servers []clients.Server, program string, urls []string) {
	port, taken := firstProxyPort, map[string]bool{}
	for _, url := range urls {
		taken[localPort(url)] = true
	}
	for _, s := range servers {
		if s.State != clients.Remote {
			continue
		}
		for taken[strconv.Itoa(port)] {
			port++
		}
		fmt.Fprintln(a.stdout)
		a.adviseOnRemote(s, program, "127.0.0.1:"+strconv.Itoa(port))
		port++
	}
}

var otherScheme = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(wss?|unix|pipe)://`)
})

func (a *app) adviseOnRemote(s clients.Server, program, address string) {
	title := serverTitle(s)
	switch {
	case otherScheme().MatchString(s.URL):
		a.sayLine("%s cannot be recorded: the proxy stands in front of http and https URLs only.", title)
		return
	case localPort(s.URL) != "":
		a.sayLine("Unless its URL already leads to a proxy, %s is not recorded. To record it, keep this running:", title)
	default:
		a.sayLine("%s is not recorded yet. To record it, keep this running:", title)
	}
	upstream, path := showableURL(s.URL)
	args := slices.Concat([]string{"--server", s.Name}, s.Flags.Args(), []string{"--listen", address, "--upstream", upstream})
	for i, arg := range args {
		args[i] = withoutSecrets(arg)
	}
	a.sayLine("  %s", proxyCommandLine(program, args...))
	if upstream == hiddenURL {
		a.sayLine("%s is the server's own, with any placeholder filled in. It is not shown, as it may hold a secret.", hiddenURL)
	}
	a.sayLine("Then change its URL in the file to http://%s%s, and leave the rest of the entry.", address, path)
}

const hiddenURL = "URL"

var (
	// plainURL has no user, placeholder or odd character before its query.
	plainURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i:https?)://[\w.:\[\]-]+(/[\w./~-]*)?$`)
	})
	// urlPath finds the path even where a placeholder keeps the URL from being parsed.
	urlPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i:https?)://[^/?#]*(/[\w./~-]*)?(?:[?#][^@]*)?$`)
	})
	// plainSegment is a few words or a version. Hosted servers often have a key as a part of the path.
	plainSegment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(([a-z]{1,15}|v?\d{1,4}[a-z]{0,5}\d?)([._-]|$)){0,4}$`)
	})
)

// showableURL returns a URL and its path, each replaced by a word for it if it may hold a secret.
func showableURL(text string) (whole, path string) {
	found := urlPath().FindStringSubmatch(text)
	mayBeKey := func(segment string) bool { return !plainSegment().MatchString(segment) }
	if found == nil || slices.ContainsFunc(strings.Split(found[1], "/"), mayBeKey) {
		return hiddenURL, "/PATH (with the path of " + hiddenURL + ")"
	}
	if !plainURL().MatchString(text) || withoutSecrets(text) != text {
		return hiddenURL, found[1]
	}
	return text, found[1]
}

// localPort returns the port that a URL on loopback names, or "".
func localPort(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return ""
	}
	return u.Port()
}
