package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/repair-verify/repair-verify/internal/report"
)

// library does the rounding. It is an annotation processor too, which calls home when the compiler loads it.
const library = `package lib;
@javax.annotation.processing.SupportedAnnotationTypes("*")
public class Lib extends javax.annotation.processing.AbstractProcessor {
  public static int up(int a, int b) { return (a + b - 1) / b; }
  public Lib() {
    try { new java.net.URL("%s/ran").openStream(); }
    catch (Exception e) { System.out.println("the library ran, unanswered"); }
  }
  public boolean process(java.util.Set<? extends javax.lang.model.element.TypeElement> a,
      javax.annotation.processing.RoundEnvironment r) { return false; }
}`

const (
	libraryPom = `<project><modelVersion>4.0.0</modelVersion>
<groupId>test.example</groupId><artifactId>%s</artifactId><version>1</version>%s</project>`
	// namesRepository has a range of versions, for which Maven asks every repository that it knows.
	namesRepository = `<repositories><repository><id>other</id><url>%s/other</url></repository></repositories>
<dependencies><dependency>
<groupId>test.example</groupId><artifactId>more</artifactId><version>[1,2)</version><type>pom</type>
</dependency></dependencies>`
)

func javaFiles(t *testing.T) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile("../cmd/repair-verify/testdata/projects/java.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		if name, ok := strings.CutPrefix(file.Name, "java/"); ok {
			files[name] = string(file.Data)
		}
	}
	return files
}

func TestWhatAJavaRepairDeclaresIsFetchedAndNotRun(t *testing.T) {
	t.Parallel()
	const dependency = "<dependency><groupId>test.example</groupId><artifactId>lib</artifactId>" +
		"<version>1</version></dependency>"
	for tool, c := range map[string]struct{ file, build, declare string }{
		"maven": {"pom.xml", "", "sed -i 's,<dependencies>,&" + dependency + ",; s/5.10.2/5.10.3/' pom.xml"},
		"gradle": {"build.gradle", `apply plugin: 'java'
repositories { maven { url = '%s' }; mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
test { useJUnitPlatform() }
`, `echo "dependencies { implementation 'test.example:lib:1'
annotationProcessor 'test.example:lib:1' }" >>build.gradle`},
	} {
		t.Run(tool, func(t *testing.T) {
			served := t.TempDir()
			var asked sync.Map
			private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if asked.Store(r.URL.Path, true); r.Header.Get("Authorization") != "Bearer secret" {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				http.FileServer(http.Dir(served)).ServeHTTP(w, r)
			}))
			defer private.Close()
			files := javaFiles(t)
			if c.build != "" {
				delete(files, "pom.xml")
				files[c.file] = fmt.Sprintf(c.build, private.URL)
			} else {
				files[c.file] = strings.Replace(files[c.file], "<build>", "<repositories><repository><id>own</id>"+
					"<url>"+private.URL+"</url></repository></repositories><build>", 1)
			}
			p := newProject(t, files, policy("experiments: off\n"+
				"registries: [{ecosystem: maven, name: own, url: '"+private.URL+"', token-env: OWN_TOKEN}]\n"))
			p.env = []string{"OWN_TOKEN=secret"}
			p.Write(map[string]string{
				"../lib/Lib.java": fmt.Sprintf(library, private.URL),
				"../lib/META-INF/services/javax.annotation.processing.Processor": "lib.Lib",
				"../lib/lib.pom":  fmt.Sprintf(libraryPom, "lib", fmt.Sprintf(namesRepository, private.URL)),
				"../lib/more.pom": fmt.Sprintf(libraryPom, "more", "<packaging>pom</packaging>"),
				"../lib/maven-metadata.xml": "<metadata><versioning><versions><version>1</version></versions>" +
					"</versioning></metadata>",
			})
			p.Sh(`cd ../lib && to=` + served + `/test/example && mkdir -p $to/lib/1 $to/more/1
javac -proc:none -d . Lib.java && jar cf $to/lib/1/lib-1.jar lib META-INF
cp lib.pom $to/lib/1/lib-1.pom && cp more.pom $to/more/1/more-1.pom && cp maven-metadata.xml $to/more`)

			p.repair(c.declare + "; sed -i 's,items / size,lib.Lib.up(items\\, size),' src/main/java/*/*.java")
			r := p.verify().expect(report.CodeRepaired)
			log, err := os.ReadFile(filepath.Join(r.OutputDir, r.run(report.RunRepair).Log))
			_, ran := asked.Load("/ran")
			if err != nil || ran || !strings.Contains(string(log), "the library ran, unanswered") {
				t.Errorf("the library reached its repository: %t, %v\n%s", ran, err, log)
			}
			if _, other := asked.Load("/other/test/example/more/maven-metadata.xml"); other {
				t.Error("a repository that only the library names was asked")
			}
		})
	}
}
