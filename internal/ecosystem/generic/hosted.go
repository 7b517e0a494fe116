package generic

import (
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

const (
	// Nothing is root in a box, so the command has to do without.
	sudo = `#!/bin/sh
while [ $# -gt 0 ]; do case $1 in -u | -g) shift 2 ;; -*) shift ;; *) break ;; esac; done
exec env "$@"
`
	apt = `#!/bin/sh
echo "repair-verify: system packages come with the image"
`
)

// Hosted implements ecosystem.Ecosystem.
func (Ecosystem) Hosted() project.Hosted {
	return project.Hosted{Prepare: func(*project.Recipe, toolchain.Need) project.Preparation {
		const local = sandbox.HomeDir + "/.local"
		return project.Preparation{
			Path: []string{local + "/bin", project.HostedBin},
			Files: project.Inputs{
				project.HostedBin + "/sudo":    []byte(sudo),
				project.HostedBin + "/apt-get": []byte(apt),
				project.HostedBin + "/apt":     []byte(apt),
				// It heeds none of the variables that name certificates.
				sandbox.HomeDir + "/.wgetrc": []byte("ca_certificate = " + sandbox.CAFile + "\n"),
			},
			Setup: "[ ! -f " + toolchain.NotesFile + " ] || cat " + toolchain.NotesFile,
			// Known actions install their tools here.
			Caches: []string{local + "/share/replay"},
		}
	}}
}
