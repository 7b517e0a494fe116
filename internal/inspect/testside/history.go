package testside

import (
	"maps"
	"slices"

	"github.com/repair-verify/repair-verify/internal/syntax"
)

// SourceChange is one file of source, before and after a commit. An absent one is empty.
type SourceChange struct{ Path, Before, After string }

// commit lists, for each file that it changed, the names that it stopped and began to declare.
type commit []declarations

type declarations struct {
	path         string
	lost, gained map[string]bool
}

var (
	declaring = OneOf(`func function def fn class type struct enum trait interface mod package pub static`)
	// These declare more than a local name only outside any block.
	binding = OneOf(`const let var`)
)

// declared lists what a file may offer to a test: functions, types, constants, members and fields.
func declared(file *syntax.File) map[string]bool {
	names := map[string]bool{}
	for i, token := range file.Tokens {
		isMember := file.Column(i) >= 0 && (file.Has(i+1, "=") || file.Has(i+1, ":") || file.At(i+1).Kind == syntax.Word) ||
			file.Has(i+1, "(") && (file.Has(file.Next(i+1), "{") || file.Has(file.At(i-1).Partner-1, "func"))
		if token.Kind == syntax.Word && (isMember || declaring.MatchString(file.At(i-1).Text) || file.Has(i-2, "exports", ".") ||
			binding.MatchString(file.At(i-1).Text) && (file.Column(i-1) == 0 || file.Column(i-2) == 0)) {
			names[token.Text] = true
		}
	}
	return names
}

func readHistory(language *syntax.Language, history [][]SourceChange) (commits []commit) {
	for _, files := range history {
		var c commit
		for _, file := range files {
			if language.Reads(file.Path) {
				before, after := declared(syntax.Lex(language, file.Before)), declared(syntax.Lex(language, file.After))
				d := declarations{file.Path, maps.Clone(before), maps.Clone(after)}
				maps.DeleteFunc(d.lost, func(name string, _ bool) bool { return after[name] })
				maps.DeleteFunc(d.gained, func(name string, _ bool) bool { return before[name] })
				c = append(c, d)
			}
		}
		commits = append(commits, c)
	}
	return commits
}

func (c commit) loses(name string) int {
	return slices.IndexFunc(c, func(d declarations) bool { return d.lost[name] })
}

func (c commit) gains(name string) int {
	return slices.IndexFunc(c, func(d declarations) bool { return d.gained[name] })
}

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, w := range anyWord.FindAllString(text, -1) {
		words[w] = true
	}
	return words
}

// explain finds each renaming in history, and a move for each changed import. It gives the names that are no
// longer where the test looked for them.
func explain(history []commit, names map[string]string, gone, fresh [][]string, test []word) (left []string, ok bool) {
	renamed, from, to, used := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, w := range test {
		used[w.text] = true
	}
	for _, c := range history {
		for old, now := range names {
			renamed[old] = renamed[old] || c.loses(old) >= 0 && c.gains(old) < 0 && c.gains(now) >= 0
		}
		for name := range used {
			if source, target := c.loses(name), c.gains(rename(name, names)); source >= 0 && target >= 0 && source != target {
				maps.Copy(from, wordsOf(c[source].path))
				maps.Copy(to, wordsOf(c[target].path))
				left = append(left, name)
			}
		}
	}
	for old, now := range names {
		if !renamed[old] && (!from[old] || !to[now]) {
			return nil, false
		}
	}
	return slices.Concat(left, slices.Collect(maps.Keys(names)), slices.Collect(maps.Keys(from))), onlyMoves(gone, fresh, from, to)
}

// onlyMoves reports whether import statements differ in nothing but the words of the paths that code moved between.
func onlyMoves(gone, fresh [][]string, from, to map[string]bool) bool {
	old, current := slices.Concat(gone...), slices.Concat(fresh...)
	isMoved := func(name string) bool { return from[name] || to[name] }
	isNew := func(name string, others []string) bool {
		return anyWord.MatchString(name) && !slices.Contains(others, name)
	}
	isUnrelated := func(statement []string) bool { return !slices.ContainsFunc(statement, isMoved) }
	return !slices.ContainsFunc(slices.Concat(gone, fresh), isUnrelated) &&
		!slices.ContainsFunc(old, func(name string) bool { return !isMoved(name) && isNew(name, current) }) &&
		!slices.ContainsFunc(current, func(name string) bool { return !to[name] && isNew(name, old) })
}
