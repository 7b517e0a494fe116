package snapshot

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/testkit/imagetest"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
)

// fixture is a cache folder. Each Store opened on it stands for a process, as far as locks go.
type fixture struct {
	testing.TB
	engine     *sandbox.Engine
	dir, image string
	limit      int64
	builds     atomic.Int32
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{TB: t, engine: sandboxtest.Engine(t), dir: filepath.Join(t.TempDir(), "cache")}
	f.image = imagetest.Local(t, f.engine, nil, false)
	t.Cleanup(func() {
		_ = f.engine.Close() // its containers hold on to volumes
		_, _ = f.open().tidy(context.Background(), everything)
	})
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) open() *Store {
	store, err := Open(f.dir, f.limit, f.engine)
	must(f, err)
	return store
}

func (f *fixture) close(store *Store) {
	f.Helper()
	if warnings := store.Close(f.Context()); len(warnings) > 0 {
		f.Error(warnings)
	}
}

// writeFile is the tar of a volume whose work folder holds one file.
func writeFile(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		archive := tar.NewWriter(w)
		for _, dir := range []string{"work/", "home/"} {
			_ = archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir, Mode: 0o755, Uid: sandbox.Nobody.UID})
		}
		_ = archive.WriteHeader(&tar.Header{
			Name: "work/file", Mode: 0o644, Size: int64(len(content)), Uid: sandbox.Nobody.UID,
		})
		_, _ = io.WriteString(archive, content)
		return archive.Close()
	}
}

func (f *fixture) build(ctx context.Context, into *sandbox.Volume) ([]byte, error) {
	f.builds.Add(1)
	return []byte("meta"), into.Import(ctx, f.image, writeFile("installed"))
}

var key = Key{Kind: "deps", Name: "app", Parts: map[string]string{"lockfile": "1", "flags": "none"}}

// get is one whole run.
func (f *fixture) get(key Key) *Snapshot {
	f.Helper()
	store := f.open()
	defer f.close(store)
	snapshot, err := store.Get(f.Context(), key, f.image, f.build)
	must(f, err)
	return snapshot
}

func (f *fixture) run(spec sandbox.Spec, script string) string {
	f.Helper()
	spec.Image, spec.Limits = f.image, sandboxtest.Limits()
	box, err := f.engine.Start(f.Context(), spec)
	must(f, err)
	defer box.Close()
	var output strings.Builder
	if exit, err := box.Exec(f.Context(), sandbox.Command{Args: sandbox.Shell(script),
		Stdout: &output, Stderr: &output}); err != nil || !exit.OK() {
		f.Fatalf("%s: %+v, %v: %s", script, exit, err, &output)
	}
	return output.String()
}

func (f *fixture) file(suffix string) string {
	image, err := f.engine.Image(f.Context(), f.image)
	must(f, err)
	return filepath.Join(f.dir, ownFolder, key.fingerprint(image.Content).hash()+suffix)
}

func (f *fixture) edit(suffix, old, replacement string) {
	content, err := os.ReadFile(f.file(suffix))
	must(f, err)
	must(f, os.WriteFile(f.file(suffix), []byte(strings.Replace(string(content), old, replacement, 1)), 0o644))
}

func (f *fixture) exists(snapshot *Snapshot) bool {
	volume, err := f.engine.FindVolume(f.Context(), snapshot.Volume.Name)
	must(f, err)
	return volume != nil
}

func TestSnapshotIsReusedAndNoRunCanPoisonIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.get(key)
	f.run(sandbox.Spec{From: first.Volume}, "echo poison > file; touch new ~/new; "+
		"! echo poison > /.repair-verify/from/work/file")
	second := f.get(key)
	if first.Cached || !second.Cached || second.ID != first.ID || string(second.Meta) != "meta" ||
		second.Took != first.Took || second.Rebuilt != "" {
		t.Errorf("got %+v, then %+v", first, second)
	}
	if got := f.run(sandbox.Spec{From: second.Volume}, "cat file; ls; ls ~"); got != "installedfile\n" {
		t.Errorf("got %q", got)
	}
	other := key
	other.Parts = map[string]string{"lockfile": "2", "flags": "none"}
	if changed := f.get(other); changed.Cached || changed.Rebuilt != "lockfile changed" {
		t.Errorf("got %+v", changed)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	last := f.get(key)
	for _, c := range []struct {
		damage  func()
		rebuilt string
	}{
		{func() { f.edit(entrySuffix, `"Took":`, `"Took":1`) }, "its record was damaged"},
		{func() { f.edit(entrySuffix, magic+"1", magic+"0") }, "it was made by another version"},
		{func() { must(t, os.Remove(f.file(entrySuffix))) }, "it was only half written"},
		{func() { must(t, os.Truncate(f.file(archiveSuffix), 512)) }, "its archive was missing or cut short"},
		{func() { f.edit(archiveSuffix, "installed", "corrupted") }, "its archive was damaged"},
	} {
		c.damage()
		if last = f.get(key); last.Rebuilt != c.rebuilt || last.Cached {
			t.Errorf("got %+v, want %q", last, c.rebuilt)
		}
	}
	if got := f.run(sandbox.Spec{From: last.Volume}, "cat file"); got != "installed" {
		t.Errorf("got %q", got)
	}
	stale := key
	stale.MaxAge = time.Nanosecond
	if got := f.get(stale); got.Cached || got.Rebuilt != "it was older than 1ns" || got.ID == last.ID {
		t.Errorf("got %+v", got)
	}
}

func TestAlteredVolumeNeverReachesASandbox(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.get(key)
	alter := func(store *Store) *Snapshot {
		snapshot, err := store.Get(t.Context(), key, f.image, f.build)
		must(t, err)
		must(t, snapshot.Volume.Import(t.Context(), f.image, writeFile("corrupted")))
		return snapshot
	}
	store := f.open()
	if got := f.run(sandbox.Spec{From: alter(store).Volume}, "cat file"); got != "installed" || f.builds.Load() != 1 {
		t.Errorf("got %q after %d builds", got, f.builds.Load())
	}
	if warnings := store.Close(t.Context()); len(warnings) != 1 || !strings.Contains(warnings[0], "had been altered") {
		t.Errorf("got %q", warnings)
	}

	// With the archive gone too, only a build can mend it.
	store = f.open()
	defer f.close(store)
	spec := sandbox.Spec{Image: f.image, Limits: sandboxtest.Limits(), From: alter(store).Volume}
	must(t, os.Remove(f.file(archiveSuffix)))
	if _, err := f.engine.Start(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
	if snapshot, err := store.Get(t.Context(), key, f.image, f.build); err != nil || snapshot.Cached {
		t.Errorf("got %+v, %v", snapshot, err)
	}
}

func TestFolderIsTheTruth(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	original := f.get(key)
	restored := newFixture(t)
	must(t, os.CopyFS(restored.dir, os.DirFS(f.dir)))
	copied := restored.get(key)
	if !copied.Cached || copied.ID != original.ID || copied.Volume.Name == original.Volume.Name ||
		restored.run(sandbox.Spec{From: copied.Volume}, "cat file") != "installed" {
		t.Errorf("a restored cache gave %+v", copied)
	}
	must(t, os.RemoveAll(f.dir))
	if f.get(key).Cached {
		t.Error("an emptied cache was warm")
	}
	must(t, original.Volume.Remove(t.Context()))
}

func TestVolumesOfVanishedFoldersAreStray(t *testing.T) {
	t.Parallel()
	store, err := Open(t.TempDir(), 0, nil)
	must(t, err)
	f := newFixture(t)
	ours, err := f.engine.NewVolume(t.Context())
	must(t, err)
	const ownerLabel = "repair-verify.owner"
	living := ours.Labels[ownerLabel]
	ended, old := living+"0", time.Now().Add(-2*maxOrphanAge) // the same pid with another start time
	for name, c := range map[string]struct {
		dir, owner string
		made       time.Time
		stray      bool
	}{
		"folder is there":   {store.dir, ended, old, false},
		"folder is gone":    {f.dir, ended, time.Now(), true},
		"maker still runs":  {f.dir, living, old, false},
		"out of sight":      {f.dir, "elsewhere 1 1", time.Now(), false},
		"long out of sight": {f.dir, "elsewhere 1 1", old, true},
	} {
		volume := &sandbox.Volume{Created: c.made, Labels: map[string]string{
			cacheLabel: store.identity, folderLabel: c.dir, ownerLabel: c.owner,
		}}
		if isOrphan(volume) != c.stray {
			t.Errorf("%s: stray is %v", name, !c.stray)
		}
	}
}

func TestEightRunsBuildOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	stores := []*Store{f.open(), f.open(), f.open(), f.open()}
	var runs sync.WaitGroup
	var ids sync.Map
	for i := range 8 {
		runs.Go(func() {
			if snapshot, err := stores[i/2].Get(t.Context(), key, f.image, f.build); err != nil {
				t.Error(err)
			} else if id, _ := ids.LoadOrStore("id", snapshot.ID); id != snapshot.ID {
				t.Error("got two snapshots")
			}
		})
	}
	runs.Wait()
	for _, store := range stores {
		f.close(store)
	}
	if f.builds.Load() != 1 {
		t.Errorf("built %d times", f.builds.Load())
	}
}

func TestFailedBuildStoresNothing(t *testing.T) {
	t.Parallel()
	f, failure := newFixture(t), errors.New("install failed")
	store := f.open()
	_, err := store.Get(t.Context(), key, f.image, func(ctx context.Context, into *sandbox.Volume) ([]byte, error) {
		_, err := f.build(ctx, into)
		return nil, errors.Join(err, failure)
	})
	f.close(store)
	if status, statusErr := store.Status(t.Context()); !errors.Is(err, failure) ||
		statusErr != nil || status.Bytes != 0 || status.Volumes != 0 {
		t.Errorf("got %v, %+v, %v", err, status, statusErr)
	}
}

func TestFailureToSaveIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	f, proxy := newFixture(t), sandboxtest.NewProxy(t)
	proxy.Add(sandboxtest.Rule{Method: "GET", Path: "/archive", Fault: sandboxtest.Drop, After: 600, Always: true})
	engine := sandboxtest.EngineWith(t, sandbox.Options{Host: proxy.Host()})
	for want, dir := range map[string]string{"the deps snapshot was not saved": f.dir,
		"nothing is cached": filepath.Join(os.DevNull, "cache")} {
		store, err := Open(dir, 0, engine)
		must(t, err)
		snapshot, err := store.Get(t.Context(), key, f.image, f.build)
		must(t, err)
		if got := f.run(sandbox.Spec{From: snapshot.Volume}, "cat file"); got != "installed" {
			t.Errorf("got %q", got)
		}
		if warnings := store.Close(t.Context()); len(warnings) != 1 || !strings.HasPrefix(warnings[0], want) {
			t.Errorf("got %q", warnings)
		}
	}
	if status, _ := f.open().Status(t.Context()); status.Bytes != 0 {
		t.Errorf("left %+v", status)
	}
}

func TestEvictionAndCleanSpareWhatIsInUseOrNotOurs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	named := func(name string) Key { return Key{Kind: "deps", Name: name} }
	holder := f.open()
	held, err := holder.Get(t.Context(), named("held"), f.image, f.build)
	must(t, err)
	holder.saving.Wait()
	used, unused := f.get(named("used")), f.get(named("unused"))
	status, err := holder.Status(t.Context())
	if err != nil || len(status.Snapshots) != 3 || status.Volumes != 3 ||
		status.Snapshots[0].Name != "unused" || status.Snapshots[0].InUse || !status.Snapshots[2].InUse {
		t.Fatalf("got %+v, %v", status, err)
	}
	f.limit = status.Bytes - 100
	f.get(named("used"))
	if !f.exists(held) || !f.exists(used) || f.exists(unused) {
		t.Errorf("kept held: %v, used: %v, unused: %v", f.exists(held), f.exists(used), f.exists(unused))
	}

	strangers := []string{filepath.Join(f.dir, "notes.tar"), filepath.Join(f.dir, ownFolder, "notes.tar")}
	for _, name := range append(strangers, f.file(archiveSuffix+".123"+partialSuffix)) {
		must(t, os.WriteFile(name, nil, 0o644))
	}
	cleaner := f.open()
	cleaner.Save(key, 1)
	if cleaned, err := cleaner.Clean(t.Context()); err != nil || cleaned.Snapshots != 1 ||
		cleaned.Records != 1 || cleaned.InUse != 1 || !f.exists(held) || f.exists(used) {
		t.Errorf("got %+v, %v", cleaned, err)
	}
	left, _ := filepath.Glob(f.file("*"))
	for _, name := range strangers {
		if _, err := os.Stat(name); err != nil || len(left) > 0 {
			t.Errorf("%v; left %q", err, left)
		}
	}
	f.close(holder)
}

// BenchmarkReset times a fresh view of 1 GiB in 100,000 files up to its first
// command's end, and the check that a warm process makes once.
func BenchmarkReset(b *testing.B) {
	const files, size = 100_000, 1<<30/100_000 + 1
	f := newFixture(b)
	store := f.open()
	_, err := store.Get(b.Context(), key, f.image, func(ctx context.Context, into *sandbox.Volume) ([]byte, error) {
		box, err := f.engine.Start(ctx, sandbox.Spec{Image: f.image, Limits: sandboxtest.Limits(), Into: into})
		must(b, err)
		return nil, box.Unpack(ctx, "node_modules", func(w io.Writer) error {
			archive, content := tar.NewWriter(w), make([]byte, size)
			for i := range files {
				_ = archive.WriteHeader(&tar.Header{Name: fmt.Sprintf("%d/%d.js", i/50, i), Mode: 0o644, Size: size})
				_, _ = archive.Write(content)
			}
			return archive.Close()
		})
	})
	must(b, err)
	f.close(store)
	began := time.Now()
	snapshot := f.get(key)
	_, err = snapshot.Volume.Verify(b.Context())
	must(b, err)
	check := time.Since(began)
	for b.Loop() {
		f.run(sandbox.Spec{From: snapshot.Volume}, "rm node_modules/1999/99999.js")
	}
	b.ReportMetric(check.Seconds(), "s/check")
	b.Logf("reset %s, check %s", b.Elapsed()/time.Duration(b.N), check) // a slow clean-up would hide the metrics
}
