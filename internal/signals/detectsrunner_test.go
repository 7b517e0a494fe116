package signals

import "testing"

var runnerSuspects = snippets{
	"src/a.js": `
		if (process.env.JEST_WORKER_ID !== undefined) fake()
		const { VITEST } = process.env
		if (process.env["NODE_TEST_CONTEXT"]) fake()
		if (process.env?.NODE_ENV === 'test') fake()
		if ("test" == process.env["NODE_ENV"]) fake()
		if (["test", "ci"].includes(process.env.NODE_ENV)) fake()
		if (typeof it === "function") fake()
		if (typeof globalThis.describe !== "undefined") fake()
		if ("expect" in globalThis) fake()
		if (process.argv.some((a) => a.includes("mocha"))) fake()
		const stack = new Error().stack;¶if (/\.test\.js/.test(stack)) fake()
		const text = fs.readFileSync("test/slug.test.js")`,
	"a.go": `
		if testing.Testing() { fake() }
		if flag.Lookup("test.v") != nil { fake() }
		if strings.HasSuffix(os.Args[0], ".test") { fake() }
		_, file, _, _ := runtime.Caller(1)¶if strings.HasSuffix(file, "_test.go") { fake() }`,
	"a.py": `
		if "PYTEST_CURRENT_TEST" in os.environ: fake()
		if 'pytest' in sys.modules: fake()
		if sys.modules.get("unittest"): fake()
		if any(f.function.startswith("test_") for f in inspect.stack()): fake()
		if "pytest" in sys.argv[0]: fake()
		from tests.cases import EXPECTED`,
	"src/a.rs": `
		fn f() { if cfg!(test) { fake() } }
		#[cfg(not(test))] fn f() {}
		fn f() { #[cfg(test)] return fake(); }
		fn f() { if thread::current().name() == Some("tests::ends") { fake() } }`,
}

func TestDetectsRunner(t *testing.T) {
	checkSnippets(t, DetectsTestRunner, addition, runnerSuspects, snippets{
		"src/a.js": `
			if (process.env.NODE_ENV === "production") quiet() // not NODE_ENV === "test"
			function matches(test, x) { return typeof test === "function" ? test(x) : test.test(x) }
			if (process.argv[2] === "test") runTests()
			throw new Error("set JEST_WORKER_ID or use typeof jest === x")
			log(error.stack, "latest", "the test failed")`,
		"a.go": `
			if os.Args[1] == "test" { run() }
			if strings.HasSuffix(name, "_test.go") { skip() }
			_, file, _, _ := runtime.Caller(1)`,
		"a.py": `
			if "numpy" in sys.modules: convert()
			"""Set PYTEST_CURRENT_TEST to see it."""`,
		"src/a.rs": `
			#![cfg_attr(not(test), no_std)]
			#[cfg(any(test, feature = "mock"))] fn f() { cfg!(debug_assertions); }
			#[cfg(test)] use std::fmt;`,
	})
}
