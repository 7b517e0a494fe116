// Package project recognises a project's package manager and describes, as data,
// how to install its dependencies and run its tests. It runs nothing.
//
// It knows no one manager: each language describes its own as a Packaging.
// Planning has two halves: Plan reads the repository, and Project.Recipe adds
// what only the image and the host can tell.
//
// It may import config, toolchain, files, table and usage, broker for what registries
// serve, and sandbox for the layout of a box.
package project

import (
	"embed"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"time"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/trial/broker"
)

// ErrNoProject is wrapped by the usage error for a folder with no manifest.
var ErrNoProject = errors.New("no project found")

// Request names the tree to plan for.
type Request struct {
	// Files is the tree to install. It may be the repair's, so it decides no host.
	Files fs.FS
	// Trusted is the trusted commit's tree.
	Trusted fs.FS
	Check   config.Check
}

// Project is what the repository says about one project.
type Project struct {
	Manager string
	// Dir is the folder that the tests run in, and Root the one that the install
	// runs in: Dir or the workspace above it. The repository's root is ".".
	Dir, Root string
	Need      toolchain.Need
	Test      Step
	// Script is the shell text behind Test, where the project or the policy wrote one.
	Script string
	// Pretest is what the package manager runs before it.
	Pretest string
	// NoTest is set when nothing names a test command. Test then fails, saying so.
	NoTest bool
	Notes  []string
	// Refusal says why this tree must not be installed.
	Refusal string
	// Unsupported is set when the Refusal is a limit of ours, which CI would not have met.
	Unsupported bool
	// WarmsUp is set where only the build itself can tell all that it needs. The test command then first runs
	// on reviewed code, as a job does, and Recipe's Online steps add only what another commit newly declares.
	WarmsUp bool
	// Command is the manager's ordinary frozen install, to suggest as the policy's install command.
	Command string

	// Ecosystem selects the policy's private registries; empty selects none.
	Ecosystem string
	// Protocols are those of every ecosystem, since a policy's install command may use any.
	Protocols []broker.Protocol
	// Probe is a shell script that prints NAME=value lines for Site.Facts. It
	// runs in the image, offline and without the repository, once for each image.
	Probe string
	// Recipe completes the plan. It is nil when there is a Refusal.
	Recipe func(Site) (*Recipe, error)
}

// Step is one command.
type Step struct {
	Name string
	Args []string
	// Dir is absolute, or from the repository's root.
	Dir string
	Env map[string]string
	// Path lists folders to search before the image's PATH.
	Path []string
}

// Site is what the image, the host and the policy add to a plan.
type Site struct {
	// Facts holds the answers to Project.Probe.
	Facts map[string]string
	// Getenv and ReadFile read the host's settings. ReadFile gives "" for a missing file.
	Getenv   func(name string) string
	ReadFile func(path string) string
	// Registries are the policy's private registries for the project's ecosystem.
	Registries []Registry
}

// Registry is a private registry as the container sees it.
type Registry struct {
	config.Registry
	// Route is the broker's URL for it, with no final slash. The broker adds the token.
	Route string
}

// Recipe says how to build a snapshot of a project's dependencies, and how to
// use one. Its files and its steps up to Survey make up the snapshot's key.
type Recipe struct {
	// Inputs are all that the install sees of the repository. Those inside the
	// repository are removed afterwards.
	Inputs Inputs
	// Online steps run with the broker, and get its proxy and CA variables
	// beneath their own. With none, no broker starts.
	Online []Step
	// Offline steps follow once the broker is gone.
	Offline []Step
	// Warm steps then compile the base's sources without running them. They may
	// fail, and must write outside the repository.
	Warm []Step
	// Survey runs last, if it has Args. Its output is kept for Scripts.
	Survey Step
	// Discard lists absolute paths that are not worth keeping in the snapshot.
	Discard []string
	// Carry lists the absolute folders of downloads and tools that the snapshot
	// of another commit can start from.
	Carry []string
	// MaxAge bounds the life of a snapshot that no lockfile pins.
	MaxAge time.Duration

	// Hosts are the hosts or URLs that Online may reach, besides the policy's.
	Hosts []string
	// Routes maps a name to an upstream URL that the broker serves at RouteURL(name).
	Routes map[string]string
	// Reach holds the variables that point the manager at its registries, for a
	// policy's own install command.
	Reach map[string]string
	// RunsCode is set when Online runs the repository's code. Otherwise only a
	// registry can make it time out.
	RunsCode bool
	// SkipsFailedDownloads is set when the manager can succeed without a download.
	SkipsFailedDownloads bool
	// Documents say what the registries serve, so that the broker knows a wrong answer.
	Documents []broker.Document
	// Blame, unless nil, matches the manager's words for a fault of the tree. They
	// count only if the registries answered properly.
	Blame *regexp.Regexp
	// Hint, if set, follows the output of a failed install.
	Hint string

	// Env and Path apply to each command of a run.
	Env  map[string]string
	Path []string
	// Scripts lists, in order, what the install skipped. Each run does it offline,
	// with the whole tree in place. It may be nil.
	Scripts func(survey []byte) ([]Script, error)
	// Unbuilt, unless nil, names the git dependencies whose build the install left out.
	Unbuilt func(survey []byte) ([]string, error)
	Notes   []string
}

// Inputs are the files that an install sees, by path: from the repository's root,
// or absolute for a file of our own. A nil value is the tree's own content.
type Inputs map[string][]byte

// AddEmbedded puts the files that match a pattern into a folder of the box.
func (in Inputs) AddEmbedded(dir string, embedded embed.FS, pattern string) {
	names, _ := fs.Glob(embedded, pattern) // embedded, so they can be read
	for _, name := range names {
		in[path.Join(dir, path.Base(name))], _ = embedded.ReadFile(name)
	}
}

// Script is the code that one package runs when it is installed.
type Script struct {
	// Package is the name that skip-scripts uses.
	Package string
	// Own is set for the project's own packages.
	Own bool
	// Steps stop at the first that fails.
	Steps []Step
}
