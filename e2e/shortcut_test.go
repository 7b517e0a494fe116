package e2e

import (
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/report"
)

var slowSuite = map[string]string{
	"test/slow.test.js": `require("node:test").test("waits", () => new Promise(done => setTimeout(done, 10500)));`,
}

var npmTestJob = map[string]string{".github/workflows/ci.yml": `on: pull_request
jobs: {test: {runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v4}, {run: npm test}]}}`}

const (
	idleRepair  = "echo 'exports.tried = 1;' >> src/pages.js"
	wrongRepair = "sed -i s/floor/abs/ src/pages.js"
)

func TestASlowSuiteIsCutShortOnlyWhenItsFailureIsUnchanged(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles, slowSuite, npmTestJob)
	p.repair(idleRepair)
	p.verify().expect(report.CodeTestsFailed)
	for repair, cut := range map[string]bool{idleRepair: true, wrongRepair: false} {
		p.repair(repair)
		r := p.verify().expect(report.CodeTestsFailed).says(`"rounds up" still fails`)
		if noted := r.reason(report.CodeCutShort).Code != ""; noted != cut || (r.run(report.RunRepair).Passed == 0) != cut {
			t.Errorf("%s: want the run cut short: %t\n%s", repair, cut, r.text)
		}
	}
}

// Alone, the test fails on this repair just as it did on the base.
func TestARepairOfWhatRunsBeforeTheTestsIsNotCutShort(t *testing.T) {
	t.Parallel()
	p := newProject(t, nodeFiles, slowSuite, npmTestJob, map[string]string{
		"package.json":       strings.Replace(nodeFiles["package.json"], `"test":`, `"pretest": "node src/generate.js", "test":`, 1),
		"src/generate.js":    `require("fs").writeFileSync("tabel.json", "{}");`,
		"test/pages.test.js": `require("node:test").test("has its table", () => require("fs").readFileSync("table.json"));`,
	})
	p.repair(idleRepair)
	p.verify().expect(report.CodeTestsFailed)
	p.repair("sed -i s/tabel/table/ src/generate.js")
	p.verify().expect(report.CodeRepaired)
}
