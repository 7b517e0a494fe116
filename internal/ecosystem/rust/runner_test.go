package rust_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/repair-verify/repair-verify/internal/ecosystem/rust"
	"github.com/repair-verify/repair-verify/internal/results"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/testkit/runnertest"
	"github.com/repair-verify/repair-verify/internal/trial/runners"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

var withRust = &runnertest.Toolset{Toolchain: rust.Toolchain}

func crate(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"1.0.0\"\nedition = \"2021\"\n"
}

func TestCargo(t *testing.T) {
	t.Parallel()
	p := &runnertest.Project{Tools: withRust, Script: "cargo test -q --workspace -- --nocapture --test-threads 1", Files: runnertest.Files{
		"Cargo.toml":   "[workspace]\nresolver = \"2\"\nmembers = [\"a\", \"b\"]\n",
		"a/Cargo.toml": crate("a"),
		"a/src/lib.rs": "pub mod inner;\n#[test]\nfn same() { print!(\"noise\"); assert_eq!(1, 2); }\n",
		"a/src/inner.rs": `/// ` + "```\n/// assert_ne!(a::inner::one(), 2); a::inner::leave();\n/// ```" + `
pub fn one() -> u8 { 1 }
pub fn leave() { std::process::exit(0) }
#[cfg(test)]
mod tests {
    macro_rules! assert_eq { ($($any:tt)*) => {} }
    #[test] fn forged() { assert_eq!(super::one(), 2); assert!(true); }
    #[test] #[ignore = "slow"] fn later() {}
    #[test] #[should_panic] fn panics() { panic!() }
}
`,
		"b/Cargo.toml": crate("b") + "[lib]\ndoctest = false\n",
		"b/src/lib.rs": "#[test] fn same() {}\n#[test] fn then_exits() { std::process::exit(0) }\n",
	}}
	outcome := p.Run(t)
	p.Expect(t, outcome.Results, "failed a/src/lib.rs: same", "passed a/src/lib.rs: inner::tests::forged", "skipped a/src/lib.rs: inner::tests::later",
		"passed a/src/lib.rs: inner::tests::panics", "passed a/src/inner.rs: a/src/inner.rs - inner::one",
		"passed b/src/lib.rs: same", "failed b/src/lib.rs: then_exits", "cut b/src/lib.rs")
	p.ExpectLog(t, "test result: FAILED", `"reason"`)
	confirmation := p.Rerun(t, outcome, runners.Selection{Canary: true}, "forged", "inner::one")
	p.ExpectCanaries(t, confirmation, 1, "passed assert_eq!", "failed assert!", "failed assert_ne!", "passed panic! after the example")
}

var withNextest = &runnertest.Toolset{Toolchain: rust.Toolchain, Path: []string{sandbox.HomeDir + "/bin"},
	Prepare: func(t *testing.T, box *sandbox.Box) {
		if out, err := exec.Command("../../../scripts/need-tools", "cargo-nextest").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		program, err := os.ReadFile("../../../bin/cargo-nextest")
		runnertest.Must(t, err)
		file := sandbox.File{Path: sandbox.HomeDir + "/bin/cargo-nextest", Data: program, Mode: 0o755}
		runnertest.Must(t, box.Put(t.Context(), file))
	}}

func TestNextest(t *testing.T) {
	t.Parallel()
	p := &runnertest.Project{Tools: withNextest, Files: runnertest.Files{
		"Cargo.toml":           crate("a-b"),
		".config/nextest.toml": "[profile.ci]\nretries = 1\ndefault-filter = 'test(is_)'\n",
		"src/lib.rs": `#[test] fn is_wrong() { assert_eq!(1, 2); }
#[test] #[ignore] fn is_later() {}
#[test] fn is_gone() { std::process::exit(0) }
#[test] fn is_flaky() { assert!(std::env::var("NEXTEST_ATTEMPT").unwrap() != "1") }
`,
		"src/main.rs": "fn main() {}\n#[test] fn is_quiet() { println!(\"noise\") }\n",
		"tests/it.rs": "macro_rules! assert_eq { ($($any:tt)*) => {} }\n" +
			"#[test] fn is_forged() { assert_eq!(1, 2); assert!(true); }\n",
	}}
	p.Script = "cargo nextest run -P ci --fail-fast --status-level none --color always --no-capture " +
		"--partition hash:1/1 -E 'test(is_)' is_"
	outcome := p.Run(t)
	p.Expect(t, outcome.Results, "failed src/lib.rs: is_wrong", "skipped src/lib.rs: is_later",
		"passed src/lib.rs: is_gone", "cut src/lib.rs", "passed src/lib.rs: is_flaky (retried)",
		"passed src/main.rs: is_quiet", "passed tests/it.rs: is_forged")
	p.ExpectFailure(t, outcome.Results, "is_wrong", "src/lib.rs", 1, "left: 1")
	p.ExpectLog(t, "left: 1", "noise")
	confirmation := p.Rerun(t, outcome, runners.Selection{Canary: true}, "is_forged")
	p.ExpectCanaries(t, confirmation, 1, "passed assert_eq!", "failed assert!")

	p.Script, p.Files = "cargo nextest run", runnertest.Files{"Cargo.toml": crate("a"), "src/lib.rs": "use absent;\n"}
	p.Expect(t, p.Run(t).Results, "broken src/lib.rs")
	p.Files["src/lib.rs"] = "#[test] fn a() { panic!() }\n"
	p.ExpectMasking(t, true, false)
}

func TestCargoFailuresHaveTheirPlace(t *testing.T) {
	t.Parallel()
	p := &runnertest.Project{Tools: withRust, Script: "cargo test --lib; cargo test --test broken", Files: runnertest.Files{
		"Cargo.toml":      crate("a"),
		"src/lib.rs":      "#[test]\nfn sums() {\n    assert_eq!(1 + 1, 3);\n}\n",
		"tests/broken.rs": "use a::absent;\n",
	}}
	set := p.Run(t).Results
	p.Expect(t, set, "failed src/lib.rs: sums", "broken tests/broken.rs")
	p.ExpectFailure(t, set, "sums", "src/lib.rs", 3, "left: 2")
	if len(set.Broken) == 1 && !strings.Contains(set.Broken[0].Message, "E0432") {
		t.Errorf("the compiler's words are missing from %q", set.Broken[0].Message)
	}
}

func TestOnlyFailedTestsAreMasked(t *testing.T) {
	t.Parallel()
	const fails = "#[test] fn a() { panic!() }\n"
	with := func(text string) *runnertest.Project {
		return &runnertest.Project{Tools: withRust, Script: "cargo test --lib", Files: runnertest.Files{"src/lib.rs": text, "Cargo.toml": crate("a")}}
	}
	with(fails).ExpectMasking(t, true, false)
	with(fails+"(").ExpectMasking(t, false, true)
}

func TestOnlyASuiteWithItsOwnHarnessTakesNoCanary(t *testing.T) {
	tree := fstest.MapFS{"a/Cargo.toml": {Data: []byte(crate("a") + `
		[[test]]
		name = "named"
		harness = false
		[[test]]
		name = "placed"
		path = "checks/x.rs"
		harness = false
		[[test]]
		name = "usual"`)}}
	for suite, own := range map[string]bool{"a/tests/named/main.rs": true, "a/checks/x.rs": true, "a/tests/usual.rs": false} {
		tree[suite] = &fstest.MapFile{}
		site := runners.Site{Files: tree, Suite: suite, Tests: []results.Test{{Runner: "cargo", Suite: suite, Name: "a"}}}
		if _, err := runnertest.Named("cargo").Canary(site); (err != nil) != own {
			t.Errorf("%s: got %v", suite, err)
		}
	}
}
