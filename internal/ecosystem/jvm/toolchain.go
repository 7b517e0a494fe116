package jvm

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/repair-verify/repair-verify/internal/toolchain"
	"github.com/repair-verify/repair-verify/internal/toolchain/rootfs"
)

// Toolchain is a JDK, with Maven. A local image has Gradle too, if this machine does.
var Toolchain = &toolchain.Toolchain{
	Name: "java",
	Official: toolchain.Official{
		Repository: "maven", Depth: 1, AnyTag: "17", Preferred: []string{"17", "21", "25"},
		Codenames: map[string]string{"1.8": "8"}, Folders: []string{"/opt/java/openjdk", mavenHome},
		Tag: func(version string) string { return "3-eclipse-temurin-" + strings.Split(version, ".")[0] },
	},
	Local: toolchain.Local{Program: "javac", Home: localHome, HomeArgs: []string{"-version"}, Part: localPart,
		Others: otherKits},
}

// mavenHome is the official image's.
const mavenHome = "/usr/share/maven"

var releaseVersion = lazily(`(?m)^JAVA_VERSION="(?:1\.)?(\d+)(\.\d+\.\d+)?`)

// localHome asks JAVA_HOME where the program on PATH is a version manager's shim.
func localHome(javac string) (string, bool) {
	for _, home := range []string{toolchain.Prefix(javac), os.Getenv("JAVA_HOME")} {
		if versionOf(home) != "" {
			return home, true
		}
	}
	return "", false
}

func versionOf(home string) string {
	release, _ := os.ReadFile(home + "/release") // without it, this is no JDK
	if match := releaseVersion().FindStringSubmatch(string(release)); match != nil {
		return match[1] + cmp.Or(match[2], ".0.0")
	}
	return ""
}

func otherKits() (copies []toolchain.Copy) {
	homes := []string{"/usr/lib/jvm/*", "$RUNNER_TOOL_CACHE/Java_*/*/*", "$HOME/.sdkman/candidates/java/*"}
	for _, pattern := range homes {
		programs, _ := filepath.Glob(os.ExpandEnv(pattern) + "/bin/javac")
		for _, program := range programs {
			resolved, _ := filepath.EvalSymlinks(program)
			copies = append(copies, toolchain.Copy{Name: versionOf(toolchain.Prefix(resolved)), Program: program})
		}
	}
	return copies
}

func localPart(_, home string) toolchain.Part {
	const inImage = "/opt/java/openjdk"
	part := toolchain.Part{
		Inputs: []string{home + "/release"}, Env: []string{"JAVA_HOME=" + inImage}, Path: []string{inImage + "/bin"},
		Version: []string{"echo", versionOf(home)},
	}
	tools := map[string]string{}
	for _, tool := range [][2]string{{"mvn", mavenHome}, {"gradle", "/opt/gradle"}} {
		if _, program := toolchain.OnPath(tool[0]); program != "" {
			tools[tool[1]] = toolchain.Prefix(program)
			part.Inputs, part.Path = append(part.Inputs, program), append(part.Path, tool[1]+"/bin")
		}
	}
	part.Add = func(files *rootfs.FS) {
		files.Tree(inImage, home, "/docs", "/man", "/demo", "src.zip")
		for name, source := range tools {
			// This machine's settings may hold passwords.
			files.Tree(name, source, "/docs", "/src", "/man", "/init.d", "/conf/settings*.xml", "/gradle.properties")
		}
	}
	return part
}
