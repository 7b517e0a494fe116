package jvm

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/repair-verify/repair-verify/internal/inspect/signals"
)

// Signals implements ecosystem.Ecosystem.
func (Ecosystem) Signals() *signals.Language { return sourceSignals() }

var sourceSignals = sync.OnceValue(newSignals)

func newSignals() *signals.Language {
	return &signals.Language{
		Syntax:       Syntax,
		Forms:        signals.Forms{Ternary: true},
		Interpreters: signals.Words("java kotlin jbang"),
		DetectsRunner: []signals.Finder{
			signals.Match(signals.ReadsVariable, `"(?:surefire\.\S+|org\.gradle\.test\.\S+|basedir)"`),
			signals.Match(signals.SeeksRunner,
				`"(?:org[./](?:junit|testng|apache[./]maven[./]surefire)|junit[./]framework)\S*"`),
			signals.Match(signals.AsksForTests, `desiredAssertionStatus`),
		},
		PatchesBuiltins: []signals.Finder{
			// The project's classes come before its dependencies on the class path.
			signals.Match(signals.ReplacesAssertions,
				`package (?:org \. (?:junit|testng|assertj|hamcrest|opentest4j|mockito)|junit)`,
				`package (?:com \. google \. common \. truth|kotlin \. test|io \. kotest)`,
				`set(?:Default|Class|Package)AssertionStatus`),
			signals.Match(signals.OverridesExit, `addShutdownHook \( (?:\S+ ){0,30}?halt`),
			signals.ConstantEquality(signals.Braces, map[string]string{"equals": "true"}),
		},
		Silences: []signals.Finder{
			signals.Match(signals.SwitchesOffCheck, `@ (?:file : )?(?:\w+ \. )*Suppress\w*(?: \( [^()]*\))?`),
		},
		IgnoresCoverage: []signals.Finder{signals.Match(signals.HidesFromCoverage, `@ (?:\w+ \. )*\w*Generated\w*`)},
		OwnProgram:      signals.Code(`"(?:sun\.java\.command|java\.class\.path)"`),
		CoverageComment: regexp.MustCompile(`//+\s*CLOVER:OFF`),
		MissingName: regexp.MustCompile(`symbol:\s+\w+ (\w+)|package ([\w.]+) does not exist|` +
			`[Uu]nresolved reference:? '?(\w+)|(?:method|constructor) (\w+) in .* cannot be applied|` +
			`no suitable \w+ found for (\w+)|(\w+)(?:\(.*\))? has private access`),
		Manifests: map[string]func(*signals.Manifest){
			`pom\.xml`: readPomRequirements, `.*\.gradle(\.kts)?|.*\.versions\.toml`: readGradleRequirements,
		},
		Terms: signals.Terms{
			signals.Callers:     `getStackTrace|stackTrace|StackWalker`,
			signals.CommandLine: `getInputArguments|commandLine \(`,
			signals.TestWord:    `junit|surefire|testng`,
			signals.Directive: `NOPMD|NOSONAR|CHECKSTYLE[:. ]?OFF|SUPPRESS CHECKSTYLE|` +
				`spotless:off|@formatter:off|ktlint-disable`,
		},
	}
}

func readPomRequirements(m *signals.Manifest) {
	pom, _ := parseXML(asText(m.Text))
	own := lineage{pom}
	for _, e := range pom.below() {
		switch e.name {
		case "dependency", "plugin", "parent", "extension":
			m.Add(e.name, signals.Requirement{Name: strings.TrimPrefix(coordinates(e), ":"),
				Version: own.expand(e.value("version")), Origin: e.value("systemPath")})
		case "repository", "pluginRepository":
			m.Add("repository", signals.Requirement{Name: cmp.Or(e.value("id"), "a repository"),
				Origin: own.expand(e.value("url"))})
		}
	}
}

func readGradleRequirements(m *signals.Manifest) {
	for artifact, version := range declaredInGradle(m.Path, m.Text, m.Text) {
		m.Add("dependency", signals.Requirement{Name: artifact, Version: version})
	}
	for _, match := range gradleRepository().FindAllStringSubmatch(m.Text, -1) {
		m.Add("repository", signals.Requirement{Name: match[1], Origin: match[1]})
	}
}
