package golang

import (
	"cmp"
	_ "embed" // for hosted.sh
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"mvdan.cc/sh/v3/syntax"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

// fetchedRoot links to the job's version of Go in the module cache, if that is not the image's.
const fetchedRoot = project.HostedDir + "/go"

//go:embed hosted.sh
var fetchGo string

// wantedVersion matches a version as actions/setup-go takes it: an operator, the minor number, a patch, a prerelease.
var wantedVersion = regexp.MustCompile(`^(\^|>=?|~|=|v|go)? ?1\.(\d{1,3})(?:\.(\d{1,3})|\.[x*])?(?:-?(rc|beta)\.?(\d{1,2}))?$`)

// Hosted implements ecosystem.Ecosystem.
func (Ecosystem) Hosted() project.Hosted {
	sample := fstest.MapFS{"go.mod": {Data: []byte("module sample\n\nrequire example.com/other v1.0.0\n")}}
	return project.Hosted{Toolchain: Toolchain, Sample: sample, Prepare: prepareRunner}
}

func prepareRunner(sample *project.Recipe, need toolchain.Need) project.Preparation {
	env := project.Filter(sample.Reach, project.Named("GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY"))
	env["GOPATH"], env["GOTOOLCHAIN"] = sandbox.HomeDir+"/go", "auto"
	caches := []string{sandbox.HomeDir + "/go/pkg", goBuildCache, sandbox.HomeDir + "/.cache/golangci-lint",
		sandbox.HomeDir + "/.cache/staticcheck"}
	return project.Preparation{
		Env: env, Path: []string{sandbox.HomeDir + "/go/bin", fetchedRoot + "/bin"},
		Caches: caches, Carried: caches,
		// Go touches entries that look an hour old, which would copy each into a run's private view.
		Setup: fetchScript(need.Version, fetchedRoot) + "[ ! -d " + goBuildCache + " ] || find " + goBuildCache +
			" -type f -exec touch -t 203712310000 {} +",
	}
}

// fetchScript gives the commands that get a version from the module proxy, and link root to it.
func fetchScript(version, root string) string {
	if version == "" || version == "*" {
		return ""
	}
	kind, number := "unknown", ""
	switch m := wantedVersion.FindStringSubmatch(version); {
	case slices.Contains([]string{"stable", "1", "1.x", "^1"}, version):
		kind, number = "query", "latest"
	case version == "oldstable":
		kind = version
	case m == nil:
	case m[4] != "":
		kind, number = "exact", "1."+m[2]+m[4]+m[5]
	case m[1] == "^" || strings.HasPrefix(m[1], ">"):
		kind, number = "least", "1."+m[2]+"."+cmp.Or(m[3], "0")
	case m[3] == "" || m[1] == "~":
		kind, number = "query", "1."+m[2]
	default:
		kind, number = "exact", "1."+m[2]+"."+m[3]
	}
	// The text goes into a note, of one line.
	asked, _ := syntax.Quote(strings.Trim(fmt.Sprintf("%+.40q", version), `"`), syntax.LangPOSIX)
	return fmt.Sprintf("kind=%s number=%s asked=%s root=%s\n%s", kind, number, asked, root, fetchGo)
}
