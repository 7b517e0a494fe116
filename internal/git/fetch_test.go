package git

import (
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/testkit/gittest"
)

const token = "a-token-for-tests"

var basic = base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))

// serve offers a repository over HTTP to those who have the token.
func serve(t *testing.T, r *gittest.Repo) (server *httptest.Server, withHeader *atomic.Int32) {
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + r.Dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	withHeader = new(atomic.Int32)
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		headers := request.Header.Values("Authorization")
		withHeader.Add(int32(len(headers)))
		if _, password, _ := request.BasicAuth(); password != token || len(headers) != 1 {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "bad credentials "+strings.Join(headers, " "), http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	return server, withHeader
}

// forked makes main and repair, which part at fork and then each have many commits.
func forked(t *testing.T, commits int) (origin *gittest.Repo, fork string) {
	origin, _, fork = twoCommits(t)
	var stream strings.Builder
	for _, branch := range []string{"main", "repair"} {
		for i := range commits {
			fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter t <t@example.invalid> %d +0000\ndata 0\n",
				branch, 4e9+int64(i))
			if i == 0 {
				fmt.Fprintf(&stream, "from %s\n", fork)
			}
			fmt.Fprintf(&stream, "M 100644 inline dir/deep/%s\ndata <<END\n%d\nEND\n", branch, i)
		}
	}
	origin.Write(map[string]string{".git/stream": stream.String()})
	origin.Sh("git fast-import --quiet < .git/stream; git config uploadpack.allowFilter true")
	return origin, fork
}

func TestFetchingWhatACloneLacks(t *testing.T) {
	t.Parallel()
	const commits = 40
	origin, fork := forked(t, commits)
	head := origin.Git("rev-parse", "repair")
	server, _ := serve(t, origin)
	for _, flags := range []string{
		"--depth=1", "--single-branch", "--filter=blob:none", "--filter=tree:0", "--filter=tree:1 --depth=1",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			clone := origin.Clone(append(strings.Fields(flags), "--no-checkout")...)
			clone.Git("remote", "set-url", "origin", server.URL+"/.git")
			before := listing(clone, "none")
			repo, ctx := open(t, clone.Dir, Options{token, server.URL}), t.Context()

			wantEqual(t, "pinned hash", must(repo.Resolve(ctx, head)), head)
			wantEqual(t, "merge base", must(repo.MergeBase(ctx, "HEAD", head)), fork)
			wantEqual(t, "commits", len(must(repo.Commits(ctx, fork, head))), commits)
			wantEqual(t, "diff", fmt.Sprint(must(repo.Diff(ctx, "HEAD", head))),
				fmt.Sprint([]Change{{"dir/deep/main", File, Absent}, {"dir/deep/repair", Absent, File}}))
			wantEqual(t, "an old file", string(must(must(repo.Tree(ctx, fork+"^")).ReadFile("a"))), "1")
			wantEqual(t, "files", unpack(t, must(repo.Tree(ctx, head+"~2"))).Sh("git fsck; cat a dir/deep/repair"), "237")

			wantEqual(t, "the user's repository", listing(clone, "none"), before)
			_ = filepath.WalkDir(repo.scratch.dir, func(name string, _ fs.DirEntry, _ error) error {
				if data, _ := os.ReadFile(name); strings.Contains(string(data), token) ||
					strings.Contains(string(data), basic) {
					t.Errorf("the token is in %s", name)
				}
				return nil
			})
		})
	}
}

func TestAMirrorsDefaultBranchIsItsOwnUntilTheRemoteMoves(t *testing.T) {
	t.Parallel()
	origin, _, _ := twoCommits(t)
	mirror := origin.Clone("--mirror")
	wantEqual(t, "up to date", must(open(t, mirror.Dir).DefaultBranch(t.Context())), "main")
	origin.Write(map[string]string{"later": "yes"})
	origin.Commit("later")
	wantEqual(t, "behind", must(open(t, mirror.Dir).DefaultBranch(t.Context())), "origin/main")
}

func TestShallowClone(t *testing.T) {
	t.Parallel()
	origin, fork := forked(t, 3)
	origin.Git("update-ref", "refs/pull/7/head", "repair~1")
	clone := origin.Clone("--depth=1")
	unpushed := clone.Commit("not on the remote")
	ctx := t.Context()
	for rev, same := range map[string]string{
		"origin/repair": "repair", "repair": "repair", "refs/pull/7/head": "repair~1", "HEAD~3": "main~2",
	} {
		wantEqual(t, rev, must(open(t, clone.Dir).Resolve(ctx, rev)), origin.Git("rev-parse", same))
	}
	wantEqual(t, "parent", must(open(t, clone.Dir).Parents(ctx, "origin/main"))[0], origin.Git("rev-parse", "main~1"))
	wantEqual(t, "merge base", must(open(t, clone.Dir).MergeBase(ctx, unpushed, "repair")), fork)
	wantEqual(t, "commits", len(must(open(t, clone.Dir).Commits(ctx, "origin/main", "repair"))), 3)
	wantEqual(t, "history", must(open(t, clone.Dir).History(ctx, unpushed, []string{"a"}, 1))[0], fork)
	for _, rev := range []string{"origin/nope", strings.Repeat("2", 40)} {
		if _, err := open(t, clone.Dir).Resolve(ctx, rev); !usage.Is(err) {
			t.Errorf("%s: got %v, want a usage error", rev, err)
		}
	}
	clone.Remove(".git/refs/remotes/origin/HEAD")
	origin.Git("symbolic-ref", "HEAD", "refs/heads/repair")
	wantEqual(t, "default branch", must(open(t, clone.Dir).DefaultBranch(ctx)), "origin/repair")

	clone.Git("remote", "remove", "origin")
	_, err := open(t, clone.Dir).Resolve(ctx, "HEAD~3")
	wantError(t, err, "git fetch --unshallow")
}

func TestCredentials(t *testing.T) {
	origin, _, _ := twoCommits(t)
	clone := origin.Clone()
	head := origin.Commit("only on the remote")
	server, withHeader := serve(t, origin)
	global := filepath.Join(clone.Dir, ".git", "global")
	t.Setenv("GIT_CONFIG_GLOBAL", global)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	resolve := func(address string, options Options) error {
		clone.Git("remote", "set-url", "origin", address)
		_, err := open(t, clone.Dir, options).Resolve(t.Context(), head)
		return err
	}
	address := server.URL + "/.git"

	err := resolve(address, Options{token, "https://github.example"})
	wantEqual(t, "requests that carried another server's token", withHeader.Load(), 0)
	wantEqual(t, "a refusal is a usage error", usage.Is(err), false)
	wantError(t, err, "can read the repository")

	wrong := "wrong-" + token
	if err := resolve(address, Options{wrong, server.URL}); err == nil ||
		strings.Contains(err.Error(), wrong) ||
		strings.Contains(err.Error(), base64.StdEncoding.EncodeToString([]byte("x-access-token:"+wrong))) {
		t.Errorf("with a wrong token: %v", err)
	}

	withHeader.Store(0)
	redirecting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, server.URL+r.URL.RequestURI(), http.StatusFound)
	}))
	defer redirecting.Close()
	wantError(t, resolve(redirecting.URL+"/.git", Options{token, redirecting.URL}), "302")
	wantEqual(t, "requests that carried the token across a redirect", withHeader.Load(), 0)

	wantEqual(t, "a password in the address",
		resolve(strings.Replace(address, "//", "//user:"+token+"@", 1), Options{}), nil)

	clone.Git("config", "http."+server.URL+"/.extraheader", "AUTHORIZATION: basic "+basic)
	wantEqual(t, "a persisted header", resolve(address, Options{}), nil)
	wantEqual(t, "a persisted header and a token", resolve(address, Options{token, server.URL}), nil)
	clone.Git("config", "--unset", "http."+server.URL+"/.extraheader")

	clone.Git("config", "--file", global, "credential.helper", "!f() { echo username=u; echo password="+token+"; }; f")
	wantEqual(t, "a global credential helper", resolve(address, Options{}), nil)
}

func TestTheTokenGoesOnlyToItsServer(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.example/o/r":          "https://github.example/o/r",
		"git@github.example:o/r.git":          "https://github.example/o/r.git",
		"ssh://git@github.example/o/r":        "https://github.example/o/r",
		"https://user@github.example/o/r":     "https://github.example/o/r",
		"https://github.example.invalid/o/r":  "",
		"https://github.example:8443/o/r":     "",
		"http://github.example/o/r":           "",
		"https://github.example@other.test/r": "",
	} {
		m := newRemote(settings{{"remote.origin.url", address}}, "/", Options{token, "https://github.example"})
		if sent := strings.Contains(m.auth.last("http."+m.url+".extraheader"), basic); sent != (want != "") ||
			sent && m.url != want {
			t.Errorf("%s: fetches from %s, with the token: %v", address, m.url, sent)
		}
	}
}

func TestCommitsSinceAFetchedTip(t *testing.T) {
	t.Parallel()
	origin, _, _ := twoCommits(t)
	clone := origin.Clone()
	own := clone.Commit("local")
	origin.Commit("the target moves on")
	target := origin.Commit("and on")
	wantEqual(t, "commits", fmt.Sprint(must(open(t, clone.Dir).Commits(t.Context(), target, own))),
		fmt.Sprint([]string{own}))
}
