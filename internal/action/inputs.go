package action

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/repair-verify/repair-verify/internal/action/toolkit"
	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/support/usage"
)

const (
	modeVerify  = "verify"
	modePublish = "publish"
	modeWarm    = "warm"

	defaultFeedbackBytes = 4000
	// maxFeedbackBytes keeps the output within what one environment variable can pass on.
	maxFeedbackBytes = 120_000
)

type inputs struct {
	token, botLogin, mode     string
	repo, base, head, trusted string
	pullRequest               int
	overrides                 config.Overrides
	check, key                string
	cache                     bool
	cacheDir                  string
	cacheSize                 int64
	reports                   []string
	post, comment             bool
	failOn                    []report.Verdict
	feedbackBytes             int
}

// inputReader gathers every mistake, so that one run names them all.
type inputReader struct {
	*toolkit.Runner
	mistakes []error
}

func readInputs(runner *toolkit.Runner) (inputs, error) {
	r := &inputReader{Runner: runner}
	in := inputs{
		token:       cmp.Or(r.Input("token"), r.Env("GITHUB_TOKEN")),
		botLogin:    r.Input("bot-login"),
		mode:        r.choice("mode", modeVerify, modePublish, modeWarm),
		repo:        cmp.Or(r.Input("repo"), r.Env("GITHUB_WORKSPACE"), "."),
		base:        r.Input("base"),
		head:        r.Input("head"),
		trusted:     r.Input("trusted"),
		pullRequest: r.number("pull-request", 1<<31-1),
		overrides: config.Overrides{
			Image: r.Input("image"), Test: r.Input("test"), WorkingDirectory: r.Input("working-directory"),
			PackageManager: r.Input("package-manager"), Env: r.variables("env"), Timeout: r.duration("timeout"),
			Repeat: r.number("repeat", 100),
		},
		check:         r.Input("check"),
		key:           r.key("key"),
		cache:         r.isOn("cache"),
		cacheDir:      r.Input("cache-dir"),
		cacheSize:     r.size("cache-size"),
		reports:       r.lines("reports"),
		post:          r.isOn("post"),
		comment:       r.isOn("comment"),
		failOn:        r.verdicts("fail-on"),
		feedbackBytes: cmp.Or(r.number("feedback-bytes", maxFeedbackBytes), defaultFeedbackBytes),
	}
	// One check's verdict must not take the name of the whole verification's. A job that posts
	// nothing is a part of that whole, and reads what is stored under its name.
	if in.post {
		in.key = cmp.Or(in.key, notInKey.ReplaceAllString(in.check, "_"))
	}
	if in.mode == modePublish && len(in.reports) == 0 {
		r.refuse("reports", "the reports to publish, one path or glob a line")
	}
	return in, errors.Join(r.mistakes...)
}

func (r *inputReader) refuse(name, cure string) {
	r.mistakes = append(r.mistakes, usage.Errorf("input %s is %q; give %s", name, r.Input(name), cure))
}

// choice returns one of choices, the first by default.
func (r *inputReader) choice(name string, choices ...string) string {
	value := cmp.Or(strings.ToLower(r.Input(name)), choices[0])
	if !slices.Contains(choices, value) {
		r.refuse(name, strings.Join(choices, " or "))
	}
	return value
}

func (r *inputReader) isOn(name string) bool { return r.choice(name, "true", "false") == "true" }

func (r *inputReader) number(name string, most int) int {
	value, err := strconv.Atoi(r.Input(name))
	if r.Input(name) != "" && (err != nil || value < 1 || value > most) {
		r.refuse(name, "a whole number from 1 to "+strconv.Itoa(most))
		return 0
	}
	return value
}

func (r *inputReader) duration(name string) time.Duration {
	value, err := time.ParseDuration(r.Input(name))
	if r.Input(name) != "" && (err != nil || value <= 0) {
		r.refuse(name, "a duration such as 90s or 10m")
	}
	return value
}

func (r *inputReader) size(name string) int64 {
	if r.Input(name) == "" {
		return 0
	}
	value, err := config.ParseSize(r.Input(name))
	if err != nil {
		r.refuse(name, "a size such as 500MiB or 5GiB")
	}
	return value
}

// notInKey matches what could end the comment's marker or break a check run's name.
var notInKey = regexp.MustCompile(`[^\p{L}\p{N} _.,:/@+=()-]|--`)

func (r *inputReader) key(name string) string {
	if len(r.Input(name)) > 100 || notInKey.MatchString(r.Input(name)) {
		r.refuse(name, "up to 100 letters, digits, spaces and _.,:/@+=()- without --")
	}
	return r.Input(name)
}

func (r *inputReader) lines(name string) []string {
	var lines []string
	for line := range strings.Lines(r.Input(name)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (r *inputReader) variables(name string) map[string]string {
	var variables map[string]string
	for index, line := range r.lines(name) {
		variable, value, found := strings.Cut(line, "=")
		if !found {
			// The other lines' values are left out, since the message may be kept.
			r.mistakes = append(r.mistakes, usage.Errorf("line %d of input %s is %q; give NAME=value", index+1, name, line))
			continue
		}
		if variables == nil {
			variables = map[string]string{}
		}
		variables[variable] = value
	}
	return variables
}

func (r *inputReader) verdicts(name string) []report.Verdict {
	failing := report.Verdicts()[1:]
	switch r.Input(name) {
	case "":
		return failing
	case "none":
		return nil
	}
	var chosen []report.Verdict
	for word := range strings.FieldsFuncSeq(r.Input(name), func(c rune) bool { return c == ',' || unicode.IsSpace(c) }) {
		chosen = append(chosen, report.Verdict(word))
	}
	if len(chosen) == 0 || slices.ContainsFunc(chosen, func(v report.Verdict) bool { return !slices.Contains(failing, v) }) {
		r.refuse(name, "none, or a list from needs-review, error, failed and rejected")
	}
	return chosen
}
