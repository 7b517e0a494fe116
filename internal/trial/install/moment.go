package install

import (
	"errors"
	"fmt"
	"time"
)

// atEitherMoment tries an install as of the request's moment. A later commit may
// ask for a version that did not exist then, and is tried as of its own time.
func atEitherMoment(req Request, try func(Request) (*Installed, error)) (*Installed, error) {
	req.mayMove = !req.AsOf.IsZero() && req.Committed.After(req.AsOf)
	installed, err := try(req)
	if !errors.Is(err, errTooEarly) {
		return installed, err
	}
	note := fmt.Sprintf("the dependencies of a later commit cannot be resolved as of %s, so they are as of its own time, %s",
		stamp(req.AsOf), stamp(req.Committed))
	fmt.Fprintln(req.Log, ">", note)
	req.AsOf, req.mayMove = req.Committed, false
	if installed, err = try(req); err == nil {
		installed.Notes = append(installed.Notes, note)
	}
	return installed, err
}

var errTooEarly = errors.New("the download failed, and a later moment remains to be tried")

// moment is the one that the registries are read as of. What a lockfile pins needs none, and so keeps its snapshot.
func (b *builder) moment() time.Time {
	if b.recipe.MaxAge == 0 {
		return time.Time{}
	}
	return b.AsOf
}

// dated adds a moment, if there is one, to a key's parts.
func dated(parts map[string]string, moment time.Time) map[string]string {
	if !moment.IsZero() {
		parts[momentPart] = stamp(moment)
	}
	return parts
}

func stamp(moment time.Time) string { return moment.UTC().Format(time.RFC3339) }
