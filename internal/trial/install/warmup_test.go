package install_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/trial/install"
)

// warmUp runs a script on the tree with the proxy attached, as CI would. It also gives the file named keep, if any.
func (j job) warmUp(t *testing.T, script, keep string) (*install.Installed, files) {
	t.Helper()
	req, log := j.request(t)
	warm := install.WarmUp{Request: req, Key: map[string]string{"script": script}, Trusted: []*project.Project{req.Project}}
	all := ecosystem.Hosted()
	hosted := all[slices.IndexFunc(all, func(h project.Hosted) bool { return h.Toolchain == req.Project.Need.Toolchain })]
	warm.Toolchains = []install.Toolchain{{Hosted: hosted, Need: req.Project.Need, Project: req.Project}}
	kept := files{}
	warm.Run = func(ctx context.Context, box *sandbox.Box, start sandbox.Command, _ func(string, bool) error) ([]byte, error) {
		if err := box.Unpack(ctx, sandbox.WorkDir, j.files.tar); err != nil {
			return nil, err
		}
		var text strings.Builder
		start.Args, start.Stdout, start.Stderr = sandbox.Script("("+script+") >&2\ncat /dev/null "+keep), &text, log
		exit, err := box.Exec(ctx, start)
		if !exit.OK() {
			t.Errorf("%s ended with %+v:\n%s", script, exit, log)
		} else if keep != "" {
			kept[keep] = text.String()
		}
		return nil, err
	}
	installed, err := install.Warm(t.Context(), warm)
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	return installed, kept
}

// fetch is the install or, for a project that has none, the download of what it declares after an empty warm-up.
func (j job) fetch(t *testing.T) outcome {
	t.Helper()
	req, log := j.request(t)
	if !req.Project.WarmsUp {
		return j.succeed(t)
	}
	empty, _ := j.warmUp(t, "true", "")
	declared := install.Declared{Files: req.Files, Projects: []*project.Project{req.Project}}
	installed, err := empty.Extend(t.Context(), req, declared, install.Declared{})
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	return outcome{Installed: installed, job: j, project: req.Project, image: req.Image, log: log.String()}
}
