package jvm

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/testkit/plantest"
)

var rules = testside.Rules{Languages: testside.Languages{testSide()}}

func TestTestsAreFound(t *testing.T) {
	index := rules.Index(plantest.Repo{
		"ATest.java": `class ATest extends Base<A> {
  Class<?> type = A.class;
  Runnable r = new Runnable() { public void run() {} };
  @DisplayName("a } b")
  @ParameterizedTest
  @CsvSource({
    "1, 2",
  })
  void rows(int a, int b) throws IOException { check("""
    "{""", '}'); }
  @TestFactory Stream<DynamicTest> made() { return all(); }
  public void testOld() {}
  private void helper() {}
  @Nested class Inner { @Test void rows() { inner(); } }
}`,
		"BTest.kt": "class BTest {\n  @Rule val rule = Rule()\n  @Test\n  fun `adds two`() = runTest {\n" +
			"    /* a /* b */ ' */ two()\n  }\n\n" +
			"  @Test fun plain(): Unit { three(\"\"\"\\\"\"\") }\n}\n",
	}.FS())
	var names []string
	for _, test := range append(testsIn(index, "ATest.java"), testsIn(index, "BTest.kt")...) {
		names = append(names, test.Name)
	}
	want := []string{"ATest.rows", "ATest.made", "ATest.testOld", "ATest$Inner.rows", "BTest.adds two", "BTest.plain"}
	if !slices.Equal(names, want) {
		t.Errorf("got %q", names)
	}
	for _, c := range [][4]string{
		{"ATest.java", "a.b.ATest.rows(int, int)[1]", "@DisplayName", "'}'); }"},
		{"ATest.java", "a.b.ATest$Inner.rows", "@Test", "inner(); }"},
		{"BTest.kt", "BTest.adds two", "@Test\n", "two()\n  }"},
	} {
		found, _ := index.Body(results.Test{Suite: c[0], Name: c[1]})
		if !strings.HasPrefix(found.Source, c[2]) || !strings.HasSuffix(found.Source, c[3]) {
			t.Errorf("%s: got %q", c[1], found.Source)
		}
	}
}

// TestBuildFilesGetTheOriginalTestSide reads testdata/builds.txt.
func TestBuildFilesGetTheOriginalTestSide(t *testing.T) {
	text, err := os.ReadFile("testdata/builds.txt")
	if err != nil {
		t.Fatal(err)
	}
	tags := strings.NewReplacer("<P ", "<build><plugins><plugin><artifactId>", " P>", "</artifactId>",
		"</P>", "</plugin></plugins></build>", "<C>", "<configuration>", "</C>", "</configuration>", "¶", "\n")
	for _, example := range strings.Split(string(text), "\n\n")[1:] {
		title, rest, _ := strings.Cut(example, "\n")
		name, _, _ := strings.Cut(title, ":")
		parts := map[string]string{}
		for line := range strings.Lines(rest) {
			parts[line[:1]] += tags.Replace(line[1:])
		}
		for mark, part := range parts {
			if name == pomFile {
				parts[mark] = "<project><artifactId>a</artifactId>" + part + "</project>"
			}
		}
		others := plantest.Repo{"m/pom.xml": parts["m"], "left/src/A.java": "", "src/A.java": ""}
		base, head := others.With(plantest.Repo{name: parts["-"]}), others.With(plantest.Repo{name: parts["+"]})
		edits, err := rules.Swap(head.FS(), base.FS(), []string{name})
		got := ""
		for _, edit := range edits {
			got += string(edit.Data)
		}
		want := parts["="]
		if strings.HasSuffix(title, "is undone") {
			want = parts["-"]
		}
		if err != nil || (want == "") != (edits == nil) || squeezed(got) != squeezed(want) {
			t.Errorf("%s: got %v\n%s", title, err, got)
		}
	}
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func TestSettingsAreTestSide(t *testing.T) {
	for want, names := range map[bool]string{
		true: `config/checkstyle/suppressions.xml config/spotbugs/exclude.xml my-ruleset.xml testng-unit.xml
			.mvn/wrapper/maven-wrapper.properties gradle/wrapper/gradle-wrapper.properties .github/settings.xml
			common.gradle gradle/verify.gradle.kts build2.gradle buildSrc/src/main/kotlin/Checks.kt`,
		false: `build.gradle a/settings.gradle.kts gradle/dependencies.gradle gradle/libs.versions.toml
			src/main/res/xml/settings.xml src/main/java/a/checkstyle/Rule.java`,
	} {
		for _, name := range strings.Fields(names) {
			if rules.Is(name) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestPomsSavedOnWindowsAreRead(t *testing.T) {
	const saved = "\ufeff<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\r\n" +
		"<project><name>\xe9&oslash;</name></project>"
	base, head := plantest.Repo{pomFile: "<project/>"}, plantest.Repo{pomFile: saved}
	if edits, err := rules.Swap(head.FS(), base.FS(), []string{pomFile}); err != nil || edits != nil {
		t.Errorf("got %v, %v", edits, err)
	}
}
