// Package services gives tests their databases and mocks: locked-down containers
// that share the tests' loopback, seeded once and restored for every run. It
// may import config, sandbox, snapshot and usage.
package services

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/trial/snapshot"
)

// Set is a check's services, ready to start any number of times, at once too.
type Set struct{ services []*service }

// service is a policy's service with every default filled in.
type service struct {
	plan
	engine   *sandbox.Engine
	limits   sandbox.Limits
	files    seedFiles
	snapshot *snapshot.Snapshot // nil if there is neither data nor a file
}

// Prepare seeds the services that the store does not hold yet. resolve gives an image's id.
func Prepare(ctx context.Context, engine *sandbox.Engine, store *snapshot.Store, wanted []config.Service, trusted fs.FS,
	limits sandbox.Limits, resolve func(ctx context.Context, name string) (imageID string, err error),
) (*Set, error) {
	set := &Set{services: make([]*service, len(wanted))}
	group, ctx := errgroup.WithContext(ctx)
	for i, policy := range wanted {
		s := &service{engine: engine, limits: limits}
		set.services[i] = s
		group.Go(func() error {
			image, err := resolve(ctx, policy.Image)
			if err == nil {
				err = s.prepare(ctx, store, policy, image, trusted)
			}
			return named(policy.Name, err)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return set, nil
}

func named(name string, err error) error {
	if err != nil {
		return fmt.Errorf("service %q: %w", name, err)
	}
	return nil
}

func (s *service) prepare(
	ctx context.Context, store *snapshot.Store, policy config.Service, imageID string, trusted fs.FS,
) (err error) {
	if s.files, err = findSeedFiles(trusted, policy.Files); err != nil {
		return err
	}
	image, err := inspect(ctx, s.engine, store, imageID)
	if err != nil {
		return err
	}
	if s.plan, err = newPlan(policy, image); err != nil || s.Data == "" && len(policy.Files) == 0 {
		return err
	}
	if s.snapshot, err = store.Get(ctx, s.key(), image.ID, s.build); err == nil && s.snapshot.Rebuilt != "" {
		s.notes = append(s.notes, fmt.Sprintf("The snapshot of service %s was rebuilt: %s.",
			s.Name, s.snapshot.Rebuilt))
	}
	return err
}

// key names its parts as the policy does, since a rebuild lists those that differ.
func (s *service) key() snapshot.Key {
	parts := map[string]string{
		"user": fmt.Sprint(s.user), "command": fmt.Sprintf("%q", s.Command),
		"data": s.Data, "ready": s.Ready, "seed": s.Seed,
	}
	for name, value := range s.Env {
		parts["env "+name] = value
	}
	for _, file := range s.files.list {
		parts[file.name+" in files"] = fmt.Sprintf("%x %o", file.sum, file.mode)
	}
	return snapshot.Key{Kind: "service", Name: s.Name, Parts: parts}
}

// Hosts are the names under which tests reach the services. Give them to the tests' sandbox.
func (set *Set) Hosts() (names []string) {
	for _, s := range set.services {
		names = append(names, s.Name)
	}
	return names
}

// ID changes with anything that a test could notice of the services. It is "" for none.
func (set *Set) ID() string {
	if len(set.services) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, s := range set.services {
		fmt.Fprintf(hash, "%q %q\n", s.Name, s.key().Parts)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Notes are sentences for the report, such as why a snapshot was rebuilt.
func (set *Set) Notes() (notes []string) {
	for _, s := range set.services {
		notes = append(notes, s.notes...)
	}
	return notes
}

// Start runs fresh copies of the services on beside's loopback, and returns once
// all are ready. If the engine loses one before stop, beside fails with it, so
// that the fault is not taken for the tests'.
func (set *Set) Start(ctx context.Context, beside *sandbox.Box) (stop func(), err error) {
	instances := make([]*instance, len(set.services))
	stop = func() {
		for _, running := range instances {
			if running != nil {
				running.close()
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range set.services {
		group.Go(func() (err error) {
			spec := s.spec()
			if spec.Service.Beside = beside; s.snapshot != nil {
				spec.From = s.snapshot.Volume
			}
			// Without a data folder there is nothing to keep a seed in.
			instances[i], err = s.launch(ctx, spec, s.Data == "")
			return named(s.Name, err)
		})
	}
	if err := group.Wait(); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}
