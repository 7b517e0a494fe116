package trial

import (
	"net/http"
	"slices"
	"testing"

	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/results"
)

func TestAMissedDownloadMayExplainARunnerThatReachedNoSuite(t *testing.T) {
	for suite, want := range map[string]bool{"": true, "tests/a.rs": false} {
		run := judge.Run{Results: results.Set{Broken: []results.Problem{{Suite: suite}}}}
		blameDownloads(&run, []string{"https://example.test/a/dep.git/info/refs?service=git-upload-pack"})
		if named := len(run.Gaps) == 1 && slices.Contains(run.Gaps[0].Names, "dep.git") &&
			slices.Contains(run.Gaps[0].Names, "403: "+http.StatusText(http.StatusForbidden)) &&
			!slices.Contains(run.Gaps[0].Names, http.StatusText(http.StatusForbidden)); named != want {
			t.Errorf("with %q broken, the gaps are %+v", suite, run.Gaps)
		}
	}
}
