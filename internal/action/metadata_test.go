package action

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/repair-verify/repair-verify/internal/action/toolkit"
	"github.com/repair-verify/repair-verify/internal/testkit/sandboxtest"
)

type yamlStep struct {
	ID, Uses  string
	Env, With with
}

type metadata struct {
	Inputs  map[string]struct{ Description, Default string }
	Outputs map[string]struct{ Description, Value string }
	Runs    struct{ Steps []yamlStep }
}

func readYAML[T any](t *testing.T, path string) (value T) {
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.Unmarshal(data, &value))
	return value
}

func sortedKeys[V any](m map[string]V) string { return fmt.Sprint(slices.Sorted(maps.Keys(m))) }

func TestMetadataMatchesTheCode(t *testing.T) {
	w := newWorld(t)
	main := readYAML[metadata](t, "../../action.yml")
	equal(t, "outputs", sortedKeys(w.run(w.pullRequest()).outputs), sortedKeys(main.Outputs))

	defaults, asked := with{}, with{}
	for name, input := range main.Inputs {
		defaults[toolkit.InputVariable(name)] = strings.TrimPrefix(input.Default, "${{ github.token }}")
	}
	unset, err := readInputs(&toolkit.Runner{Env: func(name string) string { asked[name] = ""; return "" }})
	must(t, err)
	maps.DeleteFunc(asked, func(name, _ string) bool { return !strings.HasPrefix(name, "INPUT_") })
	equal(t, "inputs", sortedKeys(asked), sortedKeys(defaults))
	declared, err := readInputs(&toolkit.Runner{Env: func(name string) string { return defaults[name] }})
	must(t, err)
	equal(t, "defaults", fmt.Sprint(declared), fmt.Sprint(unset))

	cached := readYAML[metadata](t, "../../cached/action.yml")
	equal(t, "both actions look alike", reflect.DeepEqual(cached.Inputs, main.Inputs) &&
		reflect.DeepEqual(cached.Outputs, main.Outputs), true)
	for _, steps := range [][]yamlStep{main.Runs.Steps, cached.Runs.Steps} {
		env := steps[slices.IndexFunc(steps, func(s yamlStep) bool { return s.ID == "run" })].Env
		for name := range main.Inputs {
			if value := env[toolkit.InputVariable(name)]; value != "${{ steps.plan.outputs.dir }}" {
				contains(t, value, "${{ inputs."+name+" ")
			}
		}
	}
	for name, output := range main.Outputs {
		equal(t, name, output.Value, "${{ steps.run.outputs."+name+" }}")
	}
}

// An organisation that requires pinning refuses a composite action that names another by its tag.
func TestNestedActionsArePinned(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"../../action.yml", "../../cached/action.yml"} {
		for _, step := range readYAML[metadata](t, path).Runs.Steps {
			if _, ref, uses := strings.Cut(step.Uses, "@"); uses && !fullHash.MatchString(ref) {
				t.Errorf("%s uses %s", path, step.Uses)
			}
		}
	}
}

func TestDocsMatchTheMetadata(t *testing.T) {
	t.Parallel()
	main := readYAML[metadata](t, "../../action.yml")
	docs, err := os.ReadFile("../../docs/action.md")
	must(t, err)
	_, tables, _ := strings.Cut(string(docs), "## Inputs")
	equal(t, "rows", strings.Count(tables, "\n| `"), len(main.Inputs)+len(main.Outputs))
	for name, input := range main.Inputs {
		contains(t, tables, strings.Replace(fmt.Sprintf("| `%s` | `%s` | %s |", name, input.Default,
			input.Description), "``", "", 1))
	}
	for name, output := range main.Outputs {
		contains(t, tables, fmt.Sprintf("| `%s` | %s |", name, output.Description))
	}
	for name := range finders {
		contains(t, string(docs), "\n| `"+name+"` |")
	}
}

func TestExampleWorkflows(t *testing.T) {
	sandboxtest.SkipIfShort(t)
	t.Parallel()
	main := readYAML[metadata](t, "../../action.yml")
	paths, err := filepath.Glob("../../examples/workflows/*.yml")
	must(t, err)
	if out, err := exec.Command("actionlint", paths...).CombinedOutput(); err != nil {
		t.Errorf("actionlint, which must be on PATH: %v\n%s", err, out)
	}
	for _, path := range paths {
		for _, job := range readYAML[struct {
			Jobs map[string]struct{ Steps []yamlStep }
		}](t, path).Jobs {
			for _, step := range job.Steps {
				for name := range step.With {
					if _, known := main.Inputs[name]; !known && strings.HasPrefix(step.Uses, "repair-verify/") {
						t.Errorf("%s sets the unknown input %q", path, name)
					}
				}
			}
		}
	}
}
