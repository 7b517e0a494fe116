package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/repair-verify/repair-verify/internal/support/usage"
)

var errNoCommit = errors.New("there is no such commit in the repository")

var committerTime = regexp.MustCompile(`(?m)^committer .*> (\d{1,11}) `)

// commit is what we use of a commit object. Its parents are the true ones,
// even where a shallow clone hides them.
type commit struct {
	id, tree string
	parents  []string
	made     time.Time
}

// readCommit reads a commit, or the one that a tag names, and fetches it if need be.
func (r *Repo) readCommit(ctx context.Context, id string) (commit, error) {
	for r.isHash(id) {
		found, err := r.objects.read(id)
		if errors.Is(err, errMissing) {
			if _, err = r.fetchTip(ctx, id); err != nil {
				return commit{}, fmt.Errorf("commit %s is not in the clone: %w", id, err)
			}
			found, err = r.objects.read(id)
		}
		if err != nil {
			return commit{}, err
		}
		first, rest, _ := strings.Cut(string(found.data), "\n")
		if found.kind == "tag" {
			id = strings.TrimPrefix(first, "object ")
			continue
		}
		c := commit{id: id, tree: strings.TrimPrefix(first, "tree ")}
		if found.kind != "commit" || !r.isHash(c.tree) {
			break
		}
		for line := range strings.SplitSeq(rest, "\n") {
			parent, ok := strings.CutPrefix(line, "parent ")
			if !ok || !r.isHash(parent) {
				break
			}
			c.parents = append(c.parents, parent)
		}
		if match := committerTime.FindStringSubmatch(rest); match != nil {
			seconds, _ := strconv.ParseInt(match[1], 10, 64)
			c.made = time.Unix(seconds, 0)
		}
		return c, nil
	}
	return commit{}, errNoCommit
}

// commitAt reads the commit that any revision names.
func (r *Repo) commitAt(ctx context.Context, rev string) (commit, error) {
	id, err := r.Resolve(ctx, rev)
	if err != nil {
		return commit{}, err
	}
	return r.readCommit(ctx, id)
}

func (r *Repo) commitsAt(ctx context.Context, a, b string) (first, second commit, err error) {
	if first, err = r.commitAt(ctx, a); err == nil {
		second, err = r.commitAt(ctx, b)
	}
	return first, second, err
}

// Parents lists a commit's parents, whether or not the clone holds them.
func (r *Repo) Parents(ctx context.Context, commit string) ([]string, error) {
	found, err := r.commitAt(ctx, commit)
	return found.parents, err
}

// CommitTime gives the time at which a commit says that it was made.
func (r *Repo) CommitTime(ctx context.Context, commit string) (time.Time, error) {
	found, err := r.commitAt(ctx, commit)
	return found.made, err
}

// MergeBase finds the best common ancestor of two commits, deepening a shallow
// clone until no better one can be hidden.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := r.findMergeBase(ctx, a, b)
	if err == nil && base == "" {
		err = usage.Errorf("%q and %q have no common ancestor; name the red commit with --base", a, b)
	}
	return base, err
}

// findMergeBase fetches the history between two commits, and returns their merge base or "".
func (r *Repo) findMergeBase(ctx context.Context, a, b string) (base string, err error) {
	first, second, err := r.commitsAt(ctx, a, b)
	if err != nil {
		return "", err
	}
	if first.id == second.id || slices.Contains(second.parents, first.id) {
		return first.id, nil
	}
	err = r.deepenUntil(ctx, func() (boundary []string, err error) {
		base, err = output(r.git(ctx, "merge-base", first.id, second.id))
		switch exit, exited := errors.AsType[*exec.ExitError](err); {
		case exited && exit.ExitCode() == 1:
			return r.shallowBoundary(ctx, first.id, second.id)
		case err != nil || base == first.id || base == second.id:
			return nil, err
		}
		return r.shallowBoundary(ctx, first.id, second.id, "^"+base)
	})
	return base, err
}

// recentDepth is how much history is fetched for a question that can do without an answer.
const recentDepth = 256

// Descends reports whether a commit is known to be, or descend from, another. A shallow clone is deepened once to see.
func (r *Repo) Descends(ctx context.Context, commit, ancestor string) bool {
	descends := func() bool {
		_, err := output(r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit))
		return err == nil
	}
	if descends() {
		return true
	}
	boundary, err := r.shallowBoundary(ctx, commit)
	return err == nil && len(boundary) > 0 && r.deepen(ctx, boundary, recentDepth) == nil && descends()
}

// Commits lists from..to along first parents, oldest first.
func (r *Repo) Commits(ctx context.Context, from, to string) ([]string, error) {
	start, end, err := r.commitsAt(ctx, from, to)
	if err != nil {
		return nil, err
	}
	if len(end.parents) > 0 && end.parents[0] == start.id {
		return []string{end.id}, nil
	}
	var list []string
	err = r.deepenUntil(ctx, func() (boundary []string, err error) {
		list, err = r.revList(ctx, "--first-parent", "--reverse", end.id, "^"+start.id)
		if err != nil || len(list) == 0 {
			return nil, err
		}
		if boundary, err = r.shallowBoundary(ctx, "--first-parent", end.id, "^"+start.id); err != nil {
			return nil, err
		}
		// The list is too long if the hidden part of from's history holds some of it.
		behindStart := []string{start.id}
		if below := r.revision(ctx, r.private, list[0]+"^"); below != "" {
			behindStart = append(behindStart, "^"+below)
		}
		hidden, err := r.shallowBoundary(ctx, behindStart...)
		return append(boundary, hidden...), err
	})
	if err != nil {
		return nil, err
	}
	return list, nil
}

// History lists the newest commits, up to most, that touched the paths. A
// shallow clone is deepened once if it can be, and what lies beyond is left out.
func (r *Repo) History(ctx context.Context, commit string, paths []string, most int) ([]string, error) {
	tip, err := r.Resolve(ctx, commit)
	if err != nil {
		return nil, err
	}
	for deepened := false; ; deepened = true {
		boundary, err := r.shallowBoundary(ctx, tip)
		if err != nil {
			return nil, err
		}
		cmd := r.git(ctx, "rev-list", "--max-count="+strconv.Itoa(most), "--stdin")
		// A list on stdin has no way to hold a newline.
		listable := slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
			return p == "" || strings.Contains(p, "\n")
		})
		if len(listable) == 0 {
			return nil, nil
		}
		cmd.Stdin = strings.NewReader(tip + "\n--\n" + strings.Join(listable, "\n") + "\n")
		out, err := output(cmd)
		if err != nil && (!r.remote.partial || ctx.Err() != nil) { // a partial clone may lack old trees
			return nil, err
		}
		// Where history is cut off, a commit only seems to add every file.
		found := slices.DeleteFunc(strings.Fields(out), func(id string) bool { return slices.Contains(boundary, id) })
		if deepened || len(boundary) == 0 || len(found) >= most || r.deepen(ctx, boundary, recentDepth) != nil {
			return found, ctx.Err()
		}
	}
}
