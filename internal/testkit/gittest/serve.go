package gittest

import (
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
)

// Serve serves the commits so far on loopback, over git's HTTP protocol, and gives their URL.
func (r *Repo) Serve() string {
	r.t.Helper()
	root := r.t.TempDir()
	r.Git("clone", "--quiet", "--bare", ".", filepath.Join(root, "dep.git"))
	git, err := exec.LookPath("git")
	if err != nil {
		r.t.Fatal(err)
	}
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	r.t.Cleanup(server.Close)
	return server.URL + "/dep.git"
}
