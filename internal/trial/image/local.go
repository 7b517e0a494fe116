package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	imageapi "github.com/docker/docker/api/types/image"

	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/toolchain/rootfs"
)

const (
	localRepository = "repair-verify-local"
	// localFormat changes whenever the same host would give another image.
	localFormat  = 2
	localPath    = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	probeTimeout = 30 * time.Second
)

// findParts locates what needs take of this machine. That is cheap, as the copying waits.
func (r resolver) findParts(ctx context.Context, needs []toolchain.Need) (tools []installation, parts []toolchain.Part, err error) {
	if here := runtime.GOOS + "/" + runtime.GOARCH; here != "linux/"+r.arch {
		return nil, nil, fmt.Errorf("this machine's programs are for %s, and the engine runs linux/%s; "+
			"use an image that can be pulled, such as auto", here, r.arch)
	}
	add := func(part toolchain.Part, missing error) { parts, err = append(parts, part), cmp.Or(err, missing) }
	compiler := false
	for _, need := range needs {
		if compiler = compiler || need.Compiler; need.Toolchain != nil {
			found, missing := findToolchain(ctx, need)
			tools, compiler = append(tools, found), compiler || need.Toolchain.Local.NeedsCompiler
			add(found.Part, missing)
		}
	}
	add(findShell(ctx))
	if compiler {
		add(findCompiler(ctx))
	}
	for _, tool := range tools {
		with := tool.need.Toolchain.Local.WithCompiler
		if !tool.need.Compiler || with == nil ||
			slices.ContainsFunc(needs, func(n toolchain.Need) bool { return n.Toolchain == with }) {
			continue
		}
		if found, err := findToolchain(ctx, toolchain.Need{Toolchain: with}); err == nil {
			add(found.Part, nil)
		}
	}
	return tools, parts, err
}

func (r resolver) local(ctx context.Context, needs []toolchain.Need, packages []string) (found Image, err error) {
	tools, parts, err := r.findParts(ctx, needs)
	installed, lacking := findPackages(ctx, packages)
	var names, notes []string
	for _, tool := range tools {
		names = append(names, tool.need.Toolchain.Name)
	}
	if parts = append(parts, installed); err == nil {
		tag := fmt.Sprintf("%s:%s-%s", localRepository, cmp.Or(strings.Join(names, "-"), "shell"), fingerprint(parts))
		found, err = r.once(ctx, tag, func(ctx context.Context) error { return r.assemble(ctx, tag, parts) })
	}
	if err != nil {
		return Image{}, fmt.Errorf("cannot assemble the image local: %w", err)
	}
	for _, tool := range tools {
		if need := tool.need; !need.Fetched && !surelyFits(need, tool.version) {
			notes = append(notes, fmt.Sprintf("%s asks for %s %s, but the image local has this machine's %s.",
				sourceOf(need), need.Toolchain, need.Version, cmp.Or(tool.version, "own")))
			found.Unmet = append(found.Unmet, need)
		}
		lacking = append(lacking, tool.lacking...)
	}
	if len(lacking) > 0 {
		notes = append(notes, "The image local lacks "+strings.Join(lacking, ", ")+", which this machine does not have.")
	}
	found.Notes = notes
	return found, nil
}

func (r resolver) assemble(ctx context.Context, tag string, parts []toolchain.Part) error {
	files := rootfs.New()
	changes := []string{`CMD ["/bin/sh"]`, "LABEL " + label + "=local"}
	var path []string
	for _, p := range parts {
		p.Add(files)
		path = append(path, p.Path...)
		for _, variable := range p.Env {
			changes = append(changes, "ENV "+variable)
		}
	}
	changes = append(changes, "ENV PATH="+strings.Join(append(path, localPath), ":"))
	archive := pipe(files.WriteTar)
	defer archive.Close()
	answer, err := r.api.ImageImport(ctx, imageapi.ImportSource{Source: archive, SourceName: "-"},
		tag, imageapi.ImportOptions{Changes: changes})
	if err != nil {
		return err
	}
	return drain(answer, func(progress) {})
}

func fingerprint(parts []toolchain.Part) string {
	hash := sha256.New()
	fmt.Fprintln(hash, localFormat)
	for _, p := range parts {
		for _, input := range p.Inputs {
			if info, err := os.Stat(input); err == nil {
				fmt.Fprintln(hash, input, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// ask runs one of the host's tools. It does so outside the repository, where a
// version file could make a shim run a program of the repair's choosing.
func ask(ctx context.Context, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = "/"
	command.Env = append(command.Environ(), env...)
	command.WaitDelay = time.Second
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%q does not run (%w); mend it, or name an image", program, err)
	}
	return strings.TrimSpace(string(output)), nil
}
