package testside_test

import (
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
)

var (
	all         = ecosystem.TestSides()
	conventions = testside.Rules{Languages: all}
)

func TestEveryLanguageThatIsReadFindsItsTests(t *testing.T) {
	for _, e := range ecosystem.All {
		l := e.TestSide()
		if lexed, ok := e.(ecosystem.Language); ok && (l.Syntax != lexed.Syntax() || l.Body == nil || l.Tests == nil) {
			t.Errorf("%s lacks its Syntax, Body or Tests", e.Name())
		}
		if (l.Imports == nil) != (l.Plumbing == nil) || l.PathImports && l.Imports == nil {
			t.Errorf("%s says only part of how it imports", e.Name())
		}
		if l.Package != nil && (l.IsHelper == nil || l.IsData == nil) || l.Inline != nil && l.Inline.Spans == nil {
			t.Errorf("%s says only part of where its tests lie", e.Name())
		}
	}
}

func TestConventions(t *testing.T) {
	const tests = `a_test.go pkg/testdata/in.txt internal/testutil/assert.go pkg/mock_store.go test/slug.js tests/lib.rs src/a.test.tsx
		src/a.spec.mjs src/__tests__/a.js src/__mocks__/fs.js src/__snapshots__/a.snap test.js test-parse.js src/setupTests.ts
		packages/a/test/x.js packages/a/index.test-d.ts node_modules/jest/index.js fixtures/a.json e2e/login.ts spec/a_spec.rb
		spec/support/db.js spec/parserSpec.js tests/test_a.py app/tests.py pkg/a_test.py src/snapshots/a.txt src/test/java/ATest.java
		src/integrationTest/java/A.java t/basic.t cli.bats test.sh.golden benches/a.rs`
	const configuration = `jest.config.js jest.e2e.config.ts web/vitest.config.mts vitest.workspace.json vite.config.ts .mocharc.yml .babelrc
		ava.config.js .nycrc bunfig.toml conftest.py tests/conftest.py sitecustomize.py x.pth pytest.ini tox.ini tox.toml .npmrc .yarnrc.yml
		.cargo/config.toml .cargo/config .eslintrc.json eslint.config.mjs .eslintignore .prettierignore biome.jsonc tsconfig.build.json
		.golangci.yml ruff.toml mypy.ini .flake8 clippy.toml Makefile justfile Taskfile.yml scripts/test.sh run-tests.sh noxfile.py`
	const source = `src/testing/clock.ts testing/fake.go spec/spec.go spec/__init__.py packages/spec/src/index.ts src/spec/parse.js latest.js
		contest.py attest.go protest/a.js src/ab-test.js src/commands/test.ts cmd/test/main.go packages/test/src/index.js openapi.spec.json
		internal/snapshots/store.go src/e2e/cipher.ts src/main/java/a/test/Api.java src/main/java/SpeedTest.java src/config.js src/lib.rs
		package.json package-lock.json yarn.lock go.mod go.sum Cargo.lock requirements.txt uv.lock setup.py src/check.js mylib/pytest.py
		tests/requirements.txt`
	for list, want := range map[string][2]bool{tests: {true, true}, configuration: {true, false}, source: {}} {
		for name := range strings.FieldsSeq(list) {
			if got := [2]bool{conventions.Is(name), conventions.IsTest(name)}; got != want {
				t.Errorf("%s: Is and IsTest are %v, want %v", name, got, want)
			}
		}
	}
}

func TestPolicyAndRunsAddTests(t *testing.T) {
	rules := testside.Rules{Languages: all, Extra: []string{"qa", "**/*.check.js"}, Loaded: []string{"src/probe.js", "src/lib.rs", "pkg"}}
	for name, want := range map[string]bool{"qa/a/b.txt": true, "x/a.check.js": true, "src/probe.js": true, "src/lib.rs": false, "pkg/a.go": false} {
		if rules.IsTest(name) != want {
			t.Errorf("IsTest(%q) is not %v", name, want)
		}
	}
}
