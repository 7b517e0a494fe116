package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// Snapshot is a finished volume. Use it only as a sandbox's From.
type Snapshot struct {
	Volume  *sandbox.Volume
	ID      string // differs between builds, even of one key
	Meta    []byte // what its build returned
	Size    int64  // of its archive, if it is Cached from an earlier process
	Cached  bool
	Took    time.Duration // how long its build took, now or back then
	Rebuilt string        // why an earlier version could not be used as it was, or ""
	// Spoiled is set when that version had the same key, and was stale or damaged.
	Spoiled bool
}

// Build fills an empty volume. Sandboxes that it leaves writing to it are closed.
type Build = func(ctx context.Context, into *sandbox.Volume) (meta []byte, err error)

// slot lets one Get of a key work at a time, and remembers its answer.
type slot struct {
	turn     chan struct{}
	snapshot atomic.Pointer[Snapshot]
}

// request is one Get.
type request struct {
	Key
	fingerprint fingerprint
	hash, image string
	build       Build
}

// Get returns the snapshot for key and image, and builds it if need be: one
// build per key at a time, across processes. A failed build stores nothing, and
// its error is returned as it is. The snapshot is safe from eviction until Close.
func (s *Store) Get(ctx context.Context, key Key, image string, build Build) (*Snapshot, error) {
	r, err := s.request(ctx, key, image, build)
	if err != nil {
		return nil, err
	}
	slot := s.slot(r.hash)
	select {
	case slot.turn <- struct{}{}:
		defer func() { <-slot.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if known := slot.snapshot.Load(); known != nil {
		// A retry after a fault must not be handed a volume that the fault took away.
		if volume, err := s.engine.FindVolume(ctx, known.Volume.Name); err != nil {
			return nil, err
		} else if volume != nil && volume.Labels[keyLabel] == known.Volume.Labels[keyLabel] {
			again := *known
			again.Cached, again.Rebuilt, again.Spoiled = true, "", false
			return &again, nil
		}
	}
	snapshot, err := s.obtain(ctx, r)
	slot.snapshot.Store(snapshot)
	return snapshot, err
}

func (s *Store) request(ctx context.Context, key Key, image string, build Build) (request, error) {
	if s.engine == nil {
		return request{}, errors.New("snapshots need a container engine")
	}
	config, err := s.engine.Image(ctx, image)
	f := key.fingerprint(config.Content)
	return request{Key: key, fingerprint: f, hash: f.hash(), image: image, build: build}, err
}

func (s *Store) slot(hash string) *slot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.slots[hash] == nil {
		s.slots[hash] = &slot{turn: make(chan struct{}, 1)}
	}
	return s.slots[hash]
}

func (s *Store) obtain(ctx context.Context, r request) (*Snapshot, error) {
	if s.identity == "" {
		return s.buildUncached(ctx, r, nil)
	}
	inUse, err := s.lock(ctx, useLock(r.hash), shared)
	if err != nil {
		return s.buildUncached(ctx, r, err)
	}
	s.mutex.Lock()
	s.held = append(s.held, inUse)
	s.mutex.Unlock()

	if snapshot, err := s.reuse(ctx, r); snapshot != nil || err != nil {
		return snapshot, err
	}
	writing, err := s.lock(ctx, writeLock(r.hash), exclusive)
	if err != nil {
		return s.buildUncached(ctx, r, err)
	}
	var why string
	snapshot, err := s.reuse(ctx, r) // another process may have built it while we waited
	if snapshot == nil && err == nil {
		snapshot, why, err = s.restore(ctx, r)
	}
	if snapshot == nil && err == nil {
		if snapshot, err = s.rebuild(ctx, r); err == nil {
			snapshot.Rebuilt, snapshot.Spoiled = cmp.Or(why, s.whatChanged(r)), why != ""
			s.saving.Go(func() {
				defer writing.Close()
				s.save(r, snapshot)
			})
			return snapshot, nil
		}
	}
	_ = writing.Close()
	return snapshot, err
}

func (s *Store) rebuild(ctx context.Context, r request) (*Snapshot, error) {
	// save reports a folder that cannot be written
	_, _ = os.Remove(s.path(r.hash, entrySuffix)), os.Remove(s.path(r.hash, archiveSuffix))
	volume, err := s.engine.NewLastingVolume(ctx, s.labels(r.hash))
	if err != nil {
		return nil, err
	}
	return fill(ctx, volume, r.build)
}

func (s *Store) buildUncached(ctx context.Context, r request, cause error) (*Snapshot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if cause != nil {
		s.warn("the %s snapshot was not saved: %v", r.Kind, cause)
	}
	volume, err := s.engine.NewVolume(ctx)
	if err != nil {
		return nil, err
	}
	return fill(ctx, volume, r.build)
}

// fill leaves a failed build's volume to the engine's Close.
func fill(ctx context.Context, volume *sandbox.Volume, build Build) (*Snapshot, error) {
	began := time.Now()
	meta, err := build(ctx, volume)
	if err == nil {
		err = volume.Seal(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &Snapshot{Volume: volume, ID: hashOf(rand.Text()), Meta: meta, Took: time.Since(began)}, nil
}
