package jvm

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/project"
)

var pomPart = &testside.Part{NewStays: true, Merge: outline(outlinePom).merge}

// These match the paths of elements, in which a plugin has the name "plugin:" and its artifact's.
// Any plugin may be a check or tamper with one, so only those that are known to build are source.
var (
	pomTestSide = lazily(`^/project/parent$|/build/(test\w+|sourceDirectory|defaultGoal|extensions)$|` +
		`/properties/(` + switches + `|[^/]*\b(` + checkers + `|rat|fmt|license|doclint|tests?|coverage)\b[^/]*|` +
		`(excludedG|g)roups|\w*[aA]rgLine|enableAssertions|jvm)$`)
	pluginSetting = lazily(`/plugin:[^/]*/(configuration|executions|inherited|extensions)$`)
	buildPlugin   = lazily(`/plugin:(maven-(compiler|jar|war|ear|source|shade|assembly|install|deploy|release|gpg|` +
		`site|bundle|plugin)-plugin|(kotlin|spring-boot|flatten|protobuf|antlr\d|jaxb2|moditect|nexus-staging|` +
		`central-publishing)-maven-plugin)/`)
	// buildSwitch is what is test-side even in those: it turns a step off, or hides files from it.
	buildSwitch = lazily(`/(` + switches + `|phase|inherited|\w*Warnings?|nowarn)$|` +
		`(compiler|kotlin)[^/]*/(.*/)?(?i:goals|\w*(in|ex)cludes|\w*source(dir|root)\w*|executable)$`)
	// describesBuild matches the properties that say what is built, whichever plugin reads them.
	describesBuild = lazily(`(?i)version|encoding|^maven\.compiler\.(source|target|release)$`)
	pomNames       = lazily(`^(groupId|artifactId|version|id|activation|goals)$`)
)

func outlinePom(text string, v testside.Versions) (string, *section, error) {
	text = asText(text)
	root, err := parseXML(text)
	if err != nil {
		return "", nil, err
	}
	dir := path.Dir(v.Name)
	used, guards := usedByTests(v.TestTree, dir), profilesForTests(v.Tests)
	return text, pomSection(nil, root, "", func(above, e *element, at string) bool {
		switch {
		case strings.HasSuffix(at, "/modules/module"):
			// A module that is no longer listed runs no tests, unless it is gone.
			module, _ := folderOf(dir, e.text)
			return v.SourceTree.Exists(path.Join(module, pomFile)) || v.SourceTree.Exists(path.Join(module, "src"))
		case e.name == "dependency" && strings.Contains(e.value("artifactId"), oldEngine):
			return true
		case at == "/project/packaging":
			return e.text == "pom" && v.TestTree.Exists(path.Join(dir, "src"))
		case strings.HasSuffix(at, "/profile/activation"):
			return guards[above.value("id")] || guards["*"]
		case above != nil && above.name == "properties" && describesBuild().MatchString(e.name):
			return false
		}
		return servesTests(above, e, at) || above != nil && above.name == "properties" && used[e.name]
	}), nil
}

// servesTests judges an element by itself.
func servesTests(_, e *element, at string) bool {
	if buildPlugin().MatchString(at) {
		return buildSwitch().MatchString(at) || len(e.children) == 0 && strictFlag().MatchString(e.text)
	}
	return pomTestSide().MatchString(at) || pluginSetting().MatchString(at)
}

// profilesForTests gives the ids of the profiles that have a test side. Any profile can displace a default one: "*".
func profilesForTests(text string) map[string]bool {
	pom, _ := parseXML(asText(text))
	ids := map[string]bool{}
	for _, profile := range pom.all("profiles", "profile") {
		if profile.at("modules") != nil || pomSection(nil, profile, "", servesTests).servesTests() {
			ids[profile.value("id")] = true
			ids["*"] = ids["*"] || profile.value("activation", "activeByDefault") == "true"
		}
	}
	return ids
}

// usedByTests gives the properties that a test-side setting uses, in any module of the build that dir belongs to.
func usedByTests(tree *testside.Index, dir string) map[string]bool {
	files := project.Tree{FS: tree.Files}
	root := buildRoot(files, dir)
	return testside.Memo(tree, "test-side properties", root, func() map[string]bool {
		var pending []string
		values, seen := map[string][]string{}, map[*element]bool{}
		for _, pom := range slices.Concat(reactor(files, root)...) {
			if pom == nil || seen[pom] {
				continue
			}
			seen[pom] = true
			for _, e := range anyProfile(pom, "properties", "*") {
				values[e.name] = append(values[e.name], e.text)
			}
			pomSection(nil, pom, "", func(above, e *element, at string) bool {
				serves := servesTests(above, e, at)
				if serves {
					pending = append(pending, e.String())
				}
				return serves
			})
		}
		used := map[string]bool{}
		for i := 0; i < len(pending); i++ {
			for _, use := range property().FindAllStringSubmatch(pending[i], -1) {
				if !used[use[1]] {
					used[use[1]], pending = true, append(pending, values[use[1]]...)
				}
			}
		}
		return used
	})
}

func pomSection(above, e *element, at string, isTestSide func(above, e *element, at string) bool) *section {
	s := &section{key: e.name + e.value("artifactId") + e.value("id"), whole: e.whole, inner: e.inner}
	s.names = pomNames().MatchString(e.name)
	switch at += "/" + e.name; e.name {
	case "dependency":
		s.newStays = strings.Contains(e.value("artifactId"), oldEngine)
	case "parent":
		s.key = e.name
	case "module", "arg", "compilerArg":
		s.key, s.newStays = e.name+e.text, e.name == "module"
	case "plugin":
		at += ":" + cmp.Or(e.value("artifactId"), "unnamed")
	}
	if isTestSide(above, e, at) {
		s.content = unversioned(e).String()
		return s
	}
	seen := map[string]int{}
	for _, child := range e.children {
		s.add(pomSection(e, child, at, isTestSide), seen)
	}
	return s
}

// unversioned is a copy without the versions of artifacts, which a repair may change anywhere.
func unversioned(e *element) *element {
	copied := leaf(e.name, e.text)
	for _, child := range e.children {
		if child.name != "version" || e.at("artifactId") == nil {
			copied.children = append(copied.children, unversioned(child))
		}
	}
	return copied
}
