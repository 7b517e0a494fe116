package sandbox

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/repair-verify/repair-verify/internal/sandbox/agent"
)

const (
	ownExecutable = "/proc/self/exe"
	agentDir      = ownDir + "/agent"
	// readyLink points at a complete copy of the program, and is written last.
	readyLink  = "ready"
	loaderName = "loader"
)

// program is this executable, with what it needs to run in any image.
type program struct {
	id    string
	files map[string]string // name in the container to path here
}

var ownProgram = sync.OnceValues(func() (program, error) {
	p, err := describeProgram()
	if err != nil {
		return p, fmt.Errorf("cannot read this program, which must be a Linux executable, to copy it into containers: %w", err)
	}
	return p, nil
})

// BuildID differs between any two builds of this program.
func BuildID() (string, error) {
	p, err := ownProgram()
	return p.id, err
}

func describeProgram() (program, error) {
	p := program{files: map[string]string{agent.Name: ownExecutable}}
	executable, err := elf.Open(ownExecutable)
	if err != nil {
		return p, err
	}
	defer executable.Close()
	if section := executable.Section(".interp"); section != nil {
		loader, err := section.Data()
		if err != nil {
			return p, err
		}
		p.files[loaderName] = string(bytes.TrimRight(loader, "\x00"))
		if err := p.addLibraries(); err != nil {
			return p, err
		}
	}
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if err := identify(hash, p.files[name]); err != nil {
			return p, err
		}
	}
	p.id = fmt.Sprintf("%x", hash.Sum(nil)[:10])
	return p, nil
}

// addLibraries takes the libraries that the loader chose for this process, under the names that it asked for.
func (p program) addLibraries() error {
	mapped, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(mapped)) {
		_, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		file = "/" + strings.TrimSuffix(file, " (deleted)")
		if !strings.Contains(line, " r-xp ") {
			continue
		}
		library, err := elf.Open(file)
		if err != nil {
			continue
		}
		if names, _ := library.DynString(elf.DT_SONAME); len(names) == 1 {
			p.files[path.Base(names[0])] = file
		}
		_ = library.Close()
	}
	return nil
}

// identify writes a file's build id, which is quicker to read than the file, or else its content.
func identify(hash io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	content := io.Reader(file)
	if object, err := elf.NewFile(file); err == nil {
		const shortestNote = 32 // a header and 16 bytes
		for _, note := range []string{".note.gnu.build-id", ".note.go.buildid"} {
			if section := object.Section(note); section != nil && section.Size >= shortestNote {
				content = section.Open()
			}
		}
	}
	_, err = io.Copy(hash, content)
	return err
}

func (p program) entrypoint() []string {
	dir := path.Join(agentDir, readyLink)
	if p.files[loaderName] == "" {
		return []string{path.Join(dir, agent.Name)}
	}
	return []string{path.Join(dir, loaderName), "--library-path", dir, path.Join(dir, agent.Name)}
}

// writeTar uses a folder of its own, so that copies made at the same time never touch each other's files.
func (p program) writeTar(w io.Writer) error {
	archive, dir := tar.NewWriter(w), randomName()
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}); err != nil {
		return err
	}
	for name, source := range p.files {
		if err := addProgramFile(archive, path.Join(dir, name), source); err != nil {
			return err
		}
	}
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: readyLink, Linkname: dir}); err != nil {
		return err
	}
	return archive.Close()
}

func addProgramFile(archive *tar.Writer, name, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o555, Size: info.Size()}); err != nil {
		return err
	}
	file, err := os.Open(source)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(archive, file)
	}
	return err
}
