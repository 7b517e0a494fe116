package install_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/repair-verify/repair-verify/internal/ecosystem/node"
	"github.com/repair-verify/repair-verify/internal/testkit/gittest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
	"github.com/repair-verify/repair-verify/internal/trial/broker"
)

const (
	tokenVariable = "INSTALL_TEST_TOKEN"
	token         = "s3cret-token-of-the-install-test"
)

// registry serves fixed documents on loopback, and remembers what was asked.
type registry struct {
	URL string

	mu        sync.Mutex
	documents map[string][]byte
	asked     []string
	private   bool
	// answer, if set, handles every request in place of the documents.
	answer http.HandlerFunc
}

func newRegistry(t *testing.T) *registry {
	sandboxtest.SkipIfShort(t)
	r := &registry{documents: map[string][]byte{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// newSecureRegistry speaks https, as real ones do, with the certificate that TestMain trusts.
func newSecureRegistry(t *testing.T) *registry {
	r := &registry{documents: map[string][]byte{}}
	server := httptest.NewTLSServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// trustTestServers adds the one certificate of httptest's servers to the host's roots.
func trustTestServers(dir string) error {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots, err := broker.CABundle(node.Ecosystem{}.Packaging().Protocol)
	if err != nil {
		return err
	}
	own, name := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), filepath.Join(dir, "roots.pem")
	return errors.Join(os.WriteFile(name, append(own, roots...), 0o644), os.Setenv("SSL_CERT_FILE", name))
}

func (r *registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	r.asked = append(r.asked, req.URL.Path)
	document, found := r.documents[req.URL.Path]
	answer, private := r.answer, r.private
	r.mu.Unlock()
	switch {
	case answer != nil:
		answer(w, req)
	case private && req.Header.Get("Authorization") != "Bearer "+token:
		http.Error(w, `{"error": "no token"}`, http.StatusUnauthorized)
	case !found:
		http.Error(w, `{"error": "not found"}`, http.StatusNotFound)
	default:
		if json.Valid(document) {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = w.Write(document) // the manager reports a short answer
	}
}

func (r *registry) change(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *registry) breakDown() {
	r.change(func() {
		r.answer = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	})
}

// downloads counts the requests for paths that end in suffix.
func (r *registry) downloads(suffix string) (count int) {
	r.change(func() {
		for _, asked := range r.asked {
			if strings.HasSuffix(asked, suffix) {
				count++
			}
		}
	})
	return count
}

// publish adds version 1.0.0 of @fixture/NAME, which exports its name unless more says otherwise.
func (r *registry) publish(t *testing.T, name, fields string, more files) (tarballURL string) {
	t.Helper()
	name = "@fixture/" + name
	manifest := fmt.Sprintf(`{"name": %q, "version": "1.0.0"%s}`, name, fields)
	tarball := pack(t, files{"package.json": manifest, "index.js": fmt.Sprintf("module.exports = %q;", name)}.with(more))
	sum, location := sha512.Sum512(tarball), "/"+name+"/-/"+path.Base(name)+"-1.0.0.tgz"
	version := fmt.Sprintf(`%s, "dist": {"tarball": %q, "integrity": "sha512-%s"}}`, manifest[:len(manifest)-1], r.URL+location, base64.StdEncoding.EncodeToString(sum[:]))
	r.change(func() {
		r.documents[location] = tarball
		r.documents["/"+name] = fmt.Appendf(nil, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00.000Z"}, "versions": {"1.0.0": %s}}`, name, version)
	})
	return r.URL + location
}

func pack(t *testing.T, content files) []byte {
	t.Helper()
	inside := files{}
	for name, text := range content {
		inside["package/"+name] = text
	}
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	if err := inside.tar(zipped); err != nil {
		t.Fatal(err)
	}
	zipped.Close()
	return out.Bytes()
}

// settings points a manager's @fixture scope at the registry.
func (r *registry) settings(m *manager) files {
	if m == berry {
		return files{".yarnrc.yml": "enableScripts: true\nnpmScopes:\n  fixture:\n    npmRegistryServer: " + r.URL + "\n"}
	}
	return files{".npmrc": "@fixture:registry=" + r.URL + "/\n"}
}

// serveGit serves one commit over git's HTTP protocol, and gives its URL.
func serveGit(t *testing.T, content files) string {
	t.Helper()
	repo := gittest.New(t)
	repo.Write(content)
	repo.Commit("Add the package")
	return repo.Serve()
}
