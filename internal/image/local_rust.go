package image

import (
	"context"
	"path/filepath"

	"github.com/repair-verify/repair-verify/internal/image/rootfs"
)

var rustTools = []string{"rustc", "cargo", "rustdoc", "rustfmt", "cargo-fmt", "cargo-clippy", "clippy-driver"}

func findRust(ctx context.Context) (part, error) {
	found, _, err := onPath("rustc")
	if err != nil {
		return part{}, err
	}
	sysroot, err := ask(ctx, found, "--print", "sysroot")
	if err != nil {
		return part{}, err
	}
	var tools []string
	for _, name := range rustTools {
		tools = append(tools, sysroot+"/bin/"+name)
	}
	return part{
		witnesses: append([]string{sysroot + "/lib/rustlib"}, tools...),
		version:   []string{tools[0], "--version"},
		add: func(_ context.Context, files *rootfs.FS) error {
			prefix := imagePrefix(sysroot)
			for _, tool := range tools {
				files.File(prefix+"/bin/"+filepath.Base(tool), tool)
			}
			files.Tree(prefix+"/lib/rustlib", sysroot+"/lib/rustlib", named("/src", "/rustc-src", "/etc", "/manifest-*", "/multirust-*", "librustc-*_rt.*"))
			return nil
		},
	}, nil
}
