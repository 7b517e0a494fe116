package testside

import (
	"errors"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/repair-verify/repair-verify/internal/support/table"
)

// Codec reads and writes a format of settings.
type Codec struct {
	decode func([]byte, any) error
	encode func(any) ([]byte, error)
}

// The formats.
var (
	TOML = Codec{toml.Unmarshal, toml.Marshal}
	YAML = Codec{yaml.Unmarshal, yaml.Marshal}
)

func (c Codec) read(text string) (table.Table, error) {
	return table.Decode(c.decode, []byte(strings.TrimPrefix(text, "\ufeff")))
}

// Part completes a part with take, which moves the test side into source and says whether that changed it.
func (c Codec) Part(part Part, take func(v Versions, source, tests table.Table) bool) *Part {
	part.Layout = c.layout
	part.Merge = func(v Versions) (string, error) {
		source, sourceErr := c.read(v.Source)
		tests, testsErr := c.read(v.Tests)
		if err := errors.Join(sourceErr, testsErr); err != nil || !take(v, source, tests) {
			return v.Source, err
		}
		if len(source) == 0 {
			return "", nil
		}
		merged, err := c.encode(source)
		return string(merged), err
	}
	return &part
}

func (c Codec) layout(text string) string {
	if decoded, err := c.read(text); err == nil && len(decoded) > 0 {
		if encoded, err := c.encode(decoded); err == nil {
			return string(encoded)
		}
	}
	return text
}

func lookup(from table.Table, dotted string) any {
	keys := strings.Split(dotted, ".")
	return from.At(keys[:len(keys)-1]...)[keys[len(keys)-1]]
}

// store sets a dotted key. A nil value removes it, with the tables that it leaves empty.
func store(into table.Table, dotted string, value any) {
	key, rest, nested := strings.Cut(dotted, ".")
	if nested {
		inner, ok := into[key].(map[string]any)
		if !ok {
			inner = table.Table{}
		}
		if store(inner, rest, value); len(inner) > 0 {
			value = inner
		}
	}
	if into[key] = value; value == nil {
		delete(into, key)
	}
}

// TakeKeys copies dotted keys from tests, and reports whether that changed source.
func TakeKeys(source, tests table.Table, keys ...string) (changed bool) {
	for _, key := range keys {
		if wanted := lookup(tests, key); !reflect.DeepEqual(lookup(source, key), wanted) {
			store(source, key, wanted)
			changed = true
		}
	}
	return changed
}
