package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/support/files"
)

// entry describes a snapshot. It is written last, so without it there is none.
type entry struct {
	Fingerprint fingerprint
	ID          string
	Meta        []byte
	Made        time.Time
	Took        time.Duration
	Owner       sandbox.User

	Checksum string    // the archive's
	Size     int64     // the archive's
	Checked  time.Time // the archive's mtime when Checksum last held

	Volume, Digest string
}

func (s *Store) readEntry(hash string) (e entry, err error) {
	if err = readChecked(s.path(hash, entrySuffix), &e); err == nil && e.Fingerprint.hash() != hash {
		err = errDamaged
	}
	return e, err
}

// save runs in the background, while the snapshot is already in use.
func (s *Store) save(r request, snapshot *Snapshot) {
	volume := snapshot.Volume
	e := entry{
		Fingerprint: r.fingerprint, ID: snapshot.ID, Meta: snapshot.Meta,
		Made: time.Now(), Took: snapshot.Took, Owner: volume.Owner, Volume: volume.Name,
	}
	group, ctx := errgroup.WithContext(s.background)
	group.Go(func() (err error) {
		e.Digest, err = volume.Digest(ctx, r.image)
		return err
	})
	group.Go(func() error {
		hash, archive := sha256.New(), s.path(r.hash, archiveSuffix)
		export := func(w io.Writer) error { return volume.Export(ctx, r.image, io.MultiWriter(w, hash)) }
		if err := writeAtomically(archive, export); err != nil {
			return err
		}
		info, err := os.Stat(archive)
		if err == nil {
			e.Checksum, e.Size, e.Checked = fmt.Sprintf("%x", hash.Sum(nil)), info.Size(), info.ModTime()
		}
		return err
	})
	s.commit(r, e, volume, group.Wait())
}

func (s *Store) commit(r request, e entry, volume *sandbox.Volume, err error) {
	if err == nil {
		err = writeChecked(s.path(r.hash, entrySuffix), e)
	}
	if err == nil {
		volume.Keep()
	} else if s.background.Err() == nil {
		s.warn("the %s snapshot was not saved: %v", r.Kind, err)
	}
}

func (e *entry) snapshot(volume *sandbox.Volume) *Snapshot {
	return &Snapshot{Volume: volume, ID: e.ID, Meta: e.Meta, Size: e.Size, Cached: true, Took: e.Took}
}

// restore returns the stored snapshot, with its volume made anew from the archive
// if need be, or else why one that was stored will not do. It needs the write lock.
func (s *Store) restore(ctx context.Context, r request) (snapshot *Snapshot, why string, err error) {
	e, why := s.usableEntry(r)
	if e == nil {
		return nil, why, nil
	}
	archive := s.path(r.hash, archiveSuffix)
	info, err := os.Stat(archive)
	if err != nil || info.Size() != e.Size {
		return nil, "its archive was missing or cut short", nil //nolint:nilerr // a reason to rebuild
	}
	if e.Checked = info.ModTime(); checksumOf(ctx, archive) != e.Checksum {
		return nil, "its archive was damaged", ctx.Err()
	}
	volume, err := s.volumeOf(ctx, e)
	var digest string
	if volume != nil {
		digest, err = volume.Digest(ctx, r.image)
	}
	if err != nil {
		return nil, "", err
	}
	if digest != e.Digest {
		if volume != nil {
			s.warn("the volume of the %s snapshot had been altered, and was restored from its archive", r.Kind)
		}
		if volume, err = s.importArchive(ctx, r, e); err != nil {
			return nil, fmt.Sprintf("its archive could not be restored (%v)", err), ctx.Err()
		}
	}
	s.commit(r, *e, volume, nil)
	return e.snapshot(volume), "", nil
}

func (s *Store) usableEntry(r request) (usable *entry, why string) {
	e, err := s.readEntry(r.hash)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Lstat(s.path(r.hash, archiveSuffix)); err == nil {
			return nil, "it was only half written"
		}
		return nil, ""
	case err != nil:
		return nil, err.Error()
	case r.expired(e.Made):
		return nil, fmt.Sprintf("it was older than %s", r.MaxAge)
	}
	return &e, ""
}

// volumeOf is nil where the entry's volume is not there, as on a fresh machine, or is another folder's.
func (s *Store) volumeOf(ctx context.Context, e *entry) (*sandbox.Volume, error) {
	volume, err := s.engine.FindVolume(ctx, e.Volume)
	if volume == nil || volume.Labels[cacheLabel] != s.identity {
		return nil, err
	}
	volume.Owner = e.Owner
	return volume, nil
}

func (s *Store) importArchive(ctx context.Context, r request, e *entry) (*sandbox.Volume, error) {
	archive, _, err := files.Open(s.path(r.hash, archiveSuffix), 0)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	volume, err := s.engine.NewLastingVolume(ctx, s.labels(r.hash))
	if err != nil {
		return nil, err
	}
	volume.Owner, e.Volume = e.Owner, volume.Name
	err = volume.Import(ctx, r.image, func(w io.Writer) error {
		_, err := io.Copy(w, archive)
		return err
	})
	if err == nil {
		e.Digest, err = volume.Digest(ctx, r.image)
	}
	return volume, err
}

// checksumOf is "" for a file that cannot be read.
func checksumOf(ctx context.Context, path string) string {
	file, _, err := files.Open(path, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// whatChanged compares a new snapshot with the version of it that was used last.
func (s *Store) whatChanged(r request) string {
	items, _ := s.list()
	for _, item := range items {
		e, err := s.readEntry(item.hash)
		if err == nil && item.hash != r.hash && e.Fingerprint.Kind == r.Kind && e.Fingerprint.Name == r.Name {
			return r.fingerprint.difference(e.Fingerprint)
		}
	}
	return ""
}
