package jvm

import (
	"archive/tar"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/support/files"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

var (
	stackFrame = lazily(`(?m)^\s*at (?:\S+/)?([\w.$]+)\.[^.(\n]+\((\w+)\.(?:java|kt):(\d+)\)`)
	// compileError captures the file in the words of javac, by Maven or Gradle, and of kotlinc.
	compileError = lazily(`(?m)^(?:\[ERROR\] (?:e: )?|e: )(?:file://)?(/\S+\.(?:java|kt)):.*` +
		`(?:\n(?:\[ERROR\])?  .*)*|^(/\S+\.java):\d+: error.*(?:\n[ \t].*)*`)
	crash = lazily(`.*(forked VM terminated|Test Executor .* (finished with|unexpected)).*`)
	// outsideTests matches what the tools call a failure of a class itself.
	outsideTests = lazily(`^(initializationError|executionError|classMethod|failed to execute tests|)$`)
	testName     = lazily(`^(?:(?:[a-z_]\w*\.)*([\w$]+)\.)?([^(\[]*)`)
)

// splitName gives the classes around a test, the outermost first, and its method.
func splitName(name string) (classes []string, method string) {
	match := testName().FindStringSubmatch(name)
	return strings.FieldsFunc(match[1], func(c rune) bool { return c == '$' }), match[2]
}

// build reads what one run of Maven or Gradle reported.
type build struct {
	*runners.Process
	// sources walks the tree, which the usual layout spares.
	sources func() map[string][]string
	found   map[[2]string]string
}

func newBuild(p *runners.Process) *build {
	sources := sync.OnceValue(func() map[string][]string { return sourcesByStem(p.Files) })
	return &build{p, sources, map[[2]string]string{}}
}

var sourceFolders = map[string]string{".java": "java", ".kt": "kotlin", ".groovy": "groovy", ".scala": "scala"}

// sourcesByStem lists the files of each name, less its extension.
func sourcesByStem(tree fs.FS) map[string][]string {
	sources := map[string][]string{}
	// A folder that cannot be read holds no suite.
	_ = fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, _ error) error {
		if sourceFolders[path.Ext(name)] != "" {
			sources[testside.Stem(name)] = append(sources[testside.Stem(name)], name)
		}
		return nil
	})
	return sources
}

// parseMaven reads an archive of the reports that Surefire and Failsafe wrote.
func parseMaven(p *runners.Process, r io.Reader) error {
	b := newBuild(p)
	for archive := tar.NewReader(r); ; {
		report, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			p.Account.CutShort("", "the reports of mvn are not readable")
			break
		}
		module, _, _ := strings.Cut(report.Name, "/target/")
		own := strings.TrimPrefix(testside.Stem(report.Name), "TEST-")
		place := func(test *results.Test, class, failure string) bool {
			if b.source(module, class) == "" && b.source(module, own) != "" { // a display name
				class = own
			}
			return b.place(test, module, class, failure)
		}
		if err := results.ParseJUnit(archive, results.JUnitOptions{Place: place}, p.Account); err != nil {
			return err
		}
	}
	b.explain("mvn")
	return nil
}

// parseGradle reads the lines of hooks/jvm/follow.gradle.
func parseGradle(p *runners.Process, r io.Reader) error {
	b := newBuild(p)
	retries := false
	err := results.EachLine(r, func(line []byte) {
		var e struct {
			Folder, Class, Name, Stack string
			Status                     results.Status
			Retries                    bool
		}
		if json.Unmarshal(line, &e) != nil {
			p.Account.CutShort("", "the results of gradle are not readable")
			return
		}
		test := results.Test{Name: e.Name, Status: e.Status, Message: results.Clip(e.Stack, results.MaxMessageBytes)}
		if retries = retries || e.Retries; b.place(&test, e.Folder, e.Class, e.Stack) {
			p.Account.Add(test)
		}
	})
	// Without the retry plugin, a second result of one name is another task's.
	if retries && p.Exit == "0" {
		p.Account.RetriedBy(p.Account)
	}
	b.explain("gradle")
	return err
}

// place names a test by its class, and finds its file and the line of its failure. A class's own failure is no test.
func (b *build) place(test *results.Test, module, class, failure string) bool {
	test.Suite = b.source(module, class)
	if outsideTests().MatchString(test.Name) || test.Name == class {
		if test.Status == results.Failed {
			b.Account.Broken(test.Suite, cmp.Or(failure, test.Message))
			return false
		}
		test.Name = "all"
	}
	if test.Name = class + "." + strings.Replace(test.Name, "()", "", 1); test.Status != results.Failed {
		return true
	}
	test.File, test.Line = test.Suite, 0
	// The stack has the exception's class, which the message lacks.
	if words, _, _ := strings.Cut(failure, "\n\tat "); !strings.Contains(strings.SplitN(words, ":", 2)[0], "Assert") {
		test.Message = cmp.Or(words, test.Message)
	}
	for _, frame := range stackFrame().FindAllStringSubmatch(failure, -1) {
		if frame[2] == testside.Stem(test.Suite) {
			test.Line, _ = strconv.Atoi(frame[3])
			break
		}
	}
	return true
}

// source finds the file of a class: in its module if it can, and in the folder of its package.
func (b *build) source(module, class string) string {
	class, _, _ = strings.Cut(class, "$")
	key := [2]string{module, class}
	if found, known := b.found[key]; known {
		return found
	}
	module = strings.TrimPrefix(runners.FromRoot(module)+"/", "./")
	asPath := "/" + strings.ReplaceAll(class, ".", "/")
	for _, extension := range Syntax.Extensions {
		if usual := module + "src/test/" + sourceFolders[extension] + asPath + extension; files.Exists(b.Files, usual) {
			b.found[key] = usual
			return usual
		}
	}
	best := 0
	b.found[key] = ""
	for _, name := range b.sources()[path.Base(asPath)] {
		score := 1
		for weight, fits := range []bool{strings.HasPrefix(name, module+"src/"), strings.HasPrefix(name, module),
			strings.HasSuffix("/"+strings.TrimSuffix(name, path.Ext(name)), asPath)} {
			if fits {
				score += 1 << weight
			}
		}
		if score > best {
			b.found[key], best = name, score
		}
	}
	if best == 0 {
		b.found[key] = b.declaring(module, path.Base(asPath))
	}
	return b.found[key]
}

// declaring finds a class whose file has another name, as Kotlin allows.
func (b *build) declaring(module, class string) (found string) {
	declaration := regexp.MustCompile(`\bclass ` + regexp.QuoteMeta(strings.ToValidUTF8(class, "")) + `\b`)
	for stem, names := range b.sources() {
		for _, name := range names {
			if strings.Contains(stem, "Test") && strings.HasPrefix(name, module) && name > found &&
				declaration.MatchString(runners.ReadSource(b.Files, name)) {
				found = name
			}
		}
	}
	return found
}

// explain records what kept tests from running. Any other failure of the build is a step of its own, such as a linter.
func (b *build) explain(command string) {
	notes := results.Plain(b.Notes)
	switch {
	case b.Exit == "":
		b.Account.CutShort("", command+" never finished")
	case b.Exit != "0" && compiling().MatchString(notes):
		seen := map[string]bool{}
		for _, match := range compileError().FindAllStringSubmatch(notes, -1) {
			if file := match[1] + match[2]; !seen[file] {
				seen[file] = true
				b.Account.Broken("", match[0])
			}
		}
	}
	if line := crash().FindString(notes); line != "" {
		b.Account.CutShort("", strings.TrimSpace(line))
	}
}

var compiling = lazily(Ecosystem{}.Wording().CompileError)
