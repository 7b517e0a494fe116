package install

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/repair-verify/repair-verify/internal/broker"
	"github.com/repair-verify/repair-verify/internal/pm"
	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// access is a box's way to the registries. Renewing its broker gives a second
// attempt a clean record of faults.
type access struct {
	options broker.Options
	current atomic.Pointer[broker.Broker]
}

func (b *builder) newAccess() *access {
	a := &access{options: broker.Options{Hosts: slices.Concat(b.recipe.Hosts, b.Check.AllowHosts), Registries: slices.Clone(b.private)}}
	for route, upstream := range b.recipe.Routes {
		a.options.Registries = append(a.options.Registries, broker.Registry{Route: route, URL: upstream})
	}
	a.current.Store(broker.New(a.options))
	return a
}

func (a *access) serve(conn net.Conn) { a.current.Load().Serve(conn) }
func (a *access) renew()              { a.current.Swap(broker.New(a.options)).Close() }
func (a *access) close()              { a.current.Load().Close() }

// onlineEnv points every tool at the broker and at the host's CA bundle.
func onlineEnv() map[string]string {
	env := map[string]string{
		"NO_PROXY": "", "no_proxy": "", "GIT_TERMINAL_PROMPT": "0",
		// Only these go through the broker. Public repositories answer on https too.
		"GIT_ALLOW_PROTOCOL": "https:http",
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env[name] = "http://" + sandbox.BrokerAddress
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"} {
		env[name] = pm.CAFile
	}
	rewrites := [][2]string{{"ssh://git@", "https://"}, {"git://", "https://"}}
	for _, host := range []string{"github.com", "gitlab.com", "bitbucket.org"} {
		rewrites = append(rewrites, [2]string{"git@" + host + ":", "https://" + host + "/"})
	}
	env["GIT_CONFIG_COUNT"] = fmt.Sprint(len(rewrites))
	for i, rewrite := range rewrites {
		env[fmt.Sprint("GIT_CONFIG_KEY_", i)] = "url." + rewrite[1] + ".insteadOf"
		env[fmt.Sprint("GIT_CONFIG_VALUE_", i)] = rewrite[0]
	}
	return env
}

// download runs the online steps, and gives the hosts that they were refused.
func (b *builder) download(ctx context.Context, box *sandbox.Box, a *access) ([]string, error) {
	bundle, err := broker.CABundle()
	if err != nil {
		return nil, err
	}
	if err := box.Put(ctx, sandbox.File{Path: pm.CAFile, Data: bundle}); err != nil {
		return nil, err
	}
	for retried := false; ; retried = true {
		for _, step := range b.recipe.Online {
			if failure, err := b.run(ctx, box, step, onlineEnv()); err != nil {
				return nil, err
			} else if failure != nil {
				return nil, b.blame(failure, a.current.Load())
			}
		}
		// An optional package that a fault kept out would be missing from every later run.
		faults := a.current.Load().Faults()
		if len(faults) == 0 || !b.recipe.SkipsFailedDownloads {
			return a.current.Load().Refused(), nil
		} else if retried {
			return nil, fmt.Errorf("%w: %s", ErrRegistry, strings.Join(faults, "; "))
		}
		a.renew()
	}
}

// codeMissing is the exit status for a program that is not there.
const codeMissing = 127

// blame decides between the tree and the registry. A tunnel hides statuses from
// the broker, so the manager's own words count too.
func (b *builder) blame(failure *Failure, used *broker.Broker) error {
	failure.RefusedHosts = used.Refused()
	r, faults := b.recipe, used.Faults()
	missing := failure.Exit.Code == codeMissing && !r.RunsCode
	switch {
	case lineMatching(r.Blame, failure.Output) != "" && !missing:
	case len(faults) > 0:
		return fmt.Errorf("%w: %s failed: %s", ErrRegistry, failure.Step, strings.Join(faults, "; "))
	case len(failure.RefusedHosts) > 0:
	case lineMatching(r.Outage, failure.Output) != "":
		return fmt.Errorf("%w: %s failed: %s", ErrRegistry, failure.Step, lineMatching(r.Outage, failure.Output))
	case failure.Exit.Limit == sandbox.LimitTimeout && !r.RunsCode:
		return fmt.Errorf("%w: %s did not finish within the timeout of %s", ErrRegistry, failure.Step, b.Limits.Timeout)
	case missing:
		return fmt.Errorf("%s needs a program that the image or the registry lacks: %s", failure.Step, strings.TrimSpace(failure.Output))
	}
	if r.Hint != "" {
		failure.Output = strings.TrimRight(failure.Output, "\n") + "\nrepair-verify: " + r.Hint + "\n"
	}
	return failed{failure}
}

var colorCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// lineMatching gives the first line of output that matches a pattern, which may be nil.
func lineMatching(pattern *regexp.Regexp, output string) string {
	for line := range strings.Lines(colorCode.ReplaceAllString(output, "")) {
		if line = strings.TrimSpace(line); pattern != nil && pattern.MatchString(line) {
			return line
		}
	}
	return ""
}
