package workflow

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// interpreter is a program whose first operand is a script.
type interpreter struct {
	programs  string
	verb      string // a subcommand that may precede the script
	needsVerb bool
	valued    string // flags that take a value
	loads     string // those of them whose value is a script that runs first
	stops     string // flags after which no operand is a script
	implied   string // suffixes that the interpreter adds to a path by itself
	only      string // the suffixes of its scripts, where an operand can be something else
}

const nodeSuffixes = ".js .mjs .cjs .ts .mts .cts .tsx .jsx"

var interpreters = []interpreter{
	{programs: "sh bash zsh dash ksh ash fish", valued: "-o +o -O -eo -euo -exo -euxo -xeuo -uo -xeo", stops: "-n -s -c"},
	{programs: "source ."},
	{programs: "python pypy py", valued: "-W -X", stops: "-c -m"},
	{programs: "coverage", verb: "run", needsVerb: true, valued: "--source --rcfile --omit --include", stops: "-m"},
	{
		programs: "node nodejs tsx ts-node ts-node-esm babel-node vite-node esno jiti zx",
		valued:   "-r --require --import --loader --env-file -C --conditions -P --project --tsconfig", loads: "-r --require --import --loader",
		stops: "--test --check -c -e --eval -p --print --run", implied: ".js .ts /index.js",
	},
	{programs: "bun", verb: "run", stops: "-e --eval", only: nodeSuffixes + " .sh"},
	{programs: "deno", verb: "run", valued: "-c --config --import-map", only: nodeSuffixes},
	{programs: "go", verb: "run", needsVerb: true, valued: "-tags -ldflags", only: ".go"},
	{programs: "ruby perl php lua Rscript julia elixir groovy tclsh expect", valued: "-I -r -d", stops: "-e -E -c -l"},
	{programs: "pwsh powershell", valued: "-ExecutionPolicy -WorkingDirectory"},
	{programs: "cmd", verb: "/c"},
}

var (
	versionSuffix = regexp.MustCompile(`\d[\d.]*$`)
	scriptSuffix  = regexp.MustCompile(`\.(sh|py|ps1|bat|cmd)$`)
)

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// Scripts lists the absolute paths of the files that the command may run as
// programs. A file that is only passed to a test runner or a linter is not one.
func (c Command) Scripts() []string {
	var names []string
	if strings.Contains(c.Args[0], "/") || scriptSuffix.MatchString(c.Args[0]) {
		names = append(names, c.Args[0])
	}
	program, args := versionSuffix.ReplaceAllString(c.Program(), ""), c.Args[1:]
	if among("yarn pnpm", program) && len(args) > 1 && args[0] != "go" {
		// These run a dependency's program with no subcommand.
		program, args = args[0], args[1:]
	}
	if program == Unknown { // most likely $PYTHON or the like
		names = append(names, slices.DeleteFunc(slices.Clone(args[:min(1, len(args))]), func(arg string) bool { return !scriptSuffix.MatchString(arg) })...)
	}
	for _, known := range interpreters {
		if among(known.programs, program) {
			names = append(names, known.scripts(args, c.Stdin)...)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Trim(name, Unknown+"./") == "" })
	for i, name := range names {
		names[i] = Join(c.Dir, name)
	}
	return names
}

func (in interpreter) scripts(args []string, stdin string) (names []string) {
	sawVerb := false
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch {
		case flag == "-m" && among(in.stops, flag):
			module := strings.ReplaceAll(value, ".", "/")
			return append(names, module+".py", module+"/__main__.py")
		case among(in.stops, flag):
			return append(names, stdin)
		case among(in.valued, flag):
			if among(in.loads, flag) && strings.HasPrefix(value, ".") {
				names = append(names, in.files(value)...)
			}
			if !joined {
				i++
			}
		case strings.HasPrefix(flag, "-") || flag == Unknown:
		case !sawVerb && flag == in.verb:
			sawVerb = true
		case in.needsVerb && !sawVerb, in.only != "" && !among(in.only, path.Ext(args[i])):
			return names
		default:
			return append(names, in.files(args[i])...)
		}
	}
	return append(names, stdin)
}

func (in interpreter) files(name string) []string {
	names := []string{name}
	if path.Ext(name) == "" {
		for suffix := range strings.FieldsSeq(in.implied) {
			names = append(names, name+suffix)
		}
	}
	return names
}
