// Package testside tells a repository's source from its test side: tests,
// helpers, fixtures, snapshots, the configuration of runners, package managers
// and linters, and the parts of manifests and source files that serve tests. It
// gives one commit's source another's test side, and finds a test's definition.
// It knows no language. It may import config, files, git, gitwork, results, syntax, table, workflow and workspace.
//
// # What is test-side
//
//   - Tests, helpers, fixtures and snapshots: *_test.go, *.test.ts, test_*.py, test/,
//     __mocks__/, testdata/, fixtures/, *.snap, a committed node_modules/, what a run
//     loaded as tests, and the policy's test-files.
//   - Settings of runners and package managers: jest.config.js, vite.config.ts,
//     conftest.py, *.pth, pytest.ini, .npmrc, .cargo/config.toml.
//   - Lint and type settings: eslint.config.js, tsconfig.json, .golangci.yml,
//     ruff.toml, and their ignore files.
//   - What defines the command: a Makefile or task file that mentions a check, or
//     scripts/test.sh.
//   - A file that a test, lint or check script, or the policy's command, runs or
//     preloads (--require, --import, setupFiles, globalSetup). Not a package's main,
//     bin or exports, a build step, or a file that source imports or that lies under
//     src/, lib/ and the like.
//   - Helpers, by content: a Go package that imports testing, or a JavaScript or
//     Python module that imports a runner or assertion library, holds only answers or
//     only compares values, when only tests and other helpers import it. Not one that
//     is itself under test.
//   - Data, by content: a JSON, YAML, CSV or text file that a test names, or a folder
//     that it lists. It stays source if source or a manifest names it or its folder,
//     or if it is what the test checks.
//   - .gitignore and .ignore, when a changed pattern matches a committed file, since
//     linters honour them.
//   - Parts of manifests: scripts and tool settings in package.json; test and lint
//     sections of pyproject.toml, setup.cfg and Cargo.toml; tox.ini and hatch's
//     environments, less their dependencies; workspace members that are no longer
//     listed. A manifest that cannot be parsed is wholly test-side.
//   - Parts of build files: in pom.xml, the settings of Surefire, Failsafe, coverage
//     and linters, the properties that they use, and the list of modules. In a Gradle
//     script, the statements about test and lint tasks.
//   - Parts of source files: in Rust, #[cfg(test)] items, #[test] functions and fenced
//     doctests. In files that a run loaded, Python doctests and import.meta.vitest blocks.
//
// Dependency lists and lockfiles are source. So are doctests that are indented and not
// fenced, or included from a Markdown file. One misspelt path in a build script may be
// corrected as source.
//
// A file that either commit shows to be test-side by its content counts as such. The
// search for who names it reads up to 10,000 files or 32 MiB of tests, and as much of
// source, the nearest first. It cannot follow a path that is wholly computed.
package testside
