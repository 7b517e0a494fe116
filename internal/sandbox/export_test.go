package sandbox

import (
	"context"
	"time"

	"github.com/repair-verify/repair-verify/internal/sandbox/agent"
)

// ExpectPingsWithin shortens the agent's own deadline.
func ExpectPingsWithin(ctx context.Context, b *Box, silence time.Duration) error {
	if _, err := b.ask(ctx, agent.Request{Setup: &agent.Setup{Writable: []string{volumeDir}, Silence: silence}}); err != nil {
		return err
	}
	_, _ = b.session.Ping() // the deadline counts from the next thing heard
	return nil
}

// BreakOverlays makes every overlay one that the kernel refuses, until the returned function is called.
func BreakOverlays() (restore func()) {
	usual := overlayOptions
	overlayOptions = []string{"redirect_dir=nonsense", "index=nonsense"}
	return func() { overlayOptions = usual }
}

// UseOwnAgentVolume gives this process an agent volume that no other test shares.
func UseOwnAgentVolume() (name string, restore func()) {
	usual := ownProgram
	p, err := usual()
	p.id = randomName()
	ownProgram = func() (program, error) { return p, err }
	return p.volumeName(), func() { ownProgram = usual }
}
