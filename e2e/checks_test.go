package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
)

func under(folder string, files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, text := range files {
		moved[folder+"/"+name] = text
	}
	return moved
}

func TestTheOnlyProjectMayBeInASubfolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, under("web", nodeFiles))
	p.repair("cd web; " + fixNode)
	if r := p.verify().expect(report.CodeRepaired); r.Checks[0].Directory != "web" {
		t.Errorf("it ran in %q", r.Checks[0].Directory)
	}
}

func TestOfSeveralProjectsTheTouchedOnesRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, under("web", nodeFiles), under("api", goFiles))
	p.repair("cd web; " + fixNode)
	p.verify().expect(report.CodeRepaired).says("the diff does not touch them: api", "were not run.")
	p.repair("echo >> api/pages.go; cd web; " + fixNode)
	p.verify().expect(report.CodeTestsFailed).says("In api, TestRoundsUp still fails")
}

func TestAFixInOneProjectMayMendAnother(t *testing.T) {
	t.Parallel()
	p := newProject(t, under("lib", nodeFiles), under("app", nodeFiles))
	p.makeRed(`sed -i /rounds/d lib/test/*; echo 'module.exports = require("../../lib/src/pages.js");' > app/src/pages.js`)
	p.repair("cd lib; " + fixNode)
	p.verify().expect(report.CodeRepaired).says(`Fixes "rounds up"`)
}

func TestThePullRequestCannotHideAProjectBeforeItsRedCommit(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]report.Code{"echo 'exports.pages = 0' > a/src/pages.js": report.CodeTestsFailed, "rm a/package.json": report.CodeEarlierTests} {
		p := newProject(t, under("a", nodeFiles), under("b", nodeFiles))
		target := p.Git("rev-parse", "red")
		p.makeRed(script)
		p.repair("cd b; " + fixNode)
		p.verify("--since", target, "--trusted", target).expect(want)
	}
}

func TestALintRepairIsRecheckedUnderTheBasesConfiguration(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles, map[string]string{".eslintignore": "none\n"}, policy(`
checks:
  test:
  lint: "! grep -rn XXX src | grep -vFf .eslintignore"
  docs: {run: "false", kind: build, paths: docs/**}
`))
	p.makeRed(fixNode + "; echo '// XXX' >> src/pages.js")
	p.repair("sed -i /XXX/d src/pages.js")
	r := p.verify().expect(report.CodeRepaired).says("Fixes the failing lint command", "touch them: docs")
	if !slices.Equal(r.Required, []string{"test", "lint"}) || r.Checks[0].WasRed || !r.Checks[1].WasRed {
		t.Errorf("want test green and lint red on the base, got %+v", r.Checks)
	}
	p.repair("echo src/pages.js > .eslintignore")
	if r := p.verify("--check", "lint").expect(report.CodeOriginalTestsRed); len(r.Checks) != 1 || len(r.Required) != 2 {
		t.Errorf("want one check run of two required, got %+v", r)
	}
}

var makeFiles = map[string]string{
	"pages.sh": "echo $(($1 / 10))\n",
	"Makefile": `deps:
	echo 433 > .expected
test:
	@if [ "$$(sh pages.sh 4321)" = "$$(cat .expected)" ]; then inner=; else inner='<failure message="wrong count"/>'; fi; \
	echo "<testsuite name='pages'><testcase name='rounds up'>$$inner</testcase></testsuite>" > junit.xml; [ -z "$$inner" ]
`,
}

func TestAnyProjectWorksWithACommandAndJUnit(t *testing.T) {
	t.Parallel()
	const commands, fix = "install: make deps\ntest: make test\n", `echo 'echo $((($1 + 9) / 10))' > pages.sh`
	p := newProject(t, makeFiles, policy(commands))
	p.repair(fix)
	p.verify().expect(report.CodeNoResults).says("accept: [no-results]", "scripts were not disabled")
	p = newProject(t, makeFiles, policy(commands+"junit: junit.xml\n"))
	p.repair(fix)
	accept := p.verify().expect(report.CodeNoCanary).reason(report.CodeNoCanary).Policy
	p = newProject(t, makeFiles, policy(commands+"junit: junit.xml\n"+accept))
	p.repair(fix)
	p.verify().expect(report.CodeRepaired).says("rounds up")
}

func TestFilesGoInReadOnlyAndComeOutOnlyIfRegular(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles, map[string]string{".gitignore": "gen\n", "notes.txt": "old\n"}, policy(`
generated: gen/**
artifacts: [out/**, "**/*.tmp"]
setup: |
  if (echo changed > gen/size); then exit 1; fi
  mkdir out node_modules; cp gen/size out/size; ln -s /etc/passwd out/link; mkfifo out/pipe; touch node_modules/a.tmp
  test ! -e gen/outside; echo new > notes.txt
`))
	p.repair(fixNode)
	p.Sh("mkdir gen; echo 10 > gen/size; ln -s /etc/passwd gen/outside")
	r := p.verify("--output-dir", t.TempDir()).expect(report.CodeRepaired).says("out/link")
	run := r.run(report.RunRepair)
	if len(run.Artifacts) != 1 || !slices.Equal(run.Changed, []string{"notes.txt"}) {
		t.Fatalf("got the artifacts %q and the changes %q", run.Artifacts, run.Changed)
	}
	if data, err := os.ReadFile(filepath.Join(r.OutputDir, run.Artifacts[0])); string(data) != "10\n" {
		t.Errorf("the artifact holds %q: %v", data, err)
	}
}
