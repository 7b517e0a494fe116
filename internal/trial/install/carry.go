package install

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/trial/snapshot"
)

// maxGrowth is how far carried caches may outgrow a warm-up that began with none, before the next begins with none.
const maxGrowth = 2

// lineage is what a warm-up's snapshot says of where it came from.
type lineage struct {
	Reviewed string `json:"reviewed,omitempty"`
	// FirstSize is that of the first in a line of warm-ups, each of which began with the caches of the last.
	FirstSize int64 `json:"firstSize,omitempty"`
}

// inherit has a warm-up begin with what the job compiled on an earlier commit. That commit
// must be in the reviewed one's history, so that no code but reviewed code has written to it.
func (w *warmer) inherit(ctx context.Context, req WarmUp, key snapshot.Key) (*sandbox.Volume, lineage) {
	own, before := lineage{Reviewed: req.Reviewed}, meta{}
	if len(w.carried()) == 0 || req.Reviewed == "" {
		return nil, own
	}
	earlier := req.Store.Earlier(ctx, key, req.Image, []string{reviewedPart, momentPart}, func(record []byte) bool {
		before = meta{}
		return json.Unmarshal(record, &before) == nil && before.Reviewed != "" && req.DescendsFrom(before.Reviewed)
	})
	if earlier == nil || before.FirstSize > 0 && earlier.Size > maxGrowth*before.FirstSize {
		return nil, own
	}
	own.FirstSize = cmp.Or(before.FirstSize, earlier.Size)
	return earlier.Volume, own
}

func (w *warmer) carried() (folders []string) {
	for _, p := range w.prepared {
		folders = append(folders, p.Carried...)
	}
	return folders
}
