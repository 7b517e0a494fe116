package replay

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

type workflowFile struct {
	Name     scalar
	On       node
	Env      node
	Defaults struct{ Run runDefaults }
	Jobs     node
}

type runDefaults struct {
	Shell scalar
	Dir   scalar `yaml:"working-directory"`
}

type jobSpec struct {
	Name, If, Uses       scalar
	Needs, Env, With     node
	RunsOn               node `yaml:"runs-on"`
	Environment, Outputs node
	Container, Services  node
	Strategy             node
	Defaults             struct{ Run runDefaults }
	MayFail              scalar `yaml:"continue-on-error"`
	Steps                []step

	captions []string // the matrix's keys that only the job's name reads
}

type step struct {
	ID, Name, If, Run, Shell scalar
	Uses, Env, With          node
	Dir                      scalar `yaml:"working-directory"`
	MayFail                  scalar `yaml:"continue-on-error"`
	Background               scalar
	Parallel                 []step

	// These count only in known.yml, which explains them.
	Command, Cut, Takes, Gives scalar
	Toolchain, Checkout        node
}

// inSequence puts steps that GitHub runs side by side one after another.
func inSequence(steps []step) (all []step) {
	for _, s := range steps {
		if s.Parallel == nil {
			all = append(all, s)
		}
		all = append(all, inSequence(s.Parallel)...)
	}
	return all
}

func decode(data []byte, into any) error {
	if _, err := workflow.ParseYAML(data); err != nil { // bounds its size, with aliases expanded
		return err
	}
	return oneLine(yaml.Unmarshal(data, into))
}

func oneLine(err error) error {
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		what, _, _ := strings.Cut(wrong.Errors[0], " into ")
		return errors.New(strings.Replace(what, "cannot unmarshal", "unexpected", 1))
	}
	return err
}

// scalar is a value as GitHub turns it into text, which makes 3.1 of 3.10.
type scalar string

func (s *scalar) UnmarshalYAML(raw *yaml.Node) error {
	if raw.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: a single value is expected", raw.Line)
	}
	*s = scalar(node{Raw: raw}.Text())
	return nil
}

type node = workflow.Node
