package rust

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

var (
	// nextestStatus captures the try, the status, the test program's id and the test's name.
	nextestStatus = regexp.MustCompile(
		`^ *(?:TRY (\d+) )?([A-Z][A-Z\d+ -]*) \[ *[\d.]*s?\] (?:\([^)]*\) )?(\S+) +(.+)`)
	nextestSummary = regexp.MustCompile(`^ *Summary \[.*?\] (\d+) tests? run: (\d+) passed`)
	// nextestFrame matches what nextest and the harness print around a test's own output.
	nextestFrame = regexp.MustCompile(`──|^(--- .*STD(OUT|ERR).*|running 1 test|test \S+ .*FAILED|failures:|)$`)
)

// nextestTest is a test's last try.
type nextestTest struct {
	results.Test
	cargoFailure
	// ended is whether its harness gave a summary. Nextest itself passes a process that exits early with status 0.
	ended bool
}

// nextestParser follows the output of one nextest run. What comes before the tests is cargo's.
type nextestParser struct {
	cargoParser
	tests   map[[2]string]*nextestTest
	current *nextestTest
	summary []string
}

// parseNextest reads a line of `cargo metadata`, and then the output that hooks/rust/nextest.sh asks for.
func parseNextest(process *runners.Process, r io.Reader) error {
	p := &nextestParser{cargoParser: cargoParser{into: process.Account, root: process.Dir},
		tests: map[[2]string]*nextestTest{}}
	err := results.EachLine(r, func(line []byte) {
		if p.binaries != nil || !p.readMetadata(line) {
			p.readLine(results.Plain(string(line)))
		}
	})
	p.settle()
	process.ExplainExit("cargo nextest", "test")
	return err
}

// readMetadata finds the source file of each test program, by the id that nextest gives it.
func (p *nextestParser) readMetadata(line []byte) bool {
	var metadata struct {
		Root     string `json:"workspace_root"`
		Packages []struct {
			Name    string
			Targets []struct {
				Name string
				Kind [1]string
				Path string `json:"src_path"`
			}
		}
	}
	if p.binaries = map[string]string{}; json.Unmarshal(line, &metadata) != nil {
		return false
	}
	p.root = metadata.Root
	for _, member := range metadata.Packages {
		for _, target := range member.Targets {
			switch kind := target.Kind[0]; kind {
			case "custom-build":
			case "test":
				p.binaries[member.Name+"::"+target.Name] = target.Path
			case "bin", "bench", "example":
				p.binaries[member.Name+"::"+kind+"/"+target.Name] = target.Path
			default:
				p.binaries[member.Name] = target.Path
			}
		}
	}
	return true
}

func (p *nextestParser) readLine(line string) {
	match, text := nextestStatus.FindStringSubmatch(line), strings.TrimPrefix(line, "    ")
	switch summary := nextestSummary.FindStringSubmatch(line); {
	case match != nil && p.binaries[match[3]] != "" && len(p.tests) < maxCargoEntries:
		status := map[string]results.Status{"PASS": results.Passed, "LEAK": results.Passed, "SKIP": results.Skipped}
		p.current = &nextestTest{Test: results.Test{Suite: p.binaries[match[3]], Name: match[4],
			Status: cmp.Or(status[match[2]], results.Failed), Retried: match[1] != "" && match[1] != "1"}}
		p.tests[[2]string{match[3], match[4]}] = p.current
	case summary != nil:
		p.summary, p.current = summary, nil
	case len(p.tests) == 0:
		p.readComplaint(line)
	case p.current == nil:
	case cargoSummary.MatchString(text):
		p.current.ended = true
	case p.current.Status == results.Failed && !nextestFrame.MatchString(text) && text != "    "+p.current.Name:
		p.current.read(text, p.root)
	}
}

// settle checks the lines against the summary, and gives the tests to the account in an order that every run has.
func (p *nextestParser) settle() {
	counts := map[results.Status]int{}
	for _, key := range slices.SortedFunc(maps.Keys(p.tests), func(a, b [2]string) int {
		return slices.Compare(a[:], b[:])
	}) {
		t := p.tests[key]
		t.File, t.Line, t.Message = cmp.Or(t.file, t.Suite), t.line, t.String()
		if counts[t.Status]++; t.Status == results.Passed && !t.ended {
			p.into.CutShort(t.Suite, "the test "+t.Name+" ended its program before the summary")
		}
		p.into.Add(t.Test)
	}
	passed, ran := strconv.Itoa(counts[results.Passed]), strconv.Itoa(counts[results.Passed]+counts[results.Failed])
	if len(p.tests) == 0 && p.summary == nil {
		p.begin("")
	} else if p.summary == nil || p.summary[1] != ran || p.summary[2] != passed {
		p.into.CutShort("", "the results of cargo nextest do not add up to a summary")
	}
}
