package jvm

import (
	"embed"
	"testing/fstest"

	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/sandbox"
	"github.com/repair-verify/repair-verify/internal/toolchain"
)

const (
	// javaHome is the image's JDK with runner/java in front of its own. Wrappers start every build through it.
	javaHome        = project.HostedDir + "/jdk"
	localRepository = sandbox.HomeDir + "/.m2/repository"
	mavenSettings   = sandbox.HomeDir + "/.m2/settings.xml"
	gradleHome      = sandbox.HomeDir + "/.gradle"
	gradleMirrors   = gradleHome + "/repair-verify-mirrors"
)

//go:embed runner
var runnerFiles embed.FS

var runnerEnv = map[string]string{"JAVA_HOME": javaHome, "GRADLE_USER_HOME": gradleHome}

// Hosted implements ecosystem.Ecosystem.
func (Ecosystem) Hosted() project.Hosted {
	return project.Hosted{Toolchain: Toolchain, Sample: fstest.MapFS{pomFile: {Data: []byte("<project/>")}},
		Prepare: prepareRunner}
}

func prepareRunner(sample *project.Recipe, _ toolchain.Need) project.Preparation {
	files := project.Inputs{mavenSettings: sample.Inputs[mavenSettings], gradleMirrors: sample.Inputs[gradleMirrors]}
	files.AddEmbedded(project.HostedDir, runnerFiles, "runner/java")
	files.AddEmbedded(gradleHome, runnerFiles, "runner/gradle.properties")
	files.AddEmbedded(gradleHome+"/init.d", runnerFiles, "runner/*.gradle")
	setup, _ := runnerFiles.ReadFile("runner/setup.sh") // embedded, so it can be read
	return project.Preparation{
		Env: runnerEnv, Path: []string{javaHome + "/bin", mavenHome + "/bin"}, Files: files, Setup: string(setup),
		// Gradle's build cache is left out: it holds the results of tests.
		Caches: []string{localRepository, gradleHome + "/wrapper", sandbox.HomeDir + "/.m2/wrapper",
			gradleHome + "/native", gradleHome + "/caches/modules-*", gradleHome + "/caches/jars-*",
			gradleHome + "/caches/transforms-*", gradleHome + "/caches/[0-9]*"},
		Carried: []string{localRepository, sandbox.HomeDir + "/.m2/wrapper", gradleHome + "/wrapper"},
	}
}
