package workflow

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// wrapper is a command that only starts another one.
type wrapper struct {
	words    string // such as "poetry run"
	valued   string // its flags that take a value
	chdir    string // those of them whose value is the folder to run in
	operands int    // arguments of its own that come first
}

var wrappers = []wrapper{
	{words: "sudo", valued: "-u -g --user --group"},
	{words: "env", valued: "-u -C --chdir", chdir: "-C --chdir"},
	{words: "exec"}, {words: "call"}, {words: "time"}, {words: "nohup"}, {words: "cross-env"}, {words: "corepack"},
	{words: "command"}, {words: "dbus-run-session"}, {words: "stdbuf"},
	{words: "nice", valued: "-n"},
	{words: "xargs", valued: "-n -P -I -L"},
	{words: "timeout", valued: "-k -s --signal --kill-after", operands: 1},
	{words: "xvfb-run", valued: "-s -n -e -f --server-args"},
	{words: "npx", valued: "-p --package"},
	{words: "bunx"}, {words: "npm exec", valued: "-w --workspace --package"},
	{words: "pnpm exec"}, {words: "pnpm dlx"}, {words: "yarn exec"}, {words: "yarn dlx"},
	{words: "uv run", valued: "-p --python --with --extra --group --project --package --env-file --directory", chdir: "--directory"},
	{words: "uvx", valued: "-p --python --with --from"},
	{words: "poetry run"}, {words: "pipenv run"}, {words: "pdm run"}, {words: "hatch run"}, {words: "pipx run"},
	{words: "conda run", valued: "-n --name"},
	{words: "bundle exec"},
}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	shells     = []string{"sh", "bash", "zsh", "dash", "ksh", "ash"}
)

// Program is the name of the command's program, less its folder and any ".exe".
func (c Command) Program() string { return strings.TrimSuffix(path.Base(c.Args[0]), ".exe") }

// unwrap strips the wrappers off a command. One that stands alone is kept.
func unwrap(c Command) Command {
	for len(c.Args) > 1 && (c.Args[0] != "command" || c.Args[1] != "-v") {
		i := slices.IndexFunc(wrappers, func(w wrapper) bool { return w.words == c.Program() || w.words == c.Program()+" "+c.Args[1] })
		// A relative path is the repository's own script, whatever its name.
		if i < 0 || strings.Contains(c.Args[0], "/") && (!path.IsAbs(c.Args[0]) || strings.HasPrefix(c.Args[0], Workspace)) {
			break
		}
		w := wrappers[i]
		rest, dir := c.Args[len(strings.Fields(w.words)):], c.Dir
		for len(rest) > 1 && (strings.HasPrefix(rest[0], "-") || assignment.MatchString(rest[0])) {
			if slices.Contains(strings.Fields(w.chdir), rest[0]) {
				dir = Join(dir, rest[1])
			}
			if slices.Contains(strings.Fields(w.valued), rest[0]) {
				rest = rest[1:]
			}
			rest = rest[1:]
		}
		if len(rest) <= w.operands {
			break
		}
		c.Args, c.Dir = rest[w.operands:], dir
	}
	return c
}

// inlineScript finds the text of `eval TEXT` or `sh -c TEXT`.
func inlineScript(args []string) (string, bool) {
	if args[0] == "eval" {
		return strings.Join(args[1:], " "), true
	}
	if !slices.Contains(shells, path.Base(args[0])) {
		return "", false
	}
	for i := 1; i+1 < len(args) && (strings.HasPrefix(args[i], "-") || strings.HasSuffix(args[i-1], "o")); i++ {
		if args[i] != "" && args[i][0] == '-' && !strings.HasPrefix(args[i], "--") && strings.Contains(args[i], "c") {
			return args[i+1], true
		}
	}
	return "", false
}
