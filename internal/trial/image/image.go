// Package image finds, pulls or builds the image that a check runs in. It may
// import files, rootfs, toolchain and usage.
package image

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/client"

	"github.com/repair-verify/repair-verify/internal/support/usage"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

// The names that ask us to choose or to assemble the image.
const (
	Auto  = "auto"
	Local = "local"
)

const (
	inspectTimeout = 30 * time.Second
	// label marks the images that we made, so that people can prune them.
	label = "repair-verify-image"
)

// Engine is a connection to a container engine.
type Engine interface {
	Client() client.APIClient
	// Arch is the engine's processor, as GOARCH spells it.
	Arch() string
}

// Request says which image is wanted.
type Request struct {
	// Name is an image's name, Auto or Local. Empty means Auto.
	Name string
	// Trusted and Head are what the trusted commit and the repair ask for.
	Trusted, Head toolchain.Need
	// Others are further toolchains that Auto and Local must hold, and Packages further Debian packages.
	// Like Trusted, they come from the trusted commit.
	Others   []toolchain.Need
	Packages []string
	// Dockerfile is a path in Files. It takes the place of Auto.
	Dockerfile string
	// Files is the trusted commit.
	Files fs.FS
	// CacheDir holds the build lock when the temporary folder cannot.
	CacheDir string
}

// Image is an image that the engine holds.
type Image struct {
	ID   string
	Name string
	// Digest is the registry's for a pulled image, and the content's for Local.
	Digest string
	Notes  []string
	// Unmet are the needs for which Local has another version.
	Unmet []toolchain.Need
}

// Resolve returns the requested image once the engine holds it.
func Resolve(ctx context.Context, engine Engine, request Request) (Image, error) {
	r := resolver{api: engine.Client(), arch: engine.Arch(), cacheDir: request.CacheDir, pullStall: pullStall}
	return r.resolve(ctx, request)
}

type resolver struct {
	api       client.APIClient
	arch      string
	cacheDir  string
	pullStall time.Duration
}

func (r resolver) resolve(ctx context.Context, request Request) (Image, error) {
	switch {
	case request.Name != "" && request.Name != Auto && request.Name != Local:
		return r.named(ctx, request.Name)
	case request.Name != Local && request.Dockerfile != "":
		return r.build(ctx, request.Files, request.Dockerfile)
	}
	if err := request.validate(); err != nil {
		return Image{}, err
	} else if request.Name == Local {
		return r.local(ctx, append([]toolchain.Need{combine(request.Trusted, request.Head)}, request.Others...), request.Packages)
	}
	return r.auto(ctx, request)
}

// partName admits the name of a package, a component or a target, and nothing that a command would take for more.
var partName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.+-]{0,99}$`)

func (request Request) validate() error {
	names := slices.Clone(request.Packages)
	for _, need := range append([]toolchain.Need{request.Trusted}, request.Others...) {
		if need.Toolchain != nil && need.Toolchain.Official.Repository == "" {
			return fmt.Errorf("%s needs %s, which the images auto and local cannot supply; name an image that has it, "+
				"with --image or the policy's `image` or `dockerfile`", sourceOf(need), need.Toolchain)
		}
		names = append(names, strings.Fields(need.Components+" "+need.Targets)...)
	}
	for _, name := range names {
		if !partName.MatchString(name) {
			return fmt.Errorf("%.100q is not the name of a package, component or target; correct it, or name an image", name)
		}
	}
	return nil
}

// combine returns the trusted need, with a compiler if either commit wants one.
func combine(trusted, head toolchain.Need) toolchain.Need {
	need := trusted
	if need.Toolchain == nil {
		need = head
	}
	need.Compiler = trusted.Compiler || head.Compiler
	return need
}

// named uses the image if the engine holds it, and pulls it otherwise.
func (r resolver) named(ctx context.Context, name string) (Image, error) {
	parsed, err := reference.ParseAnyReference(name)
	if err != nil {
		return Image{}, usage.Errorf("image %q is not a valid name (%v); "+
			"give one such as \"node:22\", or auto or local", name, err)
	}
	if found, ok, err := r.inspect(ctx, name); ok || err != nil {
		return found, err
	}
	repository, ok := parsed.(reference.Named)
	if !ok {
		return Image{}, fmt.Errorf("the engine has no image with the id %q; load it, or give a name that can be pulled",
			name)
	}
	if err := r.pull(ctx, reference.TagNameOnly(repository)); err != nil {
		return Image{}, fmt.Errorf("image %q is not on this machine and could not be pulled: %w; "+
			"check the name and `docker login`, or use the image local", name, err)
	}
	return r.made(ctx, name)
}

func (r resolver) inspect(ctx context.Context, name string) (found Image, ok bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	info, err := r.api.ImageInspect(ctx, name)
	if cerrdefs.IsNotFound(err) {
		return Image{}, false, nil
	} else if err != nil {
		return Image{}, false, fmt.Errorf("look for image %q: %w", name, err)
	}
	found = Image{ID: info.ID, Name: name, Digest: digestOf(name, info.RepoDigests)}
	if strings.HasPrefix(name, localRepository+":") && len(info.RootFS.Layers) == 1 {
		found.Digest = info.RootFS.Layers[0]
	}
	return found, true, nil
}

// made inspects an image that the engine has just reported as complete.
func (r resolver) made(ctx context.Context, name string) (Image, error) {
	found, ok, err := r.inspect(ctx, name)
	if err == nil && !ok {
		err = fmt.Errorf("the engine stopped before image %q was complete; try again", name)
	}
	return found, err
}

// digestOf picks the digest that name's own repository gave.
func digestOf(name string, repoDigests []string) string {
	wanted, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return ""
	}
	if pinned, ok := wanted.(reference.Digested); ok {
		return pinned.Digest().String()
	}
	for _, known := range repoDigests {
		if repository, digest, _ := strings.Cut(known, "@"); repository == reference.FamiliarName(wanted) ||
			repository == wanted.Name() {
			return digest
		}
	}
	return ""
}
