package project

import (
	"io/fs"

	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

// HostedDir holds what Hosted.Setup makes, and HostedBin the programs that come first on a job's PATH.
const (
	HostedDir = sandbox.HomeDir + "/.hosted"
	HostedBin = HostedDir + "/bin"
)

// WarmUpVariable is set in a warm-up, where a tool should fetch all that it can though the build fails.
const WarmUpVariable = "REPAIR_VERIFY_WARM_UP"

// Hosted makes a box like a hosted CI runner for one toolchain, so that a job's own commands work in it.
type Hosted struct {
	// Toolchain is nil for what every job gets.
	Toolchain *toolchain.Toolchain
	// Sample is the least project that needs a registry. Its recipe says where the registries are.
	Sample fs.FS
	// Prepare takes the sample's recipe, if there is one, and what the job asks of the toolchain.
	Prepare func(sample *Recipe, need toolchain.Need) Preparation
}

// Preparation is what a job finds when it starts.
type Preparation struct {
	Env  map[string]string
	Path []string
	// Files have absolute paths under the home folder. Those in HostedBin are executable.
	Files Inputs
	// Setup is a shell script that runs before the warm-up, and again after it with only the mirror.
	// Lines of its output that start with "note: " go into the report.
	Setup string
	// Caches are shell patterns for the absolute paths that the warm-up leaves to later runs.
	// None may hold installed dependencies, which a later commit may not declare.
	Caches []string
	// Carried are the folders of those that a later commit's warm-up starts with. They hold
	// only what never changes once made, such as compiled output: nothing that says which version is newest.
	Carried []string
}
