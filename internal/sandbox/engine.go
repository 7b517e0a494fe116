// Package sandbox runs commands in locked-down containers that have no network.
// It reaches them through engine volumes and streams alone, so it also works
// from inside a container. It imports its own agent and mirror, protocol, files, tail, and report for the version.
//
// The engine is DOCKER_HOST; else the context that DOCKER_CONTEXT names, or the current one, with its
// certificates; else the first of these sockets that answers: /var/run/docker.sock,
// $XDG_RUNTIME_DIR/docker.sock, $XDG_RUNTIME_DIR/podman/podman.sock, /run/podman/podman.sock.
//
// An engine may accept a guard and drop it. So before a container runs anything, the agent checks for a route,
// the root user, capabilities, no-new-privileges, a writable root and, under runc or crun, the limits on memory
// (which has no swap) and processes. On cgroup v1, rootless Docker 20.10 and Podman 4.3 are refused for want of
// those limits.
//
// A box is like a hosted runner where that is harmless, since tests expect USER, LOGNAME, SHELL, LANG, ::1, and a
// passwd entry with a writable home. The entry is in a read-only copy of the image's /etc/passwd. An engine that
// refuses that mount, or has no IPv6, runs without.
package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/client"
)

const (
	probeTimeout   = 10 * time.Second
	defaultTimeout = time.Minute
	// timeoutVariable overrides defaultTimeout, for engines that are very slow.
	timeoutVariable = "REPAIR_VERIFY_ENGINE_TIMEOUT"
)

// Options say how to reach an engine. Zero values come from the environment.
type Options struct {
	Host    string
	Timeout time.Duration // how long the engine may take to answer
	NoViews bool          // copy snapshots even if the engine can mount overlays
}

// Engine is a connection to a container engine, and the owner of all that is made through it.
// It is safe for concurrent use.
type Engine struct {
	client   *client.Client
	host     endpoint
	runtime  string // the default one
	podman   bool
	timeout  time.Duration
	arch     string
	cpus     int
	memory   int64
	run      string // labels what this Engine made
	serial   atomic.Int64
	overlay  atomic.Int32 // the first of overlayOptions that has not failed
	noIPv6   atomic.Bool  // the engine could not turn it on
	noPasswd atomic.Bool  // the engine could not mount our /etc/passwd
	images   sync.Map     // image id to ImageConfig
	program  func() (program, error)
	agent    agentVolume

	life     context.Context // ends at Close
	end      context.CancelFunc
	creating tasks
	removing tasks
	unkept   sync.Map // names of lasting volumes whose content is not complete
}

// Connect reaches the engine that the environment names, within 10 s.
func Connect(ctx context.Context) (*Engine, error) { return ConnectWith(ctx, Options{}) }

// ConnectWith is Connect with options.
func ConnectWith(ctx context.Context, options Options) (*Engine, error) {
	timeout, err := options.timeout()
	if err != nil {
		return nil, err
	}
	found, err := findEndpoint(options.Host, usualSockets())
	if err != nil {
		return nil, err
	}
	api, err := found.newClient()
	if err != nil {
		return nil, fmt.Errorf("cannot use the settings of the container engine at %s: %w; "+
			"check DOCKER_HOST and DOCKER_CERT_PATH, or the context", found, err)
	}
	e := &Engine{client: api, timeout: timeout, run: randomName()}
	if err := e.probe(ctx, found); err != nil {
		_ = api.Close()
		return nil, err
	}
	e.program = sync.OnceValues(func() (program, error) { return findProgram(e.arch) })
	if options.NoViews {
		e.overlay.Store(int32(len(overlayOptions)))
	}
	e.life, e.end = context.WithCancel(context.Background())
	return e, nil
}

func (o Options) timeout() (time.Duration, error) {
	text := os.Getenv(timeoutVariable)
	if o.Timeout > 0 || text == "" {
		return cmp.Or(max(o.Timeout, 0), defaultTimeout), nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("%s is %q; give a duration such as 2m", timeoutVariable, text)
	}
	return timeout, nil
}

func (e *Engine) probe(parent context.Context, host endpoint) error {
	ctx, cancel := context.WithTimeout(parent, min(probeTimeout, e.timeout))
	defer cancel()
	info, err := e.client.Info(ctx)
	if err != nil && ctx.Err() == nil {
		// The fault may be a passing one.
		time.Sleep(10 * retryPause)
		info, err = e.client.Info(ctx)
	}
	switch {
	case parent.Err() != nil:
		return parent.Err()
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("no permission to use the container engine at %s; "+
			"join the group that owns its socket, or set DOCKER_HOST to a rootless engine", host)
	case err != nil:
		return fmt.Errorf("no container engine answers at %s; "+
			"start Docker 20.10 or later or Podman's service, or set DOCKER_HOST to a running engine\n%w", host, err)
	case info.OSType != "linux":
		return fmt.Errorf("the container engine at %s runs %q containers; "+
			"set DOCKER_HOST to one that runs Linux containers", host, info.OSType)
	}
	// Such an engine drops the limits with no more than a warning.
	var missing []string
	if !info.MemoryLimit {
		missing = append(missing, "the memory limit")
	}
	if !info.PidsLimit {
		missing = append(missing, "the limit on processes")
	}
	if e.host, e.runtime = host, info.DefaultRuntime; missing != nil {
		return e.unguarded(missing)
	}
	// Docker names its containerd, which spares it this question.
	if info.ContainerdCommit.ID == "" {
		version, _ := e.client.ServerVersion(ctx)
		e.podman = len(version.Components) > 0 && version.Components[0].Name == "Podman Engine"
	}
	e.cpus, e.memory = info.NCPU, info.MemTotal
	e.arch = cmp.Or(goArch[info.Architecture], info.Architecture)
	return nil
}

// unguarded is the error for an engine that cannot contain a run.
func (e *Engine) unguarded(guards []string) error {
	cure := "use another engine"
	if strings.Contains(strings.Join(guards, " "), "limit") {
		cure = "enable the memory and pids cgroup controllers, which a rootless engine needs delegated under cgroup v2"
	}
	return fmt.Errorf("the container engine at %s cannot give a sandbox %.500s, so nothing was run; %s",
		e.host, strings.Join(guards, " or "), cure)
}

// goArch has the processors that Go and `uname -m` spell differently.
var goArch = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm", "loongarch64": "loong64"}

// Address says where the engine was found.
func (e *Engine) Address() string { return e.host.String() }

// Arch is the engine's processor, as GOARCH spells it.
func (e *Engine) Arch() string { return e.arch }

// Client is the engine's API, for work on images. Its calls have no deadline of their own.
func (e *Engine) Client() client.APIClient { return e.client }

// Capacity is the size of the engine's machine.
func (e *Engine) Capacity() (cpus int, memory int64) { return e.cpus, e.memory }

// call gives one engine call its deadline, and says what failed.
func (e *Engine) call(ctx context.Context, what string, do func(context.Context) error) error {
	return e.timed(ctx, what, func(ctx context.Context, _ func()) error { return do(ctx) })
}

// timed is call for work whose deadline moves whenever it calls moved.
func (e *Engine) timed(ctx context.Context, what string, do func(ctx context.Context, moved func()) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(e.timeout, func() { cancel(e.stalled()) })
	defer stall.Stop()
	if err := do(ctx, func() { stall.Reset(e.timeout) }); err != nil {
		return fmt.Errorf("cannot %s: %w", what, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

var (
	errStalled = errors.New("the container engine did not answer")
	errClosed  = errors.New("the sandbox is closed")
)

func (e *Engine) stalled() error {
	return fmt.Errorf("%w within %s; check its health, or raise %s", errStalled, e.timeout, timeoutVariable)
}

// create is call for what leaves something behind. The request outlives ctx,
// since the engine would go on with it anyway, and Close waits for the answer.
func (e *Engine) create(ctx context.Context, what string, do func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	answer := make(chan error, 1)
	e.creating.start(func() {
		if e.life.Err() != nil {
			answer <- errClosed
			return
		}
		answer <- e.call(context.WithoutCancel(ctx), what, do)
	})
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// newName returns a name that no other container or volume has.
func (e *Engine) newName(purpose string) string {
	purpose = notInName.ReplaceAllString(strings.ToLower(purpose), "-")
	return fmt.Sprintf("repair-verify-%s-%d-%.40s", e.run, e.serial.Add(1), purpose)
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// tasks is a wait group that may grow while it is awaited, and whose wait has a deadline.
type tasks struct{ running sync.Map }

func (t *tasks) start(task func()) {
	done := make(chan struct{})
	t.running.Store(done, nil)
	go func() {
		defer t.running.Delete(done)
		defer close(done)
		task()
	}()
}

func (t *tasks) wait(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for done := range t.running.Range {
		select {
		case <-done.(chan struct{}):
		case <-ctx.Done():
		}
	}
}
