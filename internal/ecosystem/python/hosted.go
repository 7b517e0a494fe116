package python

import (
	_ "embed" // for hosted.py
	"testing/fstest"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

//go:embed hosted.py
var copyPython []byte

// Hosted implements ecosystem.Ecosystem.
func (Ecosystem) Hosted() project.Hosted {
	return project.Hosted{Toolchain: Toolchain, Sample: fstest.MapFS{"requirements.txt": {Data: []byte("pip\n")}},
		Prepare: prepareRunner}
}

func prepareRunner(sample *project.Recipe, _ toolchain.Need) project.Preparation {
	const prefix, script = project.HostedDir + "/python", project.HostedDir + "/hosted.py"
	env := project.Filter(sample.Reach, project.Named("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CERT"))
	env["PIP_DISABLE_PIP_VERSION_CHECK"], env["UV_PYTHON_DOWNLOADS"] = "1", "never"
	return project.Preparation{
		Env: env, Path: []string{prefix + "/bin"}, Files: project.Inputs{script: copyPython},
		Setup:   "python3 -I " + script + " " + prefix,
		Caches:  []string{sandbox.HomeDir + "/.cache/pip/wheels", sandbox.HomeDir + "/.cache/pre-commit"},
		Carried: []string{sandbox.HomeDir + "/.cache/pip/wheels"},
	}
}
