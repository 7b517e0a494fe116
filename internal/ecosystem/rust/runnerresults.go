package rust

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

var (
	// A program that ends early may leave its last line unfinished, so these two may follow other text.
	cargoRunning  = regexp.MustCompile(`     Running .*/([^/\s]+-[0-9a-f]{16})\b`)
	cargoDocTests = regexp.MustCompile(`   Doc-tests (\S+)$`)
	cargoCount    = regexp.MustCompile(`^running (\d+) tests?$`)
	cargoResult   = regexp.MustCompile(`test (\S+|\S+\.\w+ - .*?\(line \d+\))(?: - should panic)?( - compile(?: fail)?)? +\.\.\. ?(ok|FAILED|ignored)?`)
	cargoSummary  = regexp.MustCompile(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured`)
	cargoOutput   = regexp.MustCompile(`^---- (.+) stdout ----$`)
	cargoPlace    = regexp.MustCompile(`(?:panicked at (?:'.*', )?|^\s*--> )([^\s:]+):(\d+):\d+`)
	cargoThread   = regexp.MustCompile(`^thread '.*' .*panicked at [^']\S*$|^note: run with .RUST_BACKTRACE`)
	rustPath      = regexp.MustCompile(`^[\pL\pN_#:]+$`)
	doctestName   = regexp.MustCompile(`^(\S+) - (.*?) ?\(line (\d+)\)$`)
)

var cargoStatus = map[string]results.Status{"ok": results.Passed, "FAILED": results.Failed, "ignored": results.Skipped}

// maxCargoEntries bounds what is held of one test binary before it is added to the account.
const maxCargoEntries = results.MaxTests + 1

// cargoTest is a test as its line gave it. Its status is empty if other output came between the name and the result.
type cargoTest struct {
	results.Test
	// mode is how a doctest is run, and line where it is.
	mode string
	line int
}

// cargoParser follows the output of one cargo test.
type cargoParser struct {
	into *results.Account
	// root is the workspace's folder, from which cargo gives paths.
	root string
	// binaries and libraries give the source file of a test program by file name, and of a library by crate name.
	binaries, libraries map[string]string
	suite               string
	// failed is whether the suite has been faulted already.
	failed bool
	run    *cargoRun
	// complaint holds the errors since the last test program, and blamed the file of the first.
	complaint results.Excerpt
	blamed    string
	erring    bool
}

// cargoRun is what lies between "running N tests" and its summary.
type cargoRun struct {
	count int
	tests []cargoTest
	// nested counts the runs that tests have started and that print among ours.
	nested int
	// details is set once the results are over, and listing within a list of the failed tests' names.
	details, listing bool
	listed           map[string]bool
	output           map[string]*cargoFailure
	current          *cargoFailure
	heldBytes        int
}

type cargoFailure struct {
	results.Excerpt
	file string
	line int
}

// parseCargo reads both output streams of `cargo test --message-format=json-render-diagnostics`.
// A test's Suite is the root file of its program, and a doctest's the file that holds it.
func parseCargo(process *runners.Process, r io.Reader) error {
	// The shim's notes give the workspace's manifest.
	root := path.Dir(cmp.Or(strings.TrimSpace(process.Notes), process.Dir+"/Cargo.toml"))
	p := &cargoParser{into: process.Account, root: root, binaries: map[string]string{}, libraries: map[string]string{}}
	err := results.EachLine(r, func(line []byte) {
		if p.run == nil && bytes.HasPrefix(line, []byte(`{"reason":`)) {
			p.readArtifact(line)
		} else {
			p.read(results.Plain(string(line)))
		}
	})
	p.begin("")
	process.ExplainExit("cargo test", "test")
	return err
}

func (p *cargoParser) readArtifact(line []byte) {
	var artifact struct {
		Executable string
		Target     struct {
			Name    string
			Path    string `json:"src_path"`
			Doctest bool
		}
	}
	if json.Unmarshal(line, &artifact) != nil || len(p.binaries)+len(p.libraries) > maxCargoEntries {
		return
	}
	target := artifact.Target
	name := strings.ReplaceAll(target.Name, "-", "_")
	if target.Doctest && (p.libraries[name] == "" || strings.HasPrefix(target.Path, p.root+"/")) {
		p.libraries[name] = target.Path
	}
	if artifact.Executable != "" {
		p.binaries[path.Base(artifact.Executable)] = target.Path
	}
}

func (p *cargoParser) read(line string) {
	var next string
	if match := cargoRunning.FindStringSubmatch(line); match != nil {
		next = p.binaries[match[1]]
	} else if match := cargoDocTests.FindStringSubmatch(line); match != nil {
		next = p.libraries[strings.ReplaceAll(match[1], "-", "_")]
	}
	if p.run != nil {
		p.readRun(line)
	}
	if next != "" {
		p.begin(next)
	} else if p.run != nil || cargoSummary.MatchString(line) {
		return
	} else if match := cargoCount.FindStringSubmatch(line); match != nil && p.suite != "" {
		count, _ := strconv.Atoi(match[1]) // beyond range, no summary will match
		p.run = &cargoRun{count: count, listed: map[string]bool{}, output: map[string]*cargoFailure{}}
	} else {
		p.readComplaint(line)
	}
}

// readComplaint gathers cargo's and the compiler's errors.
func (p *cargoParser) readComplaint(line string) {
	switch {
	case strings.HasSuffix(line, " failed:") && strings.Contains(line, " target"): // the closing list of what was reported already
		p.erring = false
	case strings.HasPrefix(line, "error"):
		// What a program without the usual harness prints is its own affair.
		p.erring = p.suite == "" || strings.Contains(line, "failed, to rerun pass")
	case strings.HasPrefix(line, "warning"), strings.HasPrefix(strings.TrimSpace(line), "Compiling "):
		p.erring = false
	}
	if p.erring && !p.failed {
		p.complaint.Add(line + "\n")
		if place := cargoPlace.FindStringSubmatch(line); place != nil && p.blamed == "" {
			p.blamed = results.Resolve(p.root, place[1])
		}
	}
}

// begin settles the test program before this one.
func (p *cargoParser) begin(suite string) {
	if p.run != nil {
		p.add(p.run.tests, results.Failed)
		p.into.CutShort(p.suite, "the test program ended before its summary")
	} else if complaint := p.complaint.String(); complaint != "" {
		p.into.Broken(cmp.Or(p.suite, p.blamed), complaint)
	}
	p.suite, p.run, p.failed, p.complaint, p.blamed, p.erring = suite, nil, false, results.Excerpt{}, "", false
	if suite != "" {
		p.into.Loaded(suite)
	}
}

func (p *cargoParser) readRun(line string) {
	run := p.run
	summary := cargoSummary.FindStringSubmatch(line)
	switch {
	case summary != nil:
		var counts [4]int
		for i := range counts {
			counts[i], _ = strconv.Atoi(summary[i+1]) // beyond range, they will not add up
		}
		if run.nested > 0 {
			run.nested--
		} else if counts[0]+counts[1]+counts[2]+counts[3] == run.count {
			p.finish(counts[0], counts[1], counts[2])
		}
	case !run.details && cargoCount.MatchString(line):
		run.nested++
	case run.nested > 0:
	case line == "failures:" || line == "successes:":
		run.details, run.listing, run.current = true, line == "failures:", nil
		clear(run.listed)
	case run.details && (len(run.tests) >= run.count || !cargoResult.MatchString(line)):
		p.readDetail(line)
	default:
		for _, match := range cargoResult.FindAllStringSubmatch(line, -1) {
			if run.heldBytes += len(line); len(run.tests) < maxCargoEntries && run.heldBytes < results.MaxAllNames {
				test := results.Test{Name: match[1], Status: cargoStatus[match[3]]}
				run.tests = append(run.tests, cargoTest{Test: test, mode: match[2]})
			}
		}
	}
}

func (p *cargoParser) readDetail(line string) {
	run := p.run
	if match := cargoOutput.FindStringSubmatch(line); match != nil {
		if run.listing, run.current = false, nil; len(run.output)*results.MaxMessageBytes < results.MaxAllMessages {
			run.current = &cargoFailure{}
			run.output[match[1]] = run.current
		}
	} else if name, indented := strings.CutPrefix(line, "    "); run.listing && indented && len(run.listed) < len(run.tests) {
		run.listed[name] = true
	} else if run.current != nil {
		run.current.read(line, p.root)
	}
}

// read takes a line of a failed test's output.
func (f *cargoFailure) read(line, root string) {
	if place := cargoPlace.FindStringSubmatch(line); place != nil && f.file == "" && !path.IsAbs(place[1]) {
		f.file = results.Resolve(root, place[1])
		f.line, _ = strconv.Atoi(place[2]) // beyond range it is unknown
	}
	if !cargoThread.MatchString(line) {
		f.Add(line + "\n")
	}
}

// finish checks the lines against the summary. The closing list of failures
// decides where a test's own output got in the way of its result.
func (p *cargoParser) finish(passed, failed, ignored int) {
	tests := p.run.tests
	if len(tests) > passed+failed+ignored {
		// Libraries such as trybuild print lines like these for files.
		tests = slices.DeleteFunc(tests, func(t cargoTest) bool {
			return !rustPath.MatchString(t.Name) && !doctestName.MatchString(t.Name)
		})
	}
	counts := map[results.Status]int{}
	for i := range tests {
		if failed > 0 && p.run.listed[tests[i].Name] {
			tests[i].Status = results.Failed
		}
		counts[cmp.Or(tests[i].Status, results.Passed)]++
	}
	p.add(tests, results.Passed)
	if counts[results.Passed] != passed || counts[results.Failed] != failed || counts[results.Skipped] != ignored {
		p.into.CutShort(p.suite, fmt.Sprintf("the results do not add up to the summary of %d passed, %d failed and %d ignored",
			passed, failed, ignored))
	}
	p.run, p.failed = nil, p.failed || failed > 0
}

// add gives the tests to the account. A doctest's line is left out of its name, and only orders those of one item.
func (p *cargoParser) add(tests []cargoTest, unfinished results.Status) {
	for i := range tests {
		t := &tests[i]
		t.Suite, t.Status = p.suite, cmp.Or(t.Status, unfinished)
		if failure := p.run.output[t.Name]; failure != nil {
			t.File, t.Line, t.Message = failure.file, failure.line, failure.String()
		}
		if match := doctestName.FindStringSubmatch(t.Name); match != nil {
			t.line, _ = strconv.Atoi(match[3]) // beyond range it is unknown
			t.Name, t.File, t.Line = strings.TrimSpace(match[1]+" - "+match[2])+t.mode, results.Resolve(p.root, match[1]), t.line
			if path.Ext(t.File) == ".rs" {
				t.Suite = t.File
			}
		}
		t.File = cmp.Or(t.File, t.Suite)
	}
	slices.SortStableFunc(tests, func(a, b cargoTest) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.line-b.line) })
	for _, t := range tests {
		p.into.Add(t.Test)
	}
}
