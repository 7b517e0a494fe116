package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/workflow"
)

// purpose is what a command is for: a kind of check, or one of those below.
type purpose string

const (
	other     purpose = ""
	installs  purpose = "install"
	prepares  purpose = "prepare"
	publishes purpose = "publish"
	tests             = purpose(config.KindTest)
	lints             = purpose(config.KindLint)
	types             = purpose(config.KindTypes)
	builds            = purpose(config.KindBuild)
)

// purposes is in order of precedence, for a step that does several things.
var purposes = []struct {
	purpose  purpose
	commands *regexp.Regexp // matches the start of a command line
	words    string         // in the name of a script, a task or a step
}{
	{installs, starts(`(npm|pnpm|yarn|bun) (ci|install|i|add|fetch|set|config)|yarn$|corepack|(enable|prepare)$|(pip[\d.]*|pipx|uv pip|uv tool|uv python|poetry|pipenv|pdm|gem|bundle|composer|conda|go|cargo|playwright|cypress) (install|sync|get)|uv (sync|venv)|venv|go mod download|cargo fetch|rustup|apt|apt-get|apk|dnf|yum|brew|curl|wget`), "install deps bootstrap"},
	{publishes, starts(`(npm|pnpm|yarn|cargo|poetry|uv) publish|docker|docker-compose|gh|git push|twine|goreleaser|codecov|coveralls|kubectl|aws|gcloud`), "deploy publish release upload"},
	{tests, starts(`(go|cargo|bun|deno|dotnet|swift|mix|playwright|rails) test|cargo (nextest|llvm-cov|tarpaulin)|npm (t|it|cit)|node( \S+)* --test|jest|vitest|mocha|ava|tap|c8|nyc|pytest|py\.test|unittest|tox|nox|coverage run|gotestsum|ginkgo|rspec|phpunit|ctest|bats|cypress run|(mvnw?|gradlew?)( \S+)* (verify|check)`), "test tests spec specs unit integration e2e coverage"},
	{types, starts(`tsc( \S+)* --noEmit|vue-tsc|svelte-check|mypy|pyright|basedpyright|ty check|flow|(cargo|deno) check`), "typecheck types type typing tsc mypy"},
	{lints, starts(`eslint|prettier|biome|oxlint|stylelint|standard|xo|ruff|flake8|pylint|black|isort|golangci-lint|staticcheck|gofmt|gofumpt|go vet|cargo (clippy|fmt)|deno (lint|fmt)|shellcheck|rubocop|markdownlint`), "lint linter eslint format formatting fmt prettier vet clippy style"},
	{builds, starts(`(go|cargo|vite|next|dotnet|uv|poetry) build|tsc|webpack|rollup|tsup|make$|cmake|(mvnw?|gradlew?)( \S+)* (package|assemble)`), "build compile"},
	{prepares, starts(`alembic upgrade|prisma (generate|migrate|db)|go generate`), "migrate migration migrations generate codegen seed"},
}

func starts(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + alternatives + `)( |$)`)
}

var (
	taskRunner = regexp.MustCompile(`^(npm|pnpm|yarn|bun|make|just|task|turbo|nx|lerna|rake|mvnw?|gradlew?|composer|mage|manage\.py)$`)
	notLetters = regexp.MustCompile(`[^a-z0-9]+`)
)

// classify says what a step is for, from its commands.
func classify(step workflow.Step) purpose {
	var found []purpose
	for _, command := range step.Commands() {
		found = append(found, classifyCommand(command))
	}
	for _, known := range purposes {
		if slices.Contains(found, known.purpose) {
			return known.purpose
		}
	}
	return other
}

func classifyCommand(command workflow.Command) purpose {
	args := append([]string{command.Program()}, command.Args[1:]...)
	if strings.HasPrefix(args[0], "python") && len(args) > 1 {
		if args[1] == "-m" && len(args) > 2 {
			args = args[2:]
		} else if path.Base(args[1]) == "manage.py" {
			args = append([]string{"manage.py"}, args[2:]...)
		}
	}
	plain := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") })
	lines := []string{strings.Join(args, " "), strings.Join(plain, " ")}
	var names []string
	if taskRunner.MatchString(args[0]) {
		names = plain[1:]
		lines = append(lines, strings.Join(args[1:], " ")) // as in `yarn jest`
	} else if scripts := command.Scripts(); len(scripts) > 0 {
		names = []string{path.Base(scripts[0])}
	}
	for _, known := range purposes {
		if slices.ContainsFunc(lines, known.commands.MatchString) {
			return known.purpose
		}
	}
	return classifyName(strings.Join(names, " "))
}

// classifyName reads names such as "test:unit" and "Run the linter".
func classifyName(name string) purpose {
	words := notLetters.Split(strings.ToLower(name), -1)
	// The first telling word wins, so that "lint:tests" lints and "test:build" tests.
	for i, word := range words {
		for _, known := range purposes {
			if !slices.Contains(strings.Fields(known.words), word) {
				continue
			}
			// "make build test" does both, and tests owe the most evidence.
			if known.purpose != installs && known.purpose != publishes && i+1 < len(words) && slices.Contains(strings.Fields(strings.ToLower(name))[1:], "test") {
				return tests
			}
			return known.purpose
		}
	}
	return other
}
