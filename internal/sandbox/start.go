package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/docker/docker/api/types/container"
	"golang.org/x/sync/errgroup"

	"github.com/repair-verify/repair-verify/internal/sandbox/agent"
)

// Start makes a sandbox and returns once it takes commands. It lasts until its own or the Engine's Close.
func (e *Engine) Start(ctx context.Context, spec Spec) (*Box, error) {
	if err := spec.validate(); err != nil {
		return nil, err
	}
	if spec.From == nil || spec.From.Vouch == nil {
		return e.start(ctx, spec, planLayout)
	}
	var sound *Volume
	var check errgroup.Group
	check.Go(func() (err error) {
		sound, err = spec.From.Vouch(ctx)
		return err
	})
	// Nothing unchecked may reach another snapshot, so a start that carries files waits.
	if spec.Into == nil {
		box, err := e.start(ctx, spec, planLayout)
		if check.Wait() == nil && sound == spec.From {
			return box, err
		} else if err == nil {
			_ = box.Close()
		}
	}
	if err := check.Wait(); err != nil {
		return nil, err
	}
	spec.From = sound
	return e.start(ctx, spec, planLayout)
}

type planner func(context.Context, *Box) (layout, error)

// start tries again only where it can mend the cause: overlays that the engine
// cannot mount, or a copy of the agent that is missing or damaged.
func (e *Engine) start(ctx context.Context, spec Spec, plan planner) (*Box, error) {
	image, err := e.Image(ctx, spec.Image)
	if err != nil {
		return nil, err
	}
	spec.Image = image.ID
	for distrusted := 0; ; {
		copies, err := e.agent.ensure(ctx, e, image.ID)
		if err != nil {
			return nil, err
		}
		box := e.newBox(spec, image)
		if err = box.launch(ctx, plan); err == nil {
			return box, nil
		}
		_ = box.Close()
		switch text := err.Error(); {
		case ctx.Err() != nil || errors.Is(err, errStalled):
			return nil, err
		case box.overlay < len(overlayOptions) && strings.Contains(text, "lowerdir="):
			e.overlay.CompareAndSwap(int32(box.overlay), int32(box.overlay+1))
		case distrusted == 0 && (errors.Is(err, errSilentAgent) || strings.Contains(text, agentDir)):
			distrusted++
			e.agent.distrusted.Store(copies)
		default:
			return nil, err
		}
	}
}

var errSilentAgent = errors.New("the sandbox's init did not start")

func (b *Box) launch(ctx context.Context, plan planner) error {
	e := b.engine
	layout, err := plan(ctx, b)
	if err != nil {
		return err
	}
	program, err := ownProgram()
	if err != nil {
		return err
	}
	mounts := append(layout.mounts, mountOf(program.volumeName(), agentDir, true, agentLabels)) //nolint:gocritic // the layout's list is not used again
	if err := e.createContainer(ctx, b.name, b.spec, placement{program.entrypoint(), mounts, e.labels()}); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return b.attach(ctx) })
	if layout.empty {
		group.Go(func() error { return e.copyIn(ctx, b.name, folders(Nobody, 0o755, "work", "home")) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	err = e.call(ctx, "start a container", func(ctx context.Context) error {
		return e.client.ContainerStart(ctx, b.name, container.StartOptions{})
	})
	if err != nil {
		return err
	}
	go b.keepAlive()
	go b.broker.accept(b.session)
	return b.setUp(ctx, layout)
}

func (b *Box) setUp(ctx context.Context, l layout) error {
	setup := agent.Setup{
		Require: l.require, Copies: l.copies,
		Writable: writable(b.spec, b.image), Disk: b.spec.Limits.Disk,
		Silence: b.spec.Limits.Timeout + b.engine.patience,
	}
	if b.spec.Broker != nil {
		setup.Relay = BrokerAddress
	}
	_, err := b.ask(ctx, agent.Request{Setup: &setup})
	if lost, ok := errors.AsType[*lostError](err); ok && lost.exited {
		return fmt.Errorf("%w; check that the memory and pids limits leave it room, and that the engine runs programs for this machine: %w", errSilentAgent, err)
	}
	return err
}

var agentLabels = map[string]string{markLabel: "agent"}

func (p program) volumeName() string { return "repair-verify-agent-" + p.id }

// agentVolume tracks the engine's copy of this program, which all runs of one build share.
type agentVolume struct {
	mutex      sync.Mutex
	copies     int64        // counts the copies that we found or made
	distrusted atomic.Int64 // the count at which a container failed to start
}

// ensure takes an existing volume on trust, since starting from it is the quickest check.
func (a *agentVolume) ensure(ctx context.Context, e *Engine, image string) (copies int64, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.copies > a.distrusted.Load() {
		return a.copies, nil
	}
	program, err := ownProgram()
	if err != nil {
		return 0, err
	}
	found, err := e.FindVolume(ctx, program.volumeName())
	if err != nil {
		return 0, err
	}
	if found == nil || a.copies > 0 {
		volume := &Volume{Name: program.volumeName(), Labels: agentLabels, engine: e}
		// Two copies that end together can collide on the link. Either serves.
		if err := volume.Import(ctx, image, program.writeTar); err != nil && !strings.Contains(err.Error(), "/"+readyLink) {
			return 0, err
		}
	}
	a.copies++
	return a.copies, nil
}
