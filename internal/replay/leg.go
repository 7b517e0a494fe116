package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"
)

var (
	linuxLabel = regexp.MustCompile(`(?i)ubuntu|linux|debian|ubicloud`)
	armLabel   = regexp.MustCompile(`(?i)\b(arm|arm64|aarch64)\b`)
	portMap    = regexp.MustCompile(`^(?:[\d.]+:)??(?:(\d+):)?(\d+)(?:/\w+)?$`)
)

// leg plans one leg of a job that has steps, or says why it is left out.
func (s *source) leg(f *filler, spec *jobSpec, c call, label Label) (Job, error) {
	runsOn := f.node(spec.RunsOn)
	r := &recipe{source: s, steps: inSequence(spec.Steps), runner: strings.Join(leaves(runsOn), ", "), captions: spec.captions}
	outer := f.scope
	r.again = func(moved source) (Job, error) {
		github := changed(outer.contexts["github"], object{"workspace": moved.Workspace})
		return moved.leg(&filler{scope: outer.with("github", github)}, spec, c, label)
	}
	r.matrix, _ = f.contexts["matrix"].(object)
	job := Job{Label: label, Event: c.event.name, Paths: c.event.paths, recipe: r}
	r.env = f.env(f.env(nil, c.file.Env), spec.Env)
	r.defaults = runDefaults{
		cmp.Or(spec.Defaults.Run.Shell, c.file.Defaults.Run.Shell),
		cmp.Or(spec.Defaults.Run.Dir, c.file.Defaults.Run.Dir),
	}
	if container := f.node(spec.Container); image(container) != "" {
		job.Container = &Container{image(container), textsOf(container.Get("env"))}
	}
	services := object{}
	for name, definition := range f.node(spec.Services).Pairs() {
		if image(definition) == "" {
			continue // the documented way to switch a service off
		}
		service, err := serviceOf(name, definition)
		f.fail(err)
		if job.Container == nil { // there, steps use the service's own port
			f.fail(service.movePort())
		}
		ports := object{}
		for _, port := range service.Ports {
			ports[strconv.Itoa(port.Container)] = strconv.Itoa(port.Host)
		}
		job.Services, services[name] = append(job.Services, service), object{"ports": ports}
	}
	r.contexts = f.with("job", object{"services": services}).contexts
	switch {
	case f.err != nil:
		return job, f.err
	case r.runner == "":
		return job, errors.New("it names no runner")
	case !linuxLabel.MatchString(r.runner) && job.Container == nil:
		return job, fmt.Errorf(runsOnOther+"%s, not on Linux", r.runner)
	case armLabel.MatchString(r.runner) && s.Arch != "arm64":
		return job, fmt.Errorf(runsOnOther+"%s, not on %s", r.runner, s.Arch)
	case len(leaves(f.node(spec.Environment))) > 0:
		return job, errors.New("it deploys to an environment")
	}
	if err := job.survey(); err != nil {
		return job, err
	}
	if spec.Outputs.Raw != nil && job.Toolchains == nil && !slices.ContainsFunc(job.Steps, func(s Step) bool {
		return !strings.Contains(s.Script, "GITHUB_OUTPUT")
	}) {
		return job, errors.New("it only works out values for other jobs")
	}
	return job, nil
}

// image reads both the short and the long form of a container.
func image(container node) string {
	if name, short := container.Value().(string); short {
		return name
	}
	return container.Get("image").Text()
}

func serviceOf(name string, definition node) (Service, error) {
	service := Service{Name: name, Image: image(definition), Env: textsOf(definition.Get("env"))}
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&service.Health, "health-cmd", "", "")
	flags.StringP("hostname", "h", "", "")
	env, ports := flags.StringArrayP("env", "e", nil, ""), flags.StringArrayP("publish", "p", nil, "")
	// No shell reads the options on GitHub, so a variable stays for the container's own.
	options, err := shell.Fields(definition.Get("options").Text(), func(name string) string {
		if name == "IFS" {
			return ""
		}
		return "${" + name + "}"
	})
	if err = cmp.Or(err, flags.Parse(options)); err != nil {
		return service, fmt.Errorf("the options of its service %s cannot be read: %w", name, err)
	}
	for _, pair := range *env {
		key, value, _ := strings.Cut(pair, "=")
		service.Env[key] = value
	}
	for _, written := range append(definition.Get("ports").Texts(), *ports...) {
		m := portMap.FindStringSubmatch(written)
		if m == nil {
			return service, fmt.Errorf("the port %q of its service %s cannot be read", written, name)
		}
		host, _ := strconv.Atoi(m[1])
		container, _ := strconv.Atoi(m[2])
		service.Ports = append(service.Ports, Port{cmp.Or(host, container), container})
	}
	return service, nil
}

// movePort has a service listen where steps expect it, since it shares their loopback and nothing forwards.
func (s *Service) movePort() error {
	if !slices.ContainsFunc(s.Ports, func(p Port) bool { return p.Host != p.Container }) {
		return nil
	}
	for _, server := range known().Ports {
		p := s.Ports[0]
		if len(s.Ports) == 1 && p.Container == server.Port && server.Image.MatchString(s.Image) &&
			!strings.Contains(s.Health, strconv.Itoa(p.Container)) {
			s.Env[server.Variable] = strconv.Itoa(p.Host)
			return nil
		}
	}
	return fmt.Errorf("it moves a port of its service %s", s.Name)
}
