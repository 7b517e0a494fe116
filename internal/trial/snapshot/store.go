// Package snapshot keeps installed dependencies, seeded databases and small
// records between runs. The truth is a checksummed archive in the cache folder;
// an engine volume is its ready-to-mount copy. The folder can travel between hosted jobs, and the
// volume can be an overlay's lower layer. Of our packages it imports files and sandbox.
package snapshot

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/repair-verify/repair-verify/internal/sandbox"
)

// Store is a cache folder. It is safe for concurrent use, also by several processes.
type Store struct {
	dir      string // ours, inside the cache folder
	identity string // ties volumes to this folder; "" if it cannot be written
	limit    int64
	engine   *sandbox.Engine

	saving     sync.WaitGroup
	background context.Context
	abort      context.CancelFunc

	mutex    sync.Mutex
	slots    map[string]*slot
	held     []io.Closer
	warnings []string
}

const (
	ownFolder    = "snapshots"
	identityFile = "identity"
)

// Open opens the cache in dir, which may hold limit bytes (0 for any number).
// With a nil engine only records work. A folder that cannot be written is a
// warning at Close, and snapshots then last for this run alone.
func Open(dir string, limit int64, engine *sandbox.Engine) (*Store, error) {
	if dir == "" {
		return nil, errors.New("the cache folder has no name; set --cache-dir")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: filepath.Join(dir, ownFolder), limit: limit, engine: engine, slots: map[string]*slot{}}
	s.background, s.abort = context.WithCancel(context.Background())
	if s.identity, err = s.ensureIdentity(); err != nil {
		s.warn("nothing is cached, since %q cannot be written (%v); set --cache-dir to a folder that can", dir, err)
	}
	return s, nil
}

// ensureIdentity returns the folder's identity, which is new whenever the folder has been emptied.
func (s *Store) ensureIdentity() (string, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.dir), 0o700), os.MkdirAll(s.dir, 0o755)); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), identityDeadline)
	defer cancel()
	lock, err := s.lock(ctx, identityFile, exclusive)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if identity, err := identityOf(s.dir); err == nil {
		return identity, nil
	}
	if err := writeChecked(filepath.Join(s.dir, identityFile), rand.Text()); err != nil {
		return "", err
	}
	return identityOf(s.dir)
}

// identityOf includes the path, so that a copy of a cache never shares the original's volumes.
func identityOf(dir string) (string, error) {
	var token string
	if err := readChecked(filepath.Join(dir, identityFile), &token); err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return hashOf(token + "\x00" + resolved), err
}

func hashOf(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:hashLength]
}

func (s *Store) path(hash, suffix string) string { return filepath.Join(s.dir, hash+suffix) }

func (s *Store) warn(format string, args ...any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if warning := fmt.Sprintf(format, args...); !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

// Close waits for saves, then evicts down to the limit. If ctx ends, it gives
// both up at once. Call it before the engine's Close. It can be repeated.
func (s *Store) Close(ctx context.Context) (warnings []string) {
	defer context.AfterFunc(ctx, s.abort)()
	s.saving.Wait()
	s.mutex.Lock()
	held := s.held
	s.held, s.slots = nil, map[string]*slot{}
	s.mutex.Unlock()
	for _, lock := range held {
		_ = lock.Close()
	}
	if s.identity != "" && ctx.Err() == nil {
		if _, err := s.tidy(ctx, s.limit); err != nil && ctx.Err() == nil {
			s.warn("the cache could not be tidied: %v", err)
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	warnings, s.warnings = s.warnings, nil
	return warnings
}
