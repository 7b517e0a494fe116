package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// ImageConfig is what an image asks of its containers. It is shared: do not change it.
type ImageConfig struct {
	ID string
	// Content is equal for images of equal files and settings. Their IDs differ if they were made at different times.
	Content                      string
	Env                          map[string]string // always has PATH
	Entrypoint, Cmd, Volumes     []string
	User, WorkingDir, StopSignal string
}

// Image describes an image that the engine holds.
func (e *Engine) Image(ctx context.Context, name string) (ImageConfig, error) {
	if known, ok := e.images.Load(name); ok {
		return known.(ImageConfig), nil
	}
	image := ImageConfig{Env: map[string]string{"PATH": defaultPath}}
	err := e.call(ctx, fmt.Sprintf("inspect image %q", name), func(ctx context.Context) error {
		found, err := e.client.ImageInspect(ctx, name)
		if err != nil {
			return err
		}
		if c := found.Config; c != nil {
			image.Entrypoint, image.Cmd, image.Volumes = c.Entrypoint, c.Cmd, slices.Sorted(maps.Keys(c.Volumes))
			image.User, image.WorkingDir, image.StopSignal = c.User, c.WorkingDir, c.StopSignal
			for _, variable := range c.Env {
				key, value, _ := strings.Cut(variable, "=")
				image.Env[key] = value
			}
		}
		image.Content = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", found.RootFS.Layers, image)))
		if image.ID = found.ID; found.Os != "" && found.Os != "linux" {
			return fmt.Errorf("it is for %s; name a Linux image", found.Os)
		}
		return nil
	})
	if err == nil {
		e.images.Store(image.ID, image)
	}
	return image, err
}
