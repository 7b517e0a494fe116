package git

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/repair-verify/repair-verify/internal/support/usage"
)

var (
	// revisionSteps splits a revision into a name and steps such as ~2^2.
	revisionSteps = regexp.MustCompile(`^(.+?)((?:[~^]\d*)*)$`)
	fetchable     = regexp.MustCompile(`^[^\s:*?\[\\^~+{]+$`)
	remoteTip     = regexp.MustCompile(`(?m)^ref: refs/heads/(\S+)\tHEAD$`)
)

// Resolve gives the full hash of the commit that a revision names. It fetches
// a hash, a remote branch or an ancestor that the clone lacks.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	parts := revisionSteps.FindStringSubmatch(rev)
	if parts == nil || len(rev) > maxPathBytes || strings.ContainsAny(rev[:1], "-^:") ||
		strings.ContainsFunc(rev, unicode.IsControl) {
		return "", usage.Errorf("%.200q is not a revision; give a branch, a tag or a commit hash", rev)
	}
	id, err := r.resolveName(ctx, parts[1])
	if err == nil {
		err = r.markSeen(id)
	}
	if err == nil && parts[2] != "" {
		id, err = r.resolveAncestor(ctx, id, parts[2])
	}
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, errNoRemote), errors.Is(err, errNotOnRemote), errors.Is(err, errNoCommit):
		return "", usage.Errorf("revision %q names no commit (%w); "+
			"give a branch, a tag or a full commit hash", rev, err)
	case err != nil:
		return "", fmt.Errorf("revision %q: %w", rev, err)
	}
	return id, nil
}

func (r *Repo) resolveName(ctx context.Context, name string) (string, error) {
	if r.isHash(name) {
		found, err := r.readCommit(ctx, strings.ToLower(name))
		return found.id, err
	}
	for _, local := range []string{name, "refs/remotes/" + r.remote.name + "/" + name} {
		if id := r.revision(ctx, r.checkout.gitDir, local); id != "" {
			found, err := r.readCommit(ctx, id)
			return found.id, err
		}
	}
	if name == "HEAD" || !fetchable.MatchString(name) {
		return "", errNoCommit
	}
	wanted, surelyRemote := name, strings.HasPrefix(name, "refs/")
	if branch, ok := strings.CutPrefix(strings.TrimPrefix(name, "refs/remotes/"), r.remote.name+"/"); ok {
		wanted, surelyRemote = "refs/heads/"+branch, true
		if branch == "HEAD" {
			wanted = branch
		}
	}
	ref, err := r.fetchTip(ctx, wanted)
	if err != nil && !surelyRemote && !errors.Is(err, errNoRemote) && !errors.Is(err, errNotOnRemote) {
		return "", fmt.Errorf("%w, and it could not be fetched: %w", errNoCommit, err) // most likely a typing slip
	}
	if err != nil {
		return "", err
	}
	found, err := r.readCommit(ctx, r.revision(ctx, r.private, ref))
	return found.id, err
}

func (r *Repo) resolveAncestor(ctx context.Context, start, steps string) (id string, err error) {
	err = r.deepenUntil(ctx, func() ([]string, error) {
		if id = r.revision(ctx, r.private, start+steps); id != "" {
			return nil, nil
		}
		return r.shallowBoundary(ctx, start)
	})
	if err == nil && id == "" {
		err = errNoCommit
	}
	return id, err
}

// revision looks a name up in the user's repository or in ours, and gives "" for none.
func (r *Repo) revision(ctx context.Context, gitDir, name string) string {
	id, err := output(r.command(ctx, gitDir, "rev-parse", "--quiet", "--verify", "--end-of-options", name))
	if err != nil || !r.isHash(id) {
		return ""
	}
	return id
}

// DefaultBranch names the repository's main line as a revision for Resolve.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	tracking := "refs/remotes/" + r.remote.name + "/"
	if ref, err := output(r.userGit(ctx, "symbolic-ref", "--quiet", tracking+"HEAD")); err == nil &&
		r.revision(ctx, r.checkout.gitDir, ref) != "" {
		return strings.TrimPrefix(ref, "refs/remotes/"), nil
	}
	asking, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	listed, _ := r.remoteGit(asking, "", "ls-remote", "--symref", remoteName, "HEAD") // offline, the usual names serve
	if tip := remoteTip.FindStringSubmatch(listed); tip != nil {
		// A bare clone has the remote's branches as its own. A fetch would hide the history that it has.
		if own := r.revision(ctx, r.checkout.gitDir, "refs/heads/"+tip[1]); own != "" && strings.Contains(listed, own) {
			return tip[1], nil
		}
		return r.remote.name + "/" + tip[1], nil
	}
	for _, place := range []struct{ refs, short string }{{tracking, r.remote.name + "/"}, {"refs/heads/", ""}} {
		for _, branch := range []string{"main", "master", "trunk", "develop"} {
			if r.revision(ctx, r.checkout.gitDir, place.refs+branch) != "" {
				return place.short + branch, nil
			}
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", usage.Errorf("the default branch of %q is unknown; name the red commit with --base", r.Root())
}
