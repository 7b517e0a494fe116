package snapshot

import (
	"context"
	"errors"
	"maps"

	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// maxEarlier bounds the versions that a caller is asked about, since each question may cost it a fetch.
const maxEarlier = 8

// Earlier gives an intact snapshot that a build of key may copy from: the last used, however old, that differs only
// in the varying parts and whose Meta is accepted. It is nil if there is none, or if key needs no build.
func (s *Store) Earlier(ctx context.Context, key Key, image string, varying []string, accept func(meta []byte) bool) *Snapshot {
	r, err := s.request(ctx, key, image, func(context.Context, *sandbox.Volume) ([]byte, error) {
		return nil, errors.New("an earlier snapshot is never built again")
	})
	if err != nil || s.identity == "" || s.slot(r.hash).snapshot.Load() != nil {
		return nil
	} else if current, _ := s.usableEntry(r); current != nil {
		return nil
	}
	items, _ := s.list()
	asked, wanted := 0, r.fingerprint.without(varying).hash()
	for _, item := range items {
		e, err := s.readEntry(item.hash)
		if err != nil || e.Fingerprint.without(varying).hash() != wanted {
			continue
		} else if asked++; asked > maxEarlier {
			return nil
		} else if accept(e.Meta) {
			r.fingerprint, r.hash, r.MaxAge = e.Fingerprint, item.hash, 0
			return s.intact(ctx, r)
		}
	}
	return nil
}

// intact checks the volume now, since the build that wants it may hold the lock that a repair needs.
func (s *Store) intact(ctx context.Context, r request) *Snapshot {
	found, err := s.obtain(ctx, r)
	if err == nil && found.Volume.Verify != nil {
		found.Volume, err = found.Volume.Verify(ctx)
	}
	if err != nil {
		return nil
	}
	return found
}

func (f fingerprint) without(names []string) fingerprint {
	f.Parts = maps.Clone(f.Parts)
	for _, name := range names {
		delete(f.Parts, name)
	}
	return f
}
