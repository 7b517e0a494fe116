package image

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/docker/docker/api/types/container"
	imageapi "github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/repair-verify/repair-verify/internal/ecosystem/golang"
	"github.com/repair-verify/repair-verify/internal/ecosystem/node"
	"github.com/repair-verify/repair-verify/internal/ecosystem/python"
	"github.com/repair-verify/repair-verify/internal/ecosystem/rust"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/toolchain/rootfs"
)

var toolchains = []*toolchain.Toolchain{node.Toolchain, golang.Toolchain, python.Toolchain, rust.Toolchain}

func newResolver(t *testing.T) resolver {
	t.Helper()
	return resolver{api: sandboxtest.Engine(t).Client(), arch: runtime.GOARCH, pullStall: pullStall}
}

// runIn runs a script as nobody, without a network, and returns its output.
func runIn(t *testing.T, api client.APIClient, id, script string) string {
	t.Helper()
	ctx := t.Context()
	made, err := api.ContainerCreate(ctx,
		&container.Config{Image: id, User: "65534:65534", WorkingDir: "/tmp",
			Env: []string{"HOME=/tmp"}, Cmd: []string{"sh", "-ec", script}},
		&container.HostConfig{NetworkMode: "none", ReadonlyRootfs: true,
			Tmpfs: map[string]string{"/tmp": "exec,mode=1777"}}, nil, nil, "")
	if err != nil {
		t.Fatal(err)
	}
	defer api.ContainerRemove(context.WithoutCancel(ctx), made.ID, container.RemoveOptions{Force: true}) //nolint:errcheck // clean-up
	if err := api.ContainerStart(ctx, made.ID, container.StartOptions{}); err != nil {
		t.Fatal(err)
	}
	logs, err := api.ContainerLogs(ctx, made.ID, container.LogsOptions{
		ShowStdout: true, ShowStderr: true, Follow: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	defer logs.Close()
	var output bytes.Buffer
	if _, err := stdcopy.StdCopy(&output, &output, logs); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func removeAfter(t *testing.T, api client.APIClient, name string) {
	t.Cleanup(func() {
		_, _ = api.ImageRemove(context.Background(), name, imageapi.RemoveOptions{PruneChildren: true})
	})
}

func TestLocalImagesWorkForNobody(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		need   toolchain.Need
		script string
	}{
		"shell": {toolchain.Need{}, `
			test "$(id -un)" = nobody
			test "$(TZ=Asia/Tokyo date -d @0 +%H)" = 09
			test -s /etc/ssl/certs/ca-certificates.crt
			for absent in node go python3 cc; do if which $absent; then exit; fi; done
			printf 'all:\n\t@echo a b | awk "{print NF}" | xargs bash -c "ps >/dev/null"\n' >Makefile; make
			perl -e 'use strict; use warnings'
			git init -q r; git -C r -c user.name=n -c user.email=n@example.com commit -q --allow-empty -m m
			git clone -q file:///tmp/r copy; git -C copy submodule status; tar czf r.tgz r`},
		"node": {toolchain.Need{Toolchain: node.Toolchain}, `
			echo '{"scripts":{"test":"node -e \"require(process.argv[1])\" crypto"}}' >package.json
			npm test; test -x "$(which npx)"; test -f /usr/local/include/node/node_api.h`},
		"node with a compiler": {toolchain.Need{Toolchain: node.Toolchain, Compiler: true}, `
			printf '#include <node_api.h>\n#include <string>\nNAPI_MODULE_INIT(){return std::to_string(1).size()?exports:0;}' >a.cc
			c++ -shared -fPIC -I/usr/local/include/node a.cc -o a.node; node -e 'require("./a.node")'; python3 -c pass`},
		"go": {toolchain.Need{Toolchain: golang.Toolchain}, `
			printf 'package main\nfunc main() {}\n' >m.go; go list fmt; go vet -n m.go 2>/dev/null; go tool compile -p main m.go
			test -z "$(gofmt -e m.go 2>&1 >/dev/null)$(find /usr/local/go -name testdata -o -name '*_test.go')"`},
		"python": {toolchain.Need{Toolchain: python.Toolchain}, `
			echo 'def test_modules(): import ssl, sqlite3, ctypes, zlib, ensurepip' >test_a.py; pytest -q
			pip --version; python -m venv --without-pip v; v/bin/python -c 'import ssl'`},
		"rust": {toolchain.Need{Toolchain: rust.Toolchain},
			`cargo new -q hello; cd hello; cargo run -q --offline; rustdoc --version`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newResolver(t)
			found, err := r.resolve(t.Context(), Request{Name: Local, Trusted: c.need})
			if err != nil {
				t.Fatal(err)
			}
			const private = `find / -xdev \( ! -type l ! -perm -o=r -o -name '*npmrc' -o -name pip.conf -o -name .gitconfig -o -path '/root/*' -o -path '/home/*' \) -print`
			if output := runIn(t, r.api, found.ID,
				c.script+"\necho private: $("+private+") end"); !strings.HasSuffix(output, "private: end\n") {
				t.Errorf("the image does not work, or holds something private:\n%s", output)
			}
		})
	}
}

func TestLocalHoldsAllOfAJobAndNotesWhatItLacks(t *testing.T) {
	t.Parallel()
	r := newResolver(t)
	tool := func(name string) *toolchain.Toolchain {
		part := func(string, string) toolchain.Part {
			return toolchain.Part{Version: []string{"echo", "1.2.3"}, Add: func(files *rootfs.FS) {
				files.Text("/usr/local/bin/"+name, "#!/bin/sh\necho "+name, 0o755)
			}}
		}
		return &toolchain.Toolchain{Name: name, Official: toolchain.Official{Repository: name, Depth: 1}, Local: toolchain.Local{
			Program: "sh", Home: func(string) (string, bool) { return "", true }, Part: part,
			Lacks: func(_ string, need toolchain.Need) []string { return strings.Fields(need.Components) },
		}}
	}
	found, err := r.resolve(t.Context(), Request{
		Name: Local, Trusted: toolchain.Need{Toolchain: tool("one"), Version: ">=900", Source: "ci.yml"},
		Others: []toolchain.Need{
			{Toolchain: tool("two"), Version: "1.x", Components: "linter"}, {Toolchain: tool("three"), Version: "7", Fetched: true},
		},
		Packages: []string{"no-such-package", "debianutils"},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"ci.yml asks for one >=900, but the image local has this machine's 1.2.3.",
		"The image local lacks no-such-package, linter, which this machine does not have."}
	if !slices.Equal(found.Notes, want) {
		t.Errorf("got %q", found.Notes)
	}
	if got := runIn(t, r.api, found.ID, "one; two; three; run-parts --list /opt; echo end"); got != "one\ntwo\nthree\nend\n" {
		t.Errorf("the image gives:\n%s", got)
	}
}

func TestWhatCannotBeSuppliedIsAnErrorWithACure(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("RUSTUP_HOME", t.TempDir())
	for want, request := range map[string]Request{
		"ci.yml needs cobol, which the images auto and local cannot supply": {
			Others: []toolchain.Need{{Toolchain: &toolchain.Toolchain{Name: "cobol"}, Source: "ci.yml"}},
		},
		`"rustc" is not on this machine's PATH`: {Name: Local, Others: []toolchain.Need{{Toolchain: rust.Toolchain}}},
		`"-o" is not the name`:                  {Packages: []string{"-o"}},
		`"a;b" is not the name`:                 {Trusted: toolchain.Need{Toolchain: rust.Toolchain, Targets: "wasm32-wasip1 a;b"}},
	} {
		_, err := resolver{arch: runtime.GOARCH}.resolve(t.Context(), request)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "name an image") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLocalTakesTheNearestCopy(t *testing.T) {
	t.Parallel()
	const linux = "-x86_64-unknown-linux-gnu"
	names := map[*toolchain.Toolchain]string{
		node.Toolchain:   "v18.20.4 22.1.0 v24.3.0",
		python.Toolchain: "3.13.0 3.14.0t 3.9.18 pypy3.10-7.3.12",
		rust.Toolchain:   "1.80.1" + linux + " nightly" + linux + " nightly-2025-01-02" + linux + " stable" + linux,
	}
	for _, c := range []struct {
		tools               *toolchain.Toolchain
		asked, onPath, want string
	}{
		{node.Toolchain, "22.x", "20.1.0", "22.1.0"},
		{node.Toolchain, "lts/*", "20.1.0", "v24.3.0"},
		{node.Toolchain, "lts/hydrogen", "20.1.0", "v18.20.4"},
		{node.Toolchain, "20.9.0", "20.1.0", ""},
		{node.Toolchain, "latest", "26.1.0", ""},
		{python.Toolchain, "3.x", "3.11.7", "3.13.0"},
		{python.Toolchain, "3.14", "3.11.7", "3.13.0"},
		{python.Toolchain, "3.14.0t", "3.11.7", "3.14.0t"},
		{python.Toolchain, "3.8", "", "3.9.18"},
		{rust.Toolchain, "1.80", "1.95.0", "1.80.1" + linux},
		{rust.Toolchain, "1.97", "1.95.0", ""},
		{rust.Toolchain, "stable", "1.97.0-nightly", "stable" + linux},
		{rust.Toolchain, "nightly-2025-01-02", "1.95.0", "nightly-2025-01-02" + linux},
		{rust.Toolchain, "nightly-2024-05-06", "1.95.0", "nightly" + linux},
		{rust.Toolchain, "beta", "1.95.0", ""},
	} {
		var copies []toolchain.Copy
		for name := range strings.FieldsSeq(names[c.tools]) {
			copies = append(copies, toolchain.Copy{Name: name, Program: name})
		}
		if got := nearest(toolchain.Need{Toolchain: c.tools, Version: c.asked}, c.onPath, copies); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.tools, c.asked, got, c.want)
		}
	}
}

func TestConcurrentFirstBuildsShareOne(t *testing.T) {
	t.Parallel()
	r, tag := newResolver(t), "repair-verify-test:"+unique()
	removeAfter(t, r.api, tag)
	var builds atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := r.once(t.Context(), tag, func(ctx context.Context) error {
				builds.Add(1)
				return r.assemble(ctx, tag, nil)
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if builds.Load() != 1 {
		t.Errorf("built %d times", builds.Load())
	}
}

// The cache knows an image by its content, since a new runner assembles it again under another ID.
func TestALocalImageMadeAgainHasTheSameContent(t *testing.T) {
	t.Parallel()
	r := newResolver(t)
	shell, err := findShell(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var made []sandbox.ImageConfig
	for _, parts := range [][]toolchain.Part{{shell}, {shell}, nil} {
		tag := "repair-verify-test:" + unique()
		removeAfter(t, r.api, tag)
		built := r.assemble(t.Context(), tag, parts)
		image, err := sandboxtest.Engine(t).Image(t.Context(), tag)
		if err := errors.Join(built, err); err != nil {
			t.Fatal(err)
		}
		made = append(made, image)
	}
	if made[0].ID == made[1].ID || made[0].Content != made[1].Content || made[0].Content == made[2].Content {
		t.Errorf("want the first two to differ in ID alone, and the last in content too, got %+v", made)
	}
}

func TestShimsAreSeenThroughOutsideTheRepository(t *testing.T) {
	for _, tools := range toolchains {
		t.Run(tools.Name, func(t *testing.T) {
			direct, err := findToolchain(t.Context(), toolchain.Need{Toolchain: tools})
			if err != nil {
				t.Fatal(err)
			}
			shims := t.TempDir()
			shim := "#!/bin/sh\n[ \"$(pwd)\" = / ] && exec '" + direct.Version[0] + "' \"$@\"\n"
			if err := os.WriteFile(filepath.Join(shims, tools.Local.Program), []byte(shim), 0o755); err != nil {
				t.Fatal(err)
			}
			t.Setenv("PATH", shims)
			if shimmed, err := findToolchain(t.Context(), toolchain.Need{Toolchain: tools}); err != nil || shimmed.Version[0] != direct.Version[0] {
				t.Errorf("got %v, %v; want %v", shimmed.Version, err, direct.Version)
			}
		})
	}
}

func TestFingerprintFollowsTheFiles(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "node")
	parts := []toolchain.Part{{Inputs: []string{file}}}
	seen := map[string]bool{fingerprint(parts): true}
	for _, content := range []string{"old", "newer"} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		seen[fingerprint(parts)], seen[fingerprint(parts)] = true, true
	}
	if len(seen) != 3 {
		t.Errorf("three states gave %d fingerprints", len(seen))
	}
}

func BenchmarkResolveKnownLocalImage(b *testing.B) {
	api, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	if err != nil {
		b.Fatal(err)
	}
	for _, tools := range toolchains {
		b.Run(tools.Name, func(b *testing.B) {
			for b.Loop() {
				if _, err := (resolver{api: api, arch: runtime.GOARCH}).local(b.Context(),
					[]toolchain.Need{{Toolchain: tools}}, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
