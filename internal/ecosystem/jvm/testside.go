package jvm

import (
	"strings"
	"sync"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
)

// TestSide implements ecosystem.Ecosystem.
func (Ecosystem) TestSide() *testside.Language { return testSide() }

var testSide = sync.OnceValue(func() *testside.Language {
	parts := map[string]*testside.Part{pomFile: pomPart, "gradle.properties": propertiesPart}
	// These scripts hold dependencies too. Any other is test-side as a whole.
	shared := strings.Fields("build settings dependencies versions")
	for _, name := range shared {
		parts[name+".gradle"], parts[name+".gradle.kts"] = gradlePart, gradlePart
	}
	const linters = `checkstyle|pmd|spotbugs|findbugs|detekt|ktlint`
	names := testside.Patterns(map[testside.Kind]string{
		testside.Assertion: `(assert|verify|expect)\w*\s.* (Assert|Assertions|Truth|Mockito)\s\.\s\w+ fail\s\(.*`,
		testside.Reporter:  `\S+\s\S+\sfail`,
		testside.LooseWord: `assertNot\w+ isNot\w+ contains(String)? startsWith is(Greater|Less|At|Close)\w+
			any\w* [<>]=? != \|\|`,
		testside.ImportStatement: `import\s.*`,
		testside.LikelyTestFile:  `.+[a-z0-9](Tests?|IT)\.(java|kt)`,
		testside.TestPath: `(.*/)?src/([^/]+Test|it|test[A-Z]\w*|integration-test)/(java|kotlin|groovy|resources)(/.*)?
			.*/META-INF/services/org\.(junit|testng)\..*`,
		testside.RunnerSettings: `junit-platform\.properties testng[\w.-]*\.xml archunit(\.properties|_\w+\.txt)`,
		testside.Settings: `([\w.-]*[-_.])?(` + linters + `)[\w-]*\.(xml|ya?ml) lint(-baseline)?\.xml
			([\w.-]*[-_.])?(suppressions?|ruleset)\.xml (google|sun)_checks\.xml ` +
			noneOf(append(shared, "")...) + `\.gradle(\.kts)?`,
		testside.SettingsPath: `(.*/)?\.mvn/.+ (.*/)?(mvnw|gradlew) (.*/)?gradle-wrapper\.(jar|properties)
			(.*/)?(` + linters + `)/[^/]+\.(xml|ya?ml) (.*/)?(buildSrc|build-logic)/(.*/)?src/.+
			(\.\w+/|ci/)([\w.-]+/)?[\w.-]*settings\.xml`,
		testside.ProjectFile:  `pom\.xml build\.gradle(\.kts)?`,
		testside.Manifest:     `pom\.xml .+\.(gradle|kts)`,
		testside.ToolFile:     `.+\.versions\.toml`,
		testside.FunctionWord: `fun void`,
		testside.DataWord:     `of asList listOf setOf mapOf arguments`,
		testside.JoinsPath:    `File`,
		testside.KeepsPath:    `toPath toFile`,
	})
	return &testside.Language{Syntax: Syntax, Body: testBody, Tests: testsIn, Parts: parts, Names: names}
})
