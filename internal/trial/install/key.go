package install

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/trial/snapshot"
)

// format changes when the same recipe would give a different snapshot.
const format = "2"

// These parts of a key change as time passes, and the job stays the same.
const momentPart, reviewedPart = "as of", "reviewed commit"

// maxNamedInputs bounds the inputs that get a part of their own, by which a
// rebuild names the file that changed.
const maxNamedInputs = 200

// key fingerprints all that decides a snapshot's content. Parts are digests, as
// the host's URL for a registry may hold a password.
func (b *builder) key() (snapshot.Key, error) {
	r := b.recipe
	var registries []string
	for _, registry := range b.private {
		registries = append(registries, registry.URL)
	}
	var warm []project.Step
	if b.Warm != nil {
		warm = r.Warm
	}
	parts := map[string]string{
		"format":     format,
		"commands":   digest([]any{r.Online, r.Offline, warm, r.Survey, r.Discard}),
		"registries": digest([]any{r.Routes, r.Hosts, b.Check.AllowHosts, registries}),
	}
	parts = dated(parts, b.moment())
	for i, input := range slices.Sorted(maps.Keys(r.Inputs)) {
		hash := sha256.New()
		if err := b.writeInputs(hash, input); err != nil {
			return snapshot.Key{}, err
		}
		name := "./" + input
		if path.IsAbs(input) {
			name = "settings"
		} else if i >= maxNamedInputs {
			name = "other files"
		}
		parts[name] = digest([]any{parts[name], hash.Sum(nil)})
	}
	return snapshot.Key{Kind: "dependencies", Name: b.Project.Manager + " " + b.Project.Root, Parts: parts, MaxAge: r.MaxAge}, nil
}

func digest(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // plain data, to a writer that never fails
	return hex.EncodeToString(hash.Sum(nil))
}
