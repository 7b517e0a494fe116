package testside

import (
	"strings"

	"github.com/repair-verify/repair-verify/internal/lexer"
)

// pythonDef is a function with its decorators. at is the token of its name.
type pythonDef struct {
	whole tokens
	at    int
}

// pythonBody takes pytest's file::Class::test[id], or JUnit's module.Class.test.
func (x *Index) pythonBody(name, test string) Definition {
	if x.pythonDefs[name] == nil {
		x.pythonDefs[name] = pythonDefs(x.lex(name))
	}
	test, _, _ = strings.Cut(test, "[")
	parts := append([]string{""}, strings.FieldsFunc(test, func(r rune) bool { return r == ':' || r == '.' || r == ' ' })...)
	function := parts[len(parts)-1]
	// The last key finds a method that the test's class inherits.
	for _, key := range []string{parts[max(len(parts)-2, 0)] + "." + function, "." + function, function} {
		if def, ok := x.pythonDefs[name][key]; ok {
			return x.define(name, def.whole, tokens{def.at, def.at + 1})
		}
	}
	return Definition{}
}

// pythonDefs lists functions by ".name", and methods by "Class.name" and "name". As in Python, the last wins.
func pythonDefs(file *lexer.File) map[string]pythonDef {
	type class struct {
		name string
		end  int
	}
	defs, classes, decorators := map[string]pythonDef{}, []class{{"", len(file.Tokens)}}, -1
	for i := 0; i < len(file.Tokens); i = file.Next(i) {
		if file.Column(i) < 0 {
			continue
		}
		for classes[len(classes)-1].end <= i {
			classes = classes[:len(classes)-1]
		}
		if decorators < 0 {
			decorators = i
		}
		switch {
		case file.Has(i, "@"):
			continue
		case file.Has(i, "class") && len(classes) < maxNesting:
			classes = append(classes, class{file.At(i + 1).Text, file.BlockEnd(i)})
		case file.Has(i, "def"), file.Has(i, "async", "def"):
			def := pythonDef{tokens{decorators, file.BlockEnd(i)}, i + 1}
			if file.Has(i, "async") {
				def.at++
			}
			name := file.At(def.at).Text
			defs[classes[len(classes)-1].name+"."+name], defs[name] = def, def
			i = def.whole.to - 1
		}
		decorators = -1
	}
	return defs
}
