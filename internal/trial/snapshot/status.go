package snapshot

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// Status is what a cache holds.
type Status struct {
	Dir       string
	Bytes     int64
	Snapshots []Info // the last used first
	Records   int
	Volumes   int // this cache's, in the engine; 0 without one
}

// Info describes one snapshot.
type Info struct {
	Kind, Name string // Kind is "damaged" if its record cannot be read
	Bytes      int64
	Used       time.Time
	InUse      bool
}

// Status describes the cache. What it could find out is valid even with an error.
func (s *Store) Status(ctx context.Context) (Status, error) {
	status := Status{Dir: filepath.Dir(s.dir)}
	items, err := s.list()
	for _, it := range items {
		status.Bytes += it.bytes
		if it.record {
			status.Records++
		}
		if !it.snapshot {
			continue
		}
		info := Info{Kind: "damaged", Bytes: it.bytes, Used: it.used}
		info.InUse = errors.Is(s.unlessInUse(it.hash, func() error { return nil }), errBusy)
		if e, err := s.readEntry(it.hash); err == nil {
			info.Kind, info.Name = e.Fingerprint.Kind, e.Fingerprint.Name
		}
		status.Snapshots = append(status.Snapshots, info)
	}
	if s.engine == nil {
		return status, err
	}
	volumes, listErr := s.engine.Volumes(ctx, cacheLabel+"="+s.identity)
	status.Volumes = len(volumes)
	return status, errors.Join(err, listErr)
}

// Clean removes all that no live run uses, and what killed runs left in the
// engine. It goes on past a failure, and touches no file that is not ours.
func (s *Store) Clean(ctx context.Context) (_ Cleaned, err error) {
	var swept int
	if s.engine != nil {
		swept, err = s.engine.Sweep(ctx) // first, since a dead run's containers hold on to volumes
	}
	if s.identity == "" {
		return Cleaned{Leftovers: swept}, errors.Join(err,
			fmt.Errorf("%q cannot be written; check its owner and mode", s.dir))
	}
	cleaned, tidyErr := s.tidy(ctx, everything)
	cleaned.Leftovers += swept
	return cleaned, errors.Join(err, tidyErr)
}
