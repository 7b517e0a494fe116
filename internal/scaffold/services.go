package scaffold

import (
	"maps"
	"regexp"
	"strings"

	"github.com/repair-verify/repair-verify/internal/workflow"
)

// service is one service of the policy, as it is written.
type service struct {
	Image   string            `yaml:"image"`
	Env     map[string]string `yaml:"env,omitempty"`
	Command []string          `yaml:"command,omitempty,flow"`
	Ready   string            `yaml:"ready,omitempty"`
}

// expressionMark stands for an expression while options are split as shell words, which it would break.
const expressionMark = workflow.Unknown

var (
	anyExpression = regexp.MustCompile(`\$\{\{.*?\}\}`)
	matrixValue   = regexp.MustCompile(`\$\{\{\s*matrix\.([\w.-]+)\s*\}\}`)
	portMapping   = regexp.MustCompile(`(\d+):(\d+)(?:/\w+)?$`)
)

func (p *proposer) carryServices(where string, job workflow.Job) map[string]service {
	var all map[string]service
	for _, from := range job.Services {
		image := matrixValue.ReplaceAllStringFunc(from.Image, func(whole string) string {
			if values := job.Matrix[matrixValue.FindStringSubmatch(whole)[1]]; len(values) > 0 {
				return values[0]
			}
			return whole
		})
		if image == "" || workflow.HasExpression(image) {
			p.note("Left out the service %q of %s: its image is not a plain name.", from.Name, where)
			continue
		}
		if image != from.Image {
			p.note("The service %q of %s has %q, the first image of its matrix.", from.Name, where, image)
		}
		if all == nil {
			all = map[string]service{}
		}
		all[from.Name] = p.carryService(where, image, from)
	}
	return all
}

func (p *proposer) carryService(where, image string, from workflow.Service) service {
	to := service{Image: image}
	env := map[string]string{}
	maps.Copy(env, from.Env)
	options := workflow.Words(anyExpression.ReplaceAllLiteralString(from.Options, expressionMark))
	for i, option := range options {
		flag, value, joined := strings.Cut(option, "=")
		if !joined && i+1 < len(options) {
			value = options[i+1]
		}
		value = strings.ReplaceAll(value, expressionMark, "${{ }}")
		switch flag {
		case "--health-cmd":
			to.Ready = value
		case "-e", "--env":
			name, text, _ := strings.Cut(value, "=")
			env[name] = text
		}
	}
	if workflow.HasExpression(to.Ready + from.Command) {
		p.note("Left out the health check and command of the service %q of %s: there is a ${{ }} expression in them.", from.Name, where)
		to.Ready = ""
	} else {
		to.Command = workflow.Words(from.Command)
	}
	to.Env = p.literalEnv(where, env)
	for _, port := range from.Ports {
		if mapping := portMapping.FindStringSubmatch(port); mapping != nil && mapping[1] != mapping[2] {
			p.note("Ports are not mapped: tests reach the service %q on port %s, not %s.", from.Name, mapping[2], mapping[1])
		}
	}
	if len(from.Volumes) > 0 {
		p.note("Left out the volumes of the service %q of %s. Load data with its files and seed keys.", from.Name, where)
	}
	return to
}
