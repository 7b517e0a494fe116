package jvm

import (
	"cmp"
	"strings"

	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/workflow"
)

// Tools implements ecosystem.Ecosystem.
func (Ecosystem) Tools() workflow.Tools {
	return workflow.Tools{
		Sources: ".java .kt",
		Commands: map[workflow.Purpose]string{
			workflow.Test: `mvnw?( \S+)* (package|verify|install)|gradlew?( \S+)* (check|build|\w+Test)`,
			workflow.Lint: `(mvnw?|gradlew?)( \S+)* (checkstyle|spotless|pmd|spotbugs|ktlint|detekt)\S*`,
		},
		TaskRunners: "mvn mvnw gradle gradlew",
		Task:        tasks,
	}
}

var (
	mavenSkipsTests  = lazily(` -D(skipTests|maven\.test\.skip)(=true)?( |$)`)
	gradleSkipsTests = lazily(` (-x|--exclude-task) test( |$)`)
	gradleTakesValue = lazily(`^(-[xp]|--exclude-task|--project-dir)$`)
	// untested says what is left of a task that would have run the tests.
	untested = map[string]string{"test": "compile", "package": "compile", "verify": "compile", "install": "compile",
		"build": "compile", "test-compile": "compile", "check": "lint"}
)

// tasks drops modules, profiles and excluded tasks, which may have "test" in their names.
func tasks(args []string) []string {
	skipsTests, hasValue := mavenSkipsTests, takesValue
	isGradle := workflow.Among("gradle gradlew", args[0])
	if isGradle {
		skipsTests, hasValue = gradleSkipsTests, gradleTakesValue
	} else if !workflow.Among("mvn mvnw", args[0]) {
		return args
	}
	skips, kept := skipsTests().MatchString(strings.Join(args, " ")), []string{args[0]}
	for i, arg := range args[1:] {
		if hasValue().MatchString(args[i]) {
			continue
		} else if isGradle && !strings.HasPrefix(arg, "-") {
			arg = arg[strings.LastIndex(arg, ":")+1:]
		}
		if skips || arg == "test-compile" {
			arg = cmp.Or(untested[arg], arg)
		}
		kept = append(kept, arg)
	}
	return kept
}

// Wording implements ecosystem.Ecosystem.
func (Ecosystem) Wording() judge.Wording {
	return judge.Wording{NotFound: `Cannot run program "([\w./+-]+)"`, CodeFile: `\.(java|kt)$`,
		CompileError: `COMPILATION ERROR|Compilation (failed|failure|error)`,
		TypeError:    `incompatible types: |[Tt]ype mismatch`}
}
