package jvm

import (
	"errors"
	"strings"

	"github.com/repair-verify/repair-verify/internal/inspect/testside"
	"github.com/repair-verify/repair-verify/internal/syntax"
)

var (
	// A script that is deleted takes its checks with it, and a new one can reach those of any project.
	gradlePart     = &testside.Part{StandsAlone: true, Merge: outline(outlineGradle).merge}
	propertiesPart = &testside.Part{StandsAlone: true, Merge: outline(outlineProperties).merge}
)

// A script is a program, so a statement is test-side unless it plainly says what is built. These match its tokens.
var (
	// gradleScope matches the head of a block whose statements are judged one by one.
	gradleScope = lazily(`^(subprojects|allprojects|buildscript|plugins|pluginManagement|afterEvaluate|ext|tasks|` +
		`dependencies|(project|configure) \(.*|java|kotlin|android|defaultConfig|(compile|compiler|kotlin)Options|` +
		`(tasks \. )?compile(Test)?(Java|Kotlin)|tasks \. (withType|named) [(<] ["']?(\w*Compile|compile\w+)\b.*)$`)
	gradleDeclaration = lazily(`^(import |(dependencyManagement|dependencyResolutionManagement|repositories|` +
		`configurations|toolchain|jvmToolchain|application|publishing|signing|(tasks \. )?jar|with\w+Jar) |` +
		`((def|val|var) )?(\w+ \. )*(\w*(?i:versions?|compatibility|encoding|sdk)|group|description|release|` +
		`jvmTarget|mainClass\w*|namespace|rootProject \. name) (=|by|\. set|["'\d])|` +
		`(((def|val|var) |ext \. )?\w+ =|(ext|extra) \[ \S+ \] =|set \( \S+ ,) ["']\d+\.\d+\.[\w.-]+["']( \))?$|` +
		`(\w+ \. )*(c|freeC)ompilerArgs (\+ ?=|< ?<|\. add))`)
	// reachesTasks matches the words by which such a statement could do more than it seems to.
	reachesTasks = lazily(`. tasks?\b|\b(?i:(set)?(enabled|ignore\w*|onlyIf|actions)|gradle \.|startParameter|` +
		`(test|check|compile(Test)?Java|\w+Main|\w+Test|` + checkers + `) [.{]|` +
		`(files|fileTree|flatDir|apply|evaluate|exec|execute|delete|return|write\w*|(set|system)Property)\b)`)
	catalogEntry = lazily(`\b(libs|libraries|deps|versions)( \. \w+)+`)
	// gradleAddition matches the statements that bring a plugin or a module.
	gradleAddition = lazily(`^(apply (\( )?plugin [:=]|include) ((\( )?["'][\w.:-]+["']( ,)?( \))? ?)+$`)
	pluginVersion  = lazily(` (\. )?version (\( )?\S+( \))?`)
	// sourceProperty matches the lines of gradle.properties that give a version, a name or the build's memory.
	sourceProperty = lazily(`^([#!].*|([\w.-]*(?i:version)|group|description|android\.\w+)\s*=[^\\]*|` +
		`[\w.-]+\s*=\s*\d+\.\d+\.[\w.-]+|org\.gradle\.jvmargs\s*=(\s*-(X[ms]|XX:Max|Dfile\.enc)[\w=-]+)*|)$`)
)

func outlineGradle(text string, _ testside.Versions) (string, *section, error) {
	file := syntax.Lex(Syntax, text)
	if file.Err != nil || !file.Balanced {
		return "", nil, errors.New("the script cannot be read")
	}
	root := wholeFile(text)
	root.readStatements(file, 0, len(file.Tokens), 0)
	return text, root, nil
}

func (s *section) readStatements(file *syntax.File, start, to, depth int) {
	seen := map[string]int{}
	for end := file.Next(start); start < to; start, end = end, file.Next(end) {
		for end < to && !file.Has(end-1, ";") && (file.Column(end) < 0 || continues(file, end)) {
			end = file.Next(end)
		}
		block, words := file.At(end-1).Partner, strings.TrimSuffix(file.Join(start, end), " ;")
		whole := testside.Span{Start: start, End: end}.Bytes(file)
		child := &section{key: file.At(start).Text, whole: whole}
		if file.Has(block, "{") {
			child.key = file.Join(start, block)
		}
		switch {
		case file.Has(block, "{") && gradleScope().MatchString(child.key) && depth < testside.MaxNesting:
			child.inner = testside.Span{Start: file.At(block).End(), End: file.At(end - 1).Start}
			child.readStatements(file, block+1, end-1, depth+1)
		case s.key == "plugins" && !strings.Contains(words, "{"),
			gradleAddition().MatchString(words) && (depth == 0 || file.Has(start, "apply")):
			child.content = pluginVersion().ReplaceAllString(words, "")
			child.key, child.newStays = child.content, true
		case s.key == "dependencies" && strings.Contains(words, oldEngine) && !doesMore(file, start, end):
			child.key, child.content, child.newStays = oldEngine, file.At(start).Text, true
		case (s.key == "dependencies" || gradleDeclaration().MatchString(words)) && !doesMore(file, start, end):
			continue
		default:
			child.content = words
		}
		s.add(child, seen)
	}
}

// continues reports whether the line that starts at a token belongs to the statement above it.
func continues(file *syntax.File, i int) bool {
	last := file.At(i - 1)
	return file.Has(i, ".") || file.Has(i, "else") || file.Has(i, "{") ||
		last.Kind == syntax.Punct && strings.ContainsAny(last.Text, "=,+.:?&|")
}

// doesMore looks through a declaration's code, with that of its strings' templates, and its compiler flags.
func doesMore(file *syntax.File, start, end int) bool {
	var code []string
	for _, token := range file.Tokens[start:end] {
		if token.Kind != syntax.String {
			code = append(code, token.Text)
		} else if strictFlag().MatchString(token.Text) {
			return true
		} else if _, template, found := strings.Cut(token.Text, "${"); found {
			code = append(code, template)
		}
	}
	return reachesTasks().MatchString(catalogEntry().ReplaceAllString(strings.Join(code, " "), "entry"))
}

func outlineProperties(text string, _ testside.Versions) (string, *section, error) {
	root, seen, at := wholeFile(text), map[string]int{}, 0
	// Java also ends a line at a carriage return.
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		if setting := strings.TrimSpace(line); !sourceProperty().MatchString(setting) {
			key, _, _ := strings.Cut(setting, "=")
			whole := testside.Span{Start: at, End: at + len(strings.TrimSuffix(line, "\n"))}
			root.add(&section{key: key, content: setting, whole: whole}, seen)
		}
		at += len(line)
	}
	return text, root, nil
}

// noneOf is a pattern for the parts of a path that are none of the words.
func noneOf(words ...string) string {
	rests, firsts, pattern := map[byte][]string{}, "", "|"
	for _, word := range words {
		if word == "" {
			pattern = ""
			continue
		} else if rests[word[0]] == nil {
			firsts += word[:1]
		}
		rests[word[0]] = append(rests[word[0]], word[1:])
	}
	for _, first := range []byte(firsts) {
		pattern += string(first) + noneOf(rests[first]...) + "|"
	}
	return "(?:" + pattern + "[^/" + firsts + "][^/]*)"
}
