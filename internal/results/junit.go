package results

import (
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	maxXMLDepth = 200
	// maxXMLRun is the most text, or the most of one attribute, that reaches the decoder, which holds it whole.
	maxXMLRun = 64 << 10
	maxXMLTag = 4 << 20
)

// JUnitOptions adapt ParseJUnit to the tool that wrote the report.
type JUnitOptions struct {
	// Dir is the folder that the report's paths start from.
	Dir string
	// Nested names a test by its enclosing testsuite elements, joined by " > ", and not by its class.
	Nested bool
	// LoadFailure is the name, if any, of the test that the tool makes up for a file that failed outside its tests.
	LoadFailure string
}

type junitParser struct {
	JUnitOptions
	into   *Account
	suites []junitSuite
	test   *Test
	text   *excerpt // of the failure being read
	seen   bool
}

type junitSuite struct{ name, file string }

// ParseJUnit reads a JUnit XML report. One that is not whole cuts the account short.
func ParseJUnit(r io.Reader, options JUnitOptions, into *Account) error {
	source := &xmlTrimmer{reader: bufio.NewReader(r)}
	decoder := xml.NewDecoder(source)
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	p := junitParser{JUnitOptions: options, into: into}
	for depth := 0; ; {
		token, err := decoder.Token()
		switch {
		case source.err != nil && !errors.Is(source.err, io.EOF):
			return source.err
		case errors.Is(err, io.EOF) && p.seen:
			return nil
		case err != nil || depth > maxXMLDepth:
			into.CutShort("", "a JUnit report is not whole, readable XML")
			return nil
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			p.start(token)
		case xml.EndElement:
			depth--
			p.end(token.Name.Local)
		case xml.CharData:
			if p.text != nil {
				p.text.add(string(token))
			}
		}
	}
}

func (p *junitParser) start(element xml.StartElement) {
	attr := func(name string) string {
		if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
			return element.Attr[i].Value
		}
		return ""
	}
	switch element.Name.Local {
	case "testsuites":
		p.seen = true
	case "testsuite":
		p.seen = true
		p.suites = append(p.suites, junitSuite{attr("name"), attr("file")})
	case "testcase":
		p.test = &Test{Name: p.name(attr("classname"), attr("name")), Suite: p.suite(attr("file")), Status: Passed}
		p.test.Line, _ = strconv.Atoi(attr("line"))
		if slices.Contains([]string{"skipped", "notrun", "disabled"}, attr("status")) {
			p.test.Status = Skipped
		}
	case "skipped":
		if p.test != nil && p.test.Status != Failed {
			p.test.Status = Skipped
		}
	case "failure", "error":
		if p.test == nil {
			p.into.Broken(p.suite(""), attr("message"))
			return
		}
		p.test.Status, p.test.Message, p.text = Failed, attr("message"), &excerpt{}
		if p.test.Message == "" {
			p.test.Message = attr("type")
		}
	}
}

func (p *junitParser) end(name string) {
	switch {
	case name == "testsuite" && len(p.suites) > 0:
		p.suites = p.suites[:len(p.suites)-1]
	case (name == "failure" || name == "error") && p.text != nil && p.test != nil:
		text := p.text.String()
		if !strings.Contains(p.test.Message, " ") && strings.TrimSpace(text) != "" {
			p.test.Message = text
		}
		p.test.File = p.test.Suite
		if file, line := p.into.locate(text, p.test.Suite); line > 0 {
			p.test.File, p.test.Line = file, line
		}
		p.text = nil
	case name == "testcase" && p.test != nil:
		if p.test.Status == Failed && p.LoadFailure != "" && p.test.Name == p.LoadFailure {
			p.into.Broken(p.test.Suite, p.test.Message)
		} else {
			p.into.Add(*p.test)
		}
		p.test, p.text = nil, nil
	}
}

func (p *junitParser) name(class, name string) string {
	if !p.Nested {
		if class == "" || strings.HasPrefix(name, class) {
			return name
		}
		return class + "." + name
	}
	for i := len(p.suites) - 1; i > 0; i-- {
		name = p.suites[i].name + " > " + name
	}
	return name
}

func (p *junitParser) suite(file string) string {
	for i := len(p.suites) - 1; i >= 0 && file == ""; i-- {
		file = p.suites[i].file
	}
	if file == "" || path.IsAbs(file) {
		return file
	}
	return path.Join(p.Dir, file)
}
