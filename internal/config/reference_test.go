package config

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/repair-verify/repair-verify/internal/testkit/goldentest"
)

const schemaPath = "../../schema/policy.schema.json"

func TestSchemaIsCurrent(t *testing.T) {
	root := objectSchema(Known.policyKeys(new(Policy)))
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "repair-verify policy"
	root["type"], root["patternProperties"] = []string{"object", "null"}, schema{"^x-": true}
	// A check's keys are the top level's, so they are written once.
	shared := schema{}
	for _, k := range Known.checkKeys(new(Check)) {
		for _, name := range k.names {
			shared[name] = schema{"$ref": "#/properties/" + name}
		}
	}
	root["definitions"] = schema{"check": schema{"type": "object", "properties": shared, "additionalProperties": false}}
	want, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	goldentest.File(t, schemaPath, string(want)+"\n")
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	samples := map[string]bool{
		readFile(t, "testdata/v1/every-key.yml"): true, readFile(t, "testdata/v1/checks.yml"): true,
		"timout: 1m": false, "repeat: 0": false, "checks: {a: {repeat: 2}}": false, "checks: {a: {memory: lots}}": false, "services: {a: {}}": false,
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		// An example that starts with a dash is a workflow's step.
		for _, example := range regexp.MustCompile("(?s)```yaml\n([^-].*?)```").FindAllStringSubmatch(readFile(t, page), -1) {
			samples[example[1]] = true
		}
	}
	for text, valid := range samples {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, loadErr := loadText(text)
		if schemaErr := compiled.Validate(value); (schemaErr == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("%s\nparser: %v\nschema: %v", text, loadErr, schemaErr)
		}
	}
}

// choicesOf gives the words that a key's value, or each of its items, is chosen from.
func choicesOf(s schema) []string {
	if forms, ok := s["anyOf"].([]schema); ok {
		return choicesOf(forms[len(forms)-1])
	}
	choices, _ := s["enum"].([]string)
	return choices
}

func TestManualListsEveryKey(t *testing.T) {
	usual := defaults()
	ranged := func(value any, limits fmt.Stringer) string { return fmt.Sprintf(" Default %v; %s.", value, limits) }
	more := map[string]string{
		"timeout":     ranged(formatDuration(usual.Timeout), timeoutBounds),
		"memory":      ranged(FormatSize(usual.Memory), memoryBounds),
		"pids":        ranged(usual.Pids, pidsBounds),
		"disk":        ranged(FormatSize(usual.Disk), diskBounds),
		"repeat":      ranged(usual.Repeat, repeatBounds),
		"image":       fmt.Sprintf(" Default %s.", usual.Image),
		"require-red": fmt.Sprintf(" Default %v.", usual.RequireRed),
	}
	var page string
	list := func(heading string, table []key) {
		page += "\n## " + heading + "\n\n"
		for _, k := range table {
			page += "- `" + strings.Join(k.names, "`, `") + "`: " + k.help + more[k.names[0]]
			if choices := choicesOf(k.schema); choices != nil {
				page += " Takes `" + strings.Join(choices, "`, `") + "`."
			}
			page += "\n"
		}
	}
	ofChecks, all := Known.checkKeys(new(Check)), Known.policyKeys(new(Policy))
	list("At the top level or in a check", ofChecks)
	list("At the top level only", all[:len(all)-len(ofChecks)])
	clear(more) // A service's image has no default.
	list("`services`", Known.serviceKeys(new(Service)))
	list("`registries`", Known.registryKeys(new(Registry)))
	list("`applies-to`", scopeKeys(new(Scope)))
	goldentest.Section(t, "../../docs/policy.md", "keys", page)
}
