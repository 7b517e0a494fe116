package rust_test

import (
	"testing"
	"testing/fstest"

	"github.com/repair-verify/repair-verify/internal/ecosystem"
	"github.com/repair-verify/repair-verify/internal/inspect/signals"
	"github.com/repair-verify/repair-verify/internal/inspect/testside"
)

func TestDroppingAFeatureHidesItsCode(t *testing.T) {
	const features, source = "default = ['a']\nfull = ['a', 'b']\na = []\nb = []", `#[cfg(any(feature = "a", feature="b"))] mod m;`
	tree := func(features, source string) fstest.MapFS {
		return fstest.MapFS{"x/Cargo.toml": {Data: []byte("[features]\n" + features)}, "x/src/lib.rs": {Data: []byte(source)},
			"x/other/Cargo.toml": {}, "x/other/lib.rs": {Data: []byte(`#[cfg(feature = "b")] mod m;`)}}
	}
	for name, c := range map[string]struct {
		head        fstest.MapFS
		testsFailed bool
		want        int
	}{
		"from the default":   {tree("default = []\nfull = ['a', 'b']\na = []\nb = []", source), false, 1},
		"with the default":   {tree("full = ['a', 'b']\na = []\nb = []", source), false, 1},
		"from another":       {tree("default = ['a']\nfull = ['a']\na = []\nb = []", source), false, 1},
		"from all":           {tree("", source), false, 2},
		"with its code":      {tree("default = ['a']\nfull = ['a']\na = []", `#[cfg(feature = "a")] mod m;`), false, 0},
		"only a group":       {tree("default = ['a']\na = []\nb = []", source), false, 0},
		"regrouped":          {tree("default = ['full']\nfull = ['b']\na = ['b']\nb = ['a']", source), false, 0},
		"for a failing test": {tree("", source), true, 0},
	} {
		found, err := signals.Scan(signals.Input{Base: tree(features, source), Head: c.head, Changed: []string{"x/Cargo.toml"},
			Rules: testside.Rules{Languages: ecosystem.TestSides()}, Languages: ecosystem.Signals(), RedOutsideTests: !c.testsFailed})
		if err != nil || len(found) != c.want {
			t.Errorf("%s: got %+v, %v", name, found, err)
		}
	}
}
