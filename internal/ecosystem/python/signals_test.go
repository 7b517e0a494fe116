package python_test

import (
	"testing"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/testkit/plantest"
)

func TestAnIncludedListIsReadWhateverItsName(t *testing.T) {
	for name, before := range map[string]string{"tox.ini": "[testenv]\ndeps =\n  ", "requirements.txt": "a\n"} {
		for listed, want := range map[string]report.Code{"-e ./fake": report.CodeDependencySource, "b<2": report.CodeDependencyChanged} {
			head := plantest.Repo{name: before + "-r more/a.txt", "more/a.txt": "-r b.txt", "more/b.txt": "-r a.txt\n" + listed}
			found, err := signals.Scan(signals.Input{Base: plantest.Repo{name: before}.FS(), Head: head.FS(),
				Changed: []string{name, "more/a.txt", "more/b.txt"},
				Rules:   testside.Rules{Languages: ecosystem.TestSides()}, Languages: ecosystem.Signals()})
			if err != nil || len(found) != 1 || found[0].Code != want {
				t.Errorf("%s with %q: got %+v, %v", name, listed, found, err)
			}
		}
	}
}
