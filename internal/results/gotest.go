package results

import (
	"encoding/json"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxOpen bounds the tests and packages whose output is held at one time.
const maxOpen = 5000

// GoPackages tells ParseGoTest what the output does not say.
type GoPackages struct {
	// Folder gives the suite of an import path.
	Folder func(importPath string) string
	// HasTestMain reports whether a suite may choose to run no tests.
	HasTestMain func(folder string) bool
}

type goEvent struct {
	Action, Package, ImportPath, Test, Output, FailedBuild string
}

type goPackage struct {
	folder  string
	output  excerpt
	running map[string]*excerpt
	failed  []Test // held back until the package's own result is known
	tests   int
	closing string // the test binary's last "PASS" or "FAIL"
	ranOK   bool   // go printed "ok", so a test binary ran
}

type goParser struct {
	into     *Account
	packages GoPackages
	open     map[string]*goPackage
	builds   map[string]*excerpt
	held     int
}

var (
	goFraming     = regexp.MustCompile(`^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|FAIL|SKIP):)`)
	goLogLine     = regexp.MustCompile(`(?m)^\s*([^\s:]+\.go):(\d+): ?`)
	goBuildFailed = regexp.MustCompile(`^FAIL\s+(\S+) \[(build|setup) failed\]`)
)

// ParseGoTest reads the output of go test -json.
func ParseGoTest(r io.Reader, packages GoPackages, into *Account) error {
	p := goParser{into: into, packages: packages, open: map[string]*goPackage{}, builds: map[string]*excerpt{}}
	err := EachLine(r, func(line []byte) {
		var e goEvent
		if json.Unmarshal(line, &e) == nil {
			p.handle(e)
		} else if m := goBuildFailed.FindSubmatch(line); m != nil { // before Go 1.24
			into.Broken(packages.Folder(string(m[1])), string(line))
		}
	})
	for _, name := range slices.Sorted(maps.Keys(p.open)) {
		p.finish(p.open[name], goEvent{})
	}
	return err
}

func (p *goParser) handle(e goEvent) {
	if e.Action == "build-output" && (p.builds[e.ImportPath] != nil || len(p.builds) < maxOpen) {
		if p.builds[e.ImportPath] == nil {
			p.builds[e.ImportPath] = &excerpt{}
		}
		p.builds[e.ImportPath].add(e.Output)
	}
	if e.Package == "" {
		return
	}
	pkg := p.open[e.Package]
	if pkg == nil {
		if len(p.open) >= maxOpen {
			p.into.CutShort("", "too many Go packages are running at once")
			return
		}
		pkg = &goPackage{folder: p.packages.Folder(e.Package), running: map[string]*excerpt{}}
		p.open[e.Package] = pkg
	}
	switch {
	case e.Test != "":
		p.handleTest(pkg, e)
	case e.Action == "output" && (e.Output == "PASS\n" || e.Output == "FAIL\n"):
		pkg.closing = strings.TrimSpace(e.Output)
	case e.Action == "output" && strings.Contains(e.Output, "ok  \t"+e.Package):
		pkg.ranOK = true
	case e.Action == "output":
		pkg.output.add(e.Output)
	case e.Action == "pass" || e.Action == "fail" || e.Action == "skip":
		p.finish(pkg, e)
		delete(p.open, e.Package)
	}
}

func (p *goParser) handleTest(pkg *goPackage, e goEvent) {
	// A benchmark has a start but, unless it fails, no end.
	if strings.HasPrefix(e.Test, "Benchmark") && e.Action != "fail" {
		return
	}
	name := clip(e.Test, maxNameBytes)
	output, running := pkg.running[name]
	switch e.Action {
	case "run":
		if len(pkg.running) < MaxTests/4 {
			pkg.running[name] = nil
		}
	case "output":
		if !running || goFraming.MatchString(e.Output) || output == nil && p.held >= maxOpen {
			return
		}
		if output == nil {
			output = &excerpt{}
			pkg.running[name] = output
			p.held++
		}
		output.add(e.Output)
	case "pass":
		p.endTest(pkg, name, Passed)
	case "skip":
		p.endTest(pkg, name, Skipped)
	case "fail":
		p.endTest(pkg, name, Failed)
	}
}

func (p *goParser) endTest(pkg *goPackage, name string, status Status) {
	test := Test{Suite: pkg.folder, Name: name, Status: status}
	// A subtest's own name may have slashes, so its parent is the longest that is running.
	for parent := name; strings.Contains(parent, "/") && test.Parent == ""; {
		parent = parent[:strings.LastIndex(parent, "/")]
		if _, running := pkg.running[parent]; running || !strings.Contains(parent, "/") {
			test.Parent = parent
		}
	}
	if output := pkg.running[name]; output != nil {
		p.held--
		if status == Failed {
			describeGoFailure(&test, output.String())
		}
	}
	delete(pkg.running, name)
	pkg.tests++
	if status == Failed && len(pkg.failed) < 100 {
		pkg.failed = append(pkg.failed, test)
	} else {
		p.into.Add(test)
	}
}

func describeGoFailure(test *Test, output string) {
	if words, _, panicked := strings.Cut(output, "\ngoroutine "); panicked {
		for _, frame := range stackFrame.FindAllStringSubmatch(output, -1) {
			if strings.HasSuffix(frame[1], "_test.go") && test.File == "" {
				test.File = frame[1]
				test.Line, _ = strconv.Atoi(frame[2])
			}
		}
		output = words
	}
	if m := goLogLine.FindStringSubmatch(output); m != nil {
		test.File = m[1]
		if !path.IsAbs(test.File) {
			test.File = path.Join(test.Suite, test.File)
		}
		test.Line, _ = strconv.Atoi(m[2])
	}
	test.Message = strings.ReplaceAll(goLogLine.ReplaceAllString(output, ""), "\n        ", "\n")
}

// finish closes a package. end is its last event, or empty if there was none.
func (p *goParser) finish(pkg *goPackage, end goEvent) {
	unfinished := slices.Sorted(maps.Keys(pkg.running))
	for _, name := range slices.Backward(unfinished) {
		p.endTest(pkg, name, Failed)
	}
	// Tests of test frameworks run inner tests that are meant to fail. Go's own
	// PASS tells them from a TestMain that hides real failures.
	passed := end.Action == "pass" && pkg.closing == "PASS"
	for _, test := range pkg.failed {
		if passed {
			test.Status = Skipped
		} else if test.Message == "" && pkg.closing == "" {
			describeGoFailure(&test, pkg.output.String())
		}
		p.into.Add(test)
	}
	if pkg.ranOK {
		p.into.Loaded(pkg.folder)
	}
	switch {
	case passed:
	case end.Action == "":
		p.into.CutShort(pkg.folder, "go test stopped before the package had finished")
	case end.Action == "fail" && len(pkg.failed) == 0:
		output := &pkg.output
		if build := p.builds[end.FailedBuild]; build != nil {
			output = build
		}
		p.into.Broken(pkg.folder, output.String())
	case len(unfinished) > 0, end.Action == "fail" && pkg.closing == "":
		p.into.CutShort(pkg.folder, "the test binary stopped in the middle of a test, so later tests did not run")
	case pkg.ranOK && pkg.tests == 0 && !p.packages.HasTestMain(pkg.folder):
		p.into.CutShort(pkg.folder, "the test binary exited with status 0 before it ran any test")
	}
}
