package signals_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
)

func TestEveryLanguageDescribesItsSignals(t *testing.T) {
	for _, e := range ecosystem.All {
		t.Run(e.Name(), func(t *testing.T) {
			l := e.Signals()
			for pattern := range l.Manifests {
				if _, err := regexp.Compile(pattern); err != nil {
					t.Error(err)
				}
			}
			lexed, ok := e.(ecosystem.Language)
			if !ok {
				return
			}
			if l.Syntax != lexed.Syntax() || l.OwnProgram == nil || l.CoverageComment == nil || l.MissingName == nil ||
				len(l.Manifests) == 0 || l.Terms[signals.Callers] == "" || l.Terms[signals.CommandLine] == "" {
				t.Fatalf("a part is missing: %+v", l)
			}
			isOwn := l.Syntax.Reads
			for _, topic := range strings.Fields(`runner/suspect runner/honest builtins/suspect builtins/honest
				special/suspect special/honest coverage/suspect coverage/honest silence/suspect`) {
				if !slices.ContainsFunc(slices.Collect(maps.Keys(examples(t, topic))), isOwn) {
					t.Errorf("its testdata/signals.txtar has no example of %s", topic)
				}
			}
		})
	}
}

func TestSourceOfALanguageWithoutSignalsIsListed(t *testing.T) {
	for i, l := range ecosystem.Signals() {
		if l.Syntax == nil {
			continue
		}
		name := "src/a" + l.Syntax.Extensions[0]
		in := input(nil, files{name: "f()"})
		if unread := notRead(t, in); len(unread) > 0 {
			t.Errorf("with its signals: %v", unread)
		}
		in.Languages = slices.Delete(in.Languages, i, i+1)
		if why := notRead(t, in)[name]; why != "this kind of file is not analysed" {
			t.Errorf("%s, without its signals: %q", name, why)
		}
	}
}
