package jvm

import (
	"github.com/repair-verify/repair-verify/internal/judge"
	"github.com/repair-verify/repair-verify/internal/workflow"
)

// Tools implements ecosystem.Ecosystem.
func (Ecosystem) Tools() workflow.Tools {
	return workflow.Tools{
		Sources: ".java .kt",
		Commands: map[workflow.Purpose]string{
			workflow.Test: `mvnw?( \S+)* (package|verify|install)|gradlew?( \S+)* (check|build)`,
			workflow.Lint: `(mvnw?|gradlew?)( \S+)* (checkstyle|spotless|pmd|spotbugs|ktlint|detekt)\S*`,
		},
		TaskRunners: "mvn mvnw gradle gradlew",
		SkipsTests: []string{"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true",
			"-x test", "--exclude-task test"},
		Task: withoutValues,
	}
}

// withoutValues drops the values of Maven's options, since a module or a profile may have "test" in its name.
func withoutValues(args []string) (kept []string) {
	for i, arg := range args {
		if i == 0 || !workflow.Among("mvn mvnw", args[0]) || !takesValue().MatchString(args[i-1]) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// Wording implements ecosystem.Ecosystem.
func (Ecosystem) Wording() judge.Wording {
	return judge.Wording{NotFound: `Cannot run program "([\w./+-]+)"`, CodeFile: `\.(java|kt)$`,
		CompileError: `COMPILATION ERROR|Compilation (failed|failure|error)`,
		TypeError:    `incompatible types: |[Tt]ype mismatch`}
}
