package node

import (
	"path/filepath"

	"github.com/repair-verify/repair-verify/internal/ecosystem/python"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/toolchain/rootfs"
)

// Toolchain is Node's.
var Toolchain = &toolchain.Toolchain{
	Name: "node",
	Official: toolchain.Official{
		Repository: "node", Depth: 1, AnyTag: "24", Preferred: []string{"24", "26", "22", "20", "18", "16", "14", "12"},
		Codenames: project.Merged(nodeCodenames, map[string]string{"-1": "24", "-2": "22"}),
		Channels:  map[string]string{"lts/*": "lts", "lts": "lts", "latest": "current", "current": "current", "node": "current"},
		Folders:   []string{"/usr/local", "/opt"},
	},
	Local: toolchain.Local{
		Program: "node", Home: localProgram, HomeArgs: []string{"-p", "process.execPath"}, Part: localPart,
		Others: func() []toolchain.Copy {
			return append(toolchain.Cached("node", "node"), toolchain.Copies("NVM_DIR", ".nvm", "versions/node", "bin/node")...)
		},
		WithCompiler: python.Toolchain, // node-gyp is written in Python; add-ons that ship built do without
	},
}

// debianNodeModules holds parts of Debian's node and npm that others bundle.
const debianNodeModules = "/usr/share/nodejs"

func localProgram(node string) (string, bool) {
	return node, filepath.Base(node) == "node" && toolchain.OnHost(toolchain.Prefix(node)+"/include/node")
}

func localPart(found, node string) toolchain.Part {
	prefix := toolchain.Prefix(node)
	npm := prefix + "/lib/node_modules/npm"
	onPath, _ := toolchain.OnPath("node")
	if _, cli := toolchain.OnPath("npm"); found == onPath && filepath.Base(cli) == "npm-cli.js" {
		npm = toolchain.Prefix(cli)
	}
	corepack := prefix + "/lib/node_modules/corepack"
	return toolchain.Part{
		Inputs:  []string{node, npm, corepack, npm + "/package.json", prefix + "/include/node/node.h"},
		Version: []string{node, "--version"},
		Add: func(files *rootfs.FS) {
			// The layout is the official image's, whatever the host's is.
			files.File("/usr/local/bin/node", node)
			files.Tree("/usr/local/include/node", prefix+"/include/node",
				"/openssl/archs/[^l]*", "/openssl/archs/linux32*", "/openssl/archs/linux64*", "/openssl/archs/linux-[ep]*")
			private := []string{"npmrc", ".npmrc", "/docs", "/man"}
			home := "/usr/local/lib/node_modules/npm"
			if filepath.Dir(npm) == debianNodeModules {
				files.Tree(debianNodeModules, debianNodeModules, private...)
				home = npm
			}
			files.Tree(home, npm, private...)
			files.Link("/usr/local/bin/npm", home+"/bin/npm-cli.js")
			files.Link("/usr/local/bin/npx", home+"/bin/npx-cli.js")
			if toolchain.OnHost(corepack) {
				files.Tree("/usr/local/lib/node_modules/corepack", corepack, private...)
				files.Link("/usr/local/bin/corepack", "/usr/local/lib/node_modules/corepack/dist/corepack.js")
			}
		},
	}
}
