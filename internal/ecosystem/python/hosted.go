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
	const prefix, spare, script = project.HostedDir + "/python", project.HostedDir + "/spare-python", project.HostedDir + "/hosted.py"
	env := project.Filter(sample.Reach, project.Named("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CERT"))
	env["PIP_DISABLE_PIP_VERSION_CHECK"], env["UV_PYTHON_DOWNLOADS"] = "1", "never"
	// pip keeps every download in its temporary folder, and /tmp is in memory.
	const cache, scratch = sandbox.HomeDir + "/.cache/pip", sandbox.HomeDir + "/tmp"
	env["TMPDIR"] = scratch
	return project.Preparation{
		Env: env, Path: []string{prefix + "/bin"},
		// A file in place of pip's folder keeps it from storing a second copy of what the mirror has.
		Files:   project.Inputs{script: copyPython, cache + "/http": {}, cache + "/http-v2": {}},
		Setup:   "mkdir -p " + scratch + " && python3 -I " + script + " " + prefix + " " + spare,
		Caches:  []string{spare, cache + "/wheels", sandbox.HomeDir + "/.cache/pre-commit"},
		Carried: []string{cache + "/wheels"},
	}
}
