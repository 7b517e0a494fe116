package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/repair-verify/repair-verify/internal/report"
	"github.com/repair-verify/repair-verify/internal/subject/gate"
	"github.com/repair-verify/repair-verify/internal/testkit/goldentest"
)

func flagList(cmd *cobra.Command, known *pflag.FlagSet) string {
	var rows, shared []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if other := known.Lookup(flag.Name); other != nil && other.Usage == flag.Usage {
			shared = append(shared, flag.Name)
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			meaning += " (default: " + flag.DefValue + ")"
		}
		rows = append(rows, fmt.Sprintf("- `%s`: %s\n", strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)), meaning))
	})
	var text string
	if len(shared) > 3 {
		var missing []string
		known.VisitAll(func(flag *pflag.Flag) {
			if !slices.Contains(shared, flag.Name) {
				missing = append(missing, flag.Name)
			}
		})
		text = "Takes the flags of `run`, less `--" + strings.Join(missing, "`, `--") + "`.\n\n"
	} else if len(shared) > 0 {
		text = "Takes `--" + strings.Join(shared, "` and `--") + "`, as `run` does.\n\n"
	}
	if len(rows) > 0 {
		text += strings.Join(rows, "") + "\n"
	}
	return text
}

func TestManualListsEveryCommandAndFlag(t *testing.T) {
	var page strings.Builder
	known := pflag.NewFlagSet("", pflag.ContinueOnError)
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if cmd.HasSubCommands() {
			for _, sub := range cmd.Commands() {
				describe(sub)
			}
			return
		}
		if cmd.Example == "" {
			t.Errorf("`%s --help` has no example", cmd.CommandPath())
		}
		fmt.Fprintf(&page, "## %s\n\n%s.\n\n%s", strings.TrimPrefix(cmd.CommandPath(), "repair-verify "), cmd.Short, flagList(cmd, known))
		if cmd.Name() == "run" {
			known = cmd.Flags()
		}
	}
	describe(newRootCommand())
	goldentest.Section(t, "../../docs/commands.md", "commands", page.String())
}

func TestManualListsEveryRuleOfTheGate(t *testing.T) {
	var list string
	for _, rule := range gate.Rules() {
		list += fmt.Sprintf("- `%s`: %s\n", rule.Name, rule.Why)
	}
	goldentest.Section(t, "../../docs/reasons.md", "rules", list)
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestManualGivesEveryExitStatus(t *testing.T) {
	page := readPage(t, "../../docs/verdicts.md")
	for _, verdict := range report.Verdicts() {
		if row := fmt.Sprintf("| `%s` | %d |", verdict, verdict.ExitCode()); !strings.Contains(page, row) {
			t.Errorf("docs/verdicts.md lacks the row %s", row)
		}
	}
}

// anchorsOf gives the anchors that GitHub makes of a page's headings.
func anchorsOf(page string) []string {
	var anchors []string
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-"))
	}
	return anchors
}

func TestManualHasNoBrokenLink(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	links := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	for _, page := range append(pages, "../../README.md", "../../CONTRIBUTING.md") {
		for _, link := range links.FindAllStringSubmatch(readPage(t, page), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))), link[2]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(readPage(t, target)), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}
