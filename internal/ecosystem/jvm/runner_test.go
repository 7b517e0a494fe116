package jvm

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/testkit/plantest"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

// A canary that the framework passes over would have an honest repair rejected.
func TestTheCanaryIsMarkedSoThatItRuns(t *testing.T) {
	others := plantest.Repo{
		"Base.java":   "import org.junit.jupiter.api.Test;\nabstract class Base { @Test void works() {} }",
		"Middle.java": "abstract class Middle<T> extends Base {}",
	}
	for source, want := range map[string]string{
		"class A extends Middle<String> { @Override void make() {} }":    "@org.junit.jupiter.api.Test",
		`class A { @Test(groups = {"a"}, timeOut = 1) void works() {} }`: `@Test(groups = { "a" })`,
		`class A { @Quick @Tag("a") @Timeout(1) @Test void works() {} }`: `@Quick @Tag( "a" ) @Test`,
		"class A { @org.junit.Test public void works() {} }":             "@org.junit.Test",
		"class A extends TestCase { public void testOther() {} }":        "",
		"@RunWith(Cucumber.class) class A {}":                            "none",
		"class A extends FromALibrary {}":                                "none",
	} {
		edit, err := canary(runners.Site{Files: others.With(plantest.Repo{"A.java": source}).FS(), Suite: "A.java",
			Tests: []results.Test{{Name: "A.works"}}})
		got, _, _ := strings.Cut(edit.Text, "@SuppressWarnings")
		if err != nil {
			got = "none"
		}
		if strings.Join(strings.Fields(got), " ") != want {
			t.Errorf("%s: got %q, %v", source, got, err)
		}
	}
}

func TestOnlyARetryForgivesAGradleFailure(t *testing.T) {
	for retries, wantClean := range map[string]bool{"true": true, "false": false} {
		line := `{"folder":"/rv/work","class":"a.A","name":"b()","retries":` + retries + `,"status":`
		p := &runners.Process{Files: plantest.Repo{}.FS(), Account: results.NewCollector("/").Account("gradle"),
			Exit: "0"}
		err := parseGradle(p, strings.NewReader(line+`"failed"}`+"\n"+line+`"passed"}`+"\n"))
		if tests := results.Merge(p.Account).Tests; err != nil || p.Account.Clean() != wantClean ||
			tests[len(tests)-1].Retried != wantClean {
			t.Errorf("retries %s: got %+v, %v", retries, tests, err)
		}
	}
}

func TestBuildsThatMayRunTestsAreFollowed(t *testing.T) {
	hook, err := os.ReadFile("hooks/jvm/follow.sh")
	if err != nil {
		t.Fatal(err)
	}
	_, choice, _ := strings.Cut(string(hook), "lib.sh\n")
	choice, _, _ = strings.Cut(choice, "\nregister ")
	const maven = "maven -classpath a.jar launcher.Launcher "
	for command, want := range map[string]bool{
		maven + "-B verify": true, maven + "-B -P ci": true, maven + "--version": false, maven + "clean": false,
		maven + "install -DskipTests": false, "gradle -jar a.jar build": true, "gradle -jar a.jar :a:check": true,
		"gradle -jar a.jar": false, "gradle -jar a.jar checkstyleTest": false,
	} {
		script := "f() {\n" + choice + "\necho followed\n}\ntool=$0; f \"$@\"; exit 0"
		out, err := exec.Command("sh", append([]string{"-c", script}, strings.Fields(command)...)...).Output()
		if err != nil || (len(out) > 0) != want {
			t.Errorf("%s: got %q, %v", command, out, err)
		}
	}
}
