package gitwork

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Diff lists the paths that differ between two commits, in git's order. A
// submodule counts as one path.
func (r *Repo) Diff(ctx context.Context, base, head string) ([]Change, error) {
	from, to, err := r.commitsAt(ctx, base, head)
	if err != nil {
		return nil, err
	}
	changes, err := r.diffTrees(ctx, from.tree, to.tree)
	if err == nil || errors.Is(err, ErrUnsafeTree) || errors.Is(err, ErrTooLarge) || !r.remote.partial {
		return changes, err
	}
	for _, tree := range []string{from.tree, to.tree} {
		if err := r.fill(ctx, tree); err != nil {
			return nil, err
		}
	}
	return r.diffTrees(ctx, from.tree, to.tree)
}

func (r *Repo) diffTrees(ctx context.Context, from, to string) ([]Change, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := r.git(ctx, "diff-tree", "-r", "-t", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, explain(cmd, err)
	}
	// Reading each new folder checks its names, and git's diff is right only
	// for folders that pass.
	vet := func(name, id string) error {
		if _, err := r.readFolder(id); err != nil {
			return fmt.Errorf("in folder %q: %w", name, err)
		}
		return nil
	}
	var changes []Change
	if err = vet(".", to); err == nil {
		changes, err = parseDiff(out, vet)
	}
	if err != nil {
		cancel()
		_ = cmd.Wait()
		return nil, err
	}
	if err := cmd.Wait(); err != nil {
		return nil, explain(cmd, err)
	}
	return changes, nil
}

// parseDiff reads the records ":OLDMODE NEWMODE OLDID NEWID STATUS\0PATH\0".
func parseDiff(raw io.Reader, newFolder func(name, id string) error) ([]Change, error) {
	var changes []Change
	records := bufio.NewReader(raw)
	for count := 1; ; count++ {
		header, err := records.ReadString(0)
		if errors.Is(err, io.EOF) && header == "" {
			return changes, nil
		}
		name, err := records.ReadString(0)
		fields := strings.Fields(strings.TrimPrefix(header, ":"))
		if err != nil || len(fields) != 5 {
			return nil, fmt.Errorf("git diff-tree wrote the unreadable record %.200q", header)
		}
		if count > maxChanges {
			return nil, fmt.Errorf("%w: more than %d files and folders changed; split the change, or choose a nearer --base", ErrTooLarge, maxChanges)
		}
		change := Change{Path: strings.TrimSuffix(name, "\x00"), Old: parseMode(fields[0]), New: parseMode(fields[1])}
		switch {
		case len(change.Path) > maxPathBytes:
			return nil, pathTooLong(change.Path)
		case change.New == folder:
			if err := newFolder(change.Path, fields[3]); err != nil {
				return nil, err
			}
		case change.Old != folder:
			changes = append(changes, change)
		}
	}
}

func pathTooLong(name string) error {
	return fmt.Errorf("%w: the path that starts %.80q is longer than %d bytes", ErrUnsafeTree, name, maxPathBytes)
}

// parseMode reads an octal mode as git does, and gives Absent for no known type.
func parseMode(octal string) Mode {
	bits, err := strconv.ParseUint(octal, 8, 32)
	switch kind := bits & 0o170000; {
	case err != nil:
		return Absent
	case kind == 0o040000:
		return folder
	case kind == 0o120000:
		return Symlink
	case kind == 0o160000:
		return Submodule
	case kind == 0o100000 && bits&0o100 != 0:
		return Executable
	case kind == 0o100000:
		return File
	}
	return Absent
}

// gitModes are the modes as trees and the index store them.
var gitModes = map[Mode]uint32{File: 0o100644, Executable: 0o100755, Symlink: 0o120000, Submodule: 0o160000, folder: 0o40000}
