package gitwork

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// history is the one commit that tests find in their .git.
type history struct {
	commit string
	pack   string // a host path, less ".pack" and ".idx"
}

func (r *Repo) packHistory(tree string) (history, error) {
	signature := fmt.Sprintf("repair-verify <repair-verify@localhost> %d +0000", r.opened.Unix())
	commit, err := r.store("commit", fmt.Appendf(nil, "tree %s\nauthor %[2]s\ncommitter %[2]s\n\nThe files under test\n", tree, signature))
	if err != nil {
		return history{}, err
	}
	dir, err := os.MkdirTemp(r.scratch.dir, "pack")
	if err != nil {
		return history{}, err
	}
	// With no search for deltas, git copies most objects as they are packed.
	cmd := r.git(r.ctx, "pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", "--delta-base-offset", filepath.Join(dir, "pack"))
	cmd.Stdin = strings.NewReader(commit + "\n")
	name, err := output(cmd)
	return history{commit, filepath.Join(dir, "pack-"+name)}, err
}

func (r *Repo) writeDotGit(a *archive, x *export, sizes []int64) error {
	packed, err := x.history()
	if err != nil {
		return err
	}
	for _, dir := range []string{"", "/hooks", "/info", "/objects", "/objects/info", "/objects/pack", "/refs", "/refs/heads", "/refs/tags"} {
		if err := a.folder(".git" + dir); err != nil {
			return err
		}
	}
	// We cannot know a file's inode, owner or ctime, so git must not compare them.
	const config = "[core]\n\tbare = false\n\tfilemode = true\n\tlogAllRefUpdates = true\n\tcheckStat = minimal\n\ttrustctime = false\n"
	for _, file := range []struct{ name, text string }{
		{"HEAD", "ref: refs/heads/main\n"},
		{"refs/heads/main", packed.commit + "\n"},
		{"config", r.formatConfig() + config},
		{"index", string(r.encodeIndex(x.files, sizes, a.now))},
	} {
		if err := a.file(".git/"+file.name, File, int64(len(file.text)), strings.NewReader(file.text)); err != nil {
			return err
		}
	}
	for _, source := range []string{packed.pack + ".pack", packed.pack + ".idx"} {
		if _, err := a.hostFile(".git/objects/pack/"+filepath.Base(source), File, source); err != nil {
			return err
		}
	}
	return nil
}

// encodeIndex writes version 2 of git's index. go-git's encoder has neither
// SHA-256 nor the assume-unchanged flag, which keeps LFS files clean.
func (r *Repo) encodeIndex(files []exported, sizes []int64, modified time.Time) []byte {
	const assumeUnchanged, longestCounted = 0x8000, 0xfff
	var tracked []int
	for i, file := range files {
		if file.mode != folder && !file.nested {
			tracked = append(tracked, i)
		}
	}
	slices.SortFunc(tracked, func(a, b int) int { return strings.Compare(files[a].path, files[b].path) })

	index := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(tracked)))
	seconds, nanoseconds := uint32(modified.Unix()), uint32(modified.Nanosecond())
	for _, i := range tracked {
		file, start := files[i], len(index)
		// ctime, mtime, device, inode, mode, user, group and size
		for _, field := range []uint32{seconds, nanoseconds, seconds, nanoseconds, 0, 0, gitModes[file.mode], 0, 0, uint32(sizes[i])} {
			index = binary.BigEndian.AppendUint32(index, field)
		}
		flags := uint16(min(len(file.path), longestCounted))
		if file.lfs {
			flags |= assumeUnchanged
		}
		index = append(binary.BigEndian.AppendUint16(append(index, file.raw...), flags), file.path...)
		index = append(index, make([]byte, 8-(len(index)-start)%8)...)
	}
	sum := r.newHash()
	sum.Write(index)
	return sum.Sum(index)
}
