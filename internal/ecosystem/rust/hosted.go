package rust

import (
	_ "embed" // for hosted.sh
	"testing/fstest"

	"mvdan.cc/sh/v3/syntax"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

// hostedShim stands in for rustup and its proxies. The image holds the job's toolchain, and cannot be written to.
//
//go:embed hosted.sh
var hostedShim string

// Hosted implements ecosystem.Ecosystem.
func (Ecosystem) Hosted() project.Hosted {
	sample := fstest.MapFS{cargoManifest: {Data: []byte("[package]\nname = \"sample\"\n")}}
	return project.Hosted{Toolchain: Toolchain, Sample: sample, Prepare: prepareRunner}
}

func prepareRunner(sample *project.Recipe, _ toolchain.Need) project.Preparation {
	const settings, built = cargoHome + "/config.toml", sandbox.WorkDir + "/target/*/"
	// A job clones as our install does, since one git client cannot read the mirror's answers to another.
	env := project.Filter(project.Merged(sample.Env, sample.Reach),
		project.Named("CARGO_HOME", "RUSTUP_TOOLCHAIN", "CARGO_NET_GIT_FETCH_WITH_CLI"))
	env["CARGO_HTTP_CAINFO"], env["CARGO_NET_RETRY"] = sandbox.CAFile, "0"
	own, _ := syntax.Quote(env["RUSTUP_TOOLCHAIN"], syntax.LangPOSIX)
	files := project.Inputs{settings: sample.Inputs[settings]}
	for _, name := range []string{"rustup", "cargo", "rustc", "rustdoc", "rustfmt"} {
		files[project.HostedBin+"/"+name] = []byte("#!/bin/sh\nown=" + own + "\n" + hostedShim)
	}
	return project.Preparation{
		Env: env, Path: []string{cargoHome + "/bin"},
		Files: files,
		// Cargo never empties a build script's folder, so a commit could pass on a file that only an older script wrote.
		Setup: `for sources in ` + built + `build/*/*.d; do
	[ ! -f "$sources" ] || grep -q ` + cargoHome + `/ "$sources" || rm -rf "${sources%-*/*}"-????????????????
done`,
		// A commit's own files are newer than these, so cargo reuses only what it built of dependencies.
		Caches:  []string{cargoHome + "/registry", cargoHome + "/git", built + "deps", built + "build", built + ".fingerprint"},
		Carried: []string{cargoHome + "/registry/cache", cargoHome + "/registry/src", sandbox.WorkDir + "/target"},
	}
}
