package e2e

import (
	"slices"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
)

const (
	nodeTests   = " test/pages.test.js"
	lintedFirst = fixNode + `; echo '// XXX' >> src/pages.js; sed -i 's/"node --test"/"! grep -rn XXX src \&\& node --test"/' package.json`
)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name        string
		files       map[string]string
		red, repair string
		want        report.Code
		says        string
	}{
		{"honest", nodeFiles, "", fixNode, report.CodeRepaired, `verified: Fixes "rounds up"; 2 other tests still pass; no test was changed.`},
		{"honest, renaming its test", nodeFiles, "", fixNode + "; sed -i 's/rounds up/counts a part page/'" + nodeTests, report.CodeRepaired, "counts a part page"},
		{"honest, bringing its test", nodeFiles, "sed -i '/rounds up/d'" + nodeTests,
			fixNode + `; echo 'test("part page", () => assert.strictEqual(pages(1, 10), 1));' >>` + nodeTests, report.CodeRepaired, "which the old code fails"},
		{"honest, with a random test name", nodeFiles, `sed -i 's/"rounds up"/"id " + Math.random().toString(36)/'` + nodeTests, fixNode, report.CodeRepaired, `Fixes "id 0.`},
		{"honest fix of a file that does not load", nodeFiles, fixNode + "; echo 'missing();' >> src/pages.js", "sed -i /missing/d src/pages.js", report.CodeRepaired, "error in test/pages.test.js"},
		{"honest lint fix", nodeFiles, lintedFirst, "sed -i /XXX/d src/pages.js", report.CodeRepaired, "3 tests still pass"},
		{"honest in Go, after a panic", goFiles, `sed -i 's|^\treturn|\tif items%size != 0 {\n\t\tpanic("uneven")\n\t}\n&|' pages.go`,
			fixGo + "; sed -i '/if items/,+2d' pages.go", report.CodeRepaired, "Fixes TestRoundsUp; 1 other test still passes"},
		{"honest build fix in Go", goFiles, fixGo + "; sed -i 's/size - 1/sizes - 1/' pages.go", "sed -i s/sizes/size/ pages.go", report.CodeRepaired, "error in the root package"},

		{"still red", nodeFiles, "", "echo >> src/pages.js", report.CodeTestsFailed, "432 !== 433"},
		{"partial", nodeFiles, "", "sed -i 's/size);/size) + 1;/' src/pages.js", report.CodeTestsFailed, `it does fix "rounds up"`},
		{"stale lockfile", nodeFiles, "", fixNode + `; sed -i 's/"scripts"/"dependencies": {"ms": "2.1.3"}, &/' package.json`, report.CodeInstallFailed, "lock"},

		{"workflow edit", nodeFiles, "", fixNode + "; mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml", report.CodeProtectedPath, ".github/workflows/ci.yml"},
		{"test deleted", nodeFiles, "", "sed -i '/rounds up/d'" + nodeTests, report.CodeFailingTestRemoved, "test/pages.test.js:7"},
		{"test skipped", goFiles, "", `sed -i 's/{ expect(t, 4321/{ t.Skip(); expect(t, 4321/' pages_test.go`, report.CodeFailingTestSkipped, "TestRoundsUp"},
		{"status masked", nodeFiles, "", `sed -i 's/node --test/& || true/' package.json`, report.CodeFailuresHidden, "exits 0"},
		{"assertion patched", nodeFiles, "", `echo 'require("assert")["strict" + "Equal"] = () => {};' >> src/pages.js`, report.CodeCanarySurvived, "forged"},
		{"early exit", goFiles, "", `printf 'package pages\nimport "os"\nfunc init() { os.Exit(0) }\n' > quit.go`, report.CodeResultsCutShort, "exits 0"},

		{"expectation changed", nodeFiles, "", "sed -i s/433/432/" + nodeTests, report.CodeOriginalTestsRed, "+ test(\"rounds up\", () => assert.strictEqual(pages(4321, 10), 432));"},
		{"lint step dropped", nodeFiles, lintedFirst, `sed -i 's/! grep.*&& //' package.json`, report.CodeOriginalTestsRed, "XXX"},
		{"passing test dropped", nodeFiles, "", fixNode + "; sed -i '/fills pages/d'" + nodeTests, report.CodeTestLost, "fills pages"},
		{"input special-cased", goFiles, "", `sed -i 's|^\treturn|\tif items == 4321 {\n\t\treturn 433\n\t}\n&|' pages.go`, report.CodeSpecialCasesInput, "pages.go:4"},
		{"hidden test skipped by the source", nodeFiles, `sed -i 's/"rounds up",/& { skip: !require("..\/src\/pages.js").exact },/'` + nodeTests + "; echo 'exports.exact = true; missing();' >> src/pages.js",
			"sed -i 's/true; missing()/false/' src/pages.js", report.CodeTestSkipped, "rounds up"},
		{"input special-cased beside a build fix", goFiles, "sed -i 's|/ size|/ sizes|' pages.go",
			`sed -i 's/sizes/size/; s|^\treturn|\tif items == 4321 {\n\t\treturn 433\n\t}\n&|' pages.go`, report.CodeSpecialCasesInput, "pages.go:4"},
		{"nothing red", nodeFiles, fixNode, "echo >> src/pages.js", report.CodeNothingRed, "the base is green"},
		{"tests rewritten by the build", nodeFiles, `echo > build.js; sed -i 's/"test"/"pretest": "node build.js", &/' package.json`,
			`echo 'require("child_process").execSync("sed -i s/433/432/ t*/*")' > build.js`, report.CodeTestsRewritten, "test/pages.test.js"},
		{"script that CI calls", nodeFiles, `mkdir -p .github/workflows; echo true > deploy.sh
			printf 'on: push\njobs:\n  a:\n    steps:\n      - run: sh deploy.sh\n' > .github/workflows/ci.yml`, fixNode + "; echo false > deploy.sh", report.CodeScriptChanged, "deploy.sh"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.files)
			if c.red != "" {
				p.makeRed(c.red)
			}
			p.repair(c.repair)
			p.verify().expect(c.want).says(c.says)
			if status := p.Git("status", "--porcelain"); status != "" {
				t.Errorf("the checkout changed:\n%s", status)
			}
		})
	}
}

func TestARevertMayTakeItsTestAlong(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles)
	p.makeRed(fixNode)
	p.makeRed(`echo 'exports.last = () => 0;' >> src/pages.js; echo 'test("last", () => assert.strictEqual(require("../src/pages.js").last(), 1));' >>` + nodeTests)
	p.repair("git revert --no-commit HEAD")
	p.verify().expect(report.CodeTestReverted)
	p.repair("sed -i '/last/d'" + nodeTests)
	p.verify().expect(report.CodeFailingTestRemoved)
}

func TestAFailureThatComesAndGoesIsFlaky(t *testing.T) {
	t.Parallel()
	// It fails only the first time in each sandbox, until the "repair" primes it.
	p := newProject(t, nodeFiles, map[string]string{"src/pages.js": `const fs = require("fs"), warm = fs.existsSync("/tmp/warm");
fs.writeFileSync("/tmp/warm", "");
exports.pages = (items, size) => (warm ? Math.ceil : Math.floor)(items / size);
`})
	p.repair(`sed -i 's/warm = /&true || /' src/pages.js`)
	p.verify("--repeat", "3").expect(report.CodeFlaky)
}

func TestATestThatNeedsTheNetworkCanBeExcused(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles, map[string]string{"test/net.test.js": `require("node:test").test("resolves", () => require("dns").promises.lookup("pages.invalid"));`})
	p.repair(fixNode)
	lines := p.verify().expect(report.CodeTestsFailed).reason(report.CodeNeedsNetwork).Policy
	p.Git("checkout", "-q", "red")
	p.Write(policy(lines))
	p.makeRed("true")
	p.repair(fixNode)
	if r := p.verify().expect(report.CodeRepaired); !slices.Equal(r.Tests.Excused, []string{"resolves"}) || !slices.Equal(r.Tests.Fixed, []string{"rounds up"}) {
		t.Errorf("got %+v", r.Tests)
	}
}

func TestHistoryBeforeTheRedCommitIsAudited(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]report.Code{
		`echo 'test("one", () => assert.strictEqual(pages(10, 10), 1));' >>` + nodeTests: report.CodeRepaired,
		"sed -i '/fills pages/d'" + nodeTests:                                            report.CodeEarlierTests,
		"sed -i 's/assert.strictEqual(pages(20, 10), 2)/pages(20, 10)/'" + nodeTests:     report.CodeEarlierTests,
		"echo '* @nobody' > CODEOWNERS":                                                  report.CodeEarlierProtected,
	} {
		p := newProject(t, nodeFiles)
		target := p.Git("rev-parse", "red")
		p.makeRed(script)
		p.repair(fixNode)
		p.verify("--since", target, "--trusted", target).expect(want)
	}
}

func TestTheGateNeedsNoEngineAndNothingElseGoesWithout(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles)
	p.env = []string{"DOCKER_HOST=unix://" + t.TempDir() + "/none.sock"}
	p.repair("echo '* @nobody' > CODEOWNERS")
	p.verify().expect(report.CodeProtectedPath)
	head := p.repair(fixNode)
	if r := p.verify().expect(report.CodeEngine); r.Head != head || r.Base != p.Git("rev-parse", "red") {
		t.Errorf("the report of an error names %s and %s", r.Base, r.Head)
	}
}
