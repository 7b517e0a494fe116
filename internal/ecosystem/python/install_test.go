package python

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/repair-verify/repair-verify/internal/config"
	"github.com/repair-verify/repair-verify/internal/project"
	"github.com/repair-verify/repair-verify/internal/testkit/plantest"
)

var planner = plantest.Planner{Ecosystem{}.Packaging()}

func pythonPlanOf(t testing.TB, files, trusted plantest.Repo, host map[string]string) (pythonPlan, *project.Recipe) {
	t.Helper()
	site := plantest.Site(host)
	site.Facts = map[string]string{"PYTEST": "8.0.0", "INDEX": "https://index.test/simple", "FILES": "files.test"}
	recipe := plantest.Recipe(t, planner.Plan(t, files, trusted, config.Check{}), site)
	var plan pythonPlan
	if err := json.Unmarshal(recipe.Inputs[pythonHome+"/plan.json"], &plan); err != nil {
		t.Fatal(err)
	}
	return plan, recipe
}

func TestPythonRequirementsOfEachManifest(t *testing.T) {
	for want, files := range map[string]plantest.Repo{
		"a|b|c|e": {"pyproject.toml": `[project]
name = "My_App"
dependencies = ["a"]
optional-dependencies = {test = ["b", "my-app[fast]"], fast = ["c"], docs = ["d"]}
[dependency-groups]
dev = [{include-group = "lint"}]
lint = ["e", {include-group = "dev"}]`},
		"a>=1|b ; os_name=='nt'|c": {"setup.cfg": "[options]\ninstall_requires =\n  a>=1 # why\n  b ; os_name=='nt'\n[options.extras_require]\ntesting = c\ndocs = d\n"},
		"a|b|c|d ; python_version<'3'": {"setup.py": `BASE = ["a"]
setup(name="x", install_requires=BASE + ["b"], tests_require=read("file.txt"),
  extras_require={"dev": ["c", *BASE], ":python_version<'3'": ["d"], "docs": ["e"]})`},
		"a|b<2|c|d": {"requirements.txt": "b<2", "more.txt": "c", "setup.py": `setup(extras_require={"all_fast": ["d"]})`,
			"tox.ini": "[testenv]\nextras = all_fast\ndeps =\n a\n b>2\n -r{toxinidir}/more.txt\n old: e\n ../f\n[testenv:docs]\ndeps = g"},
		"a==2|b|c": {"pyproject.toml": `[project]
optional-dependencies = {fast = ["c"]}
[tool.hatch.envs]
default = {dependencies = ["a==1"]}
hatch-test = {extra-dependencies = ["a==2", "b"], features = ["fast"]}
docs = {dependencies = ["d"]}`},
		"a|b|c|d|e": {"setup.py": `setup(extras_require={"fast": ["d"]})`, "more.txt": "c", "noxfile.py": `MORE = ["b"]
def tests(session):
    session.install("-e", ".[fast]", "a", *MORE, "-r", "more.txt", "--only-binary", "x", silent=False)
    session.install("-U", "--upgrade-strategy", "eager", "e", f"y=={version}", pick("z"))
def docs(session):
    session.install("f")`},
		"a|b|c": {"requirements.txt": "-r more/a.txt\n-c pins.txt\n-e .", "more/a.txt": "a\n-r ../requirements.txt", "pins.txt": "z==1",
			"tests/requirements.txt": "b", "requirements/dev.txt": "c", "requirements-docs.txt": "d"},
		"a>=0.2.1,<0.3|b[x]>=1.2,<1.3 ; python_full_version < \"3.9\"|d|g[] @ git+https://git.test/g@v1": {"pyproject.toml": `[tool.poetry.dependencies]
python = "^3.8"
a = "^0.2.1"
b = {version = "~1.2", extras = ["x"], python = "<3.9"}
c = {version = "*", optional = true}
g = {git = "git@git.test:g", tag = "v1"}
[tool.poetry.group.any.dependencies]
d = "*"`},
	} {
		if plan, _ := pythonPlanOf(t, files, files, nil); strings.Join(plan.Requirements, "|") != want {
			t.Errorf("got %q, want %q", plan.Requirements, want)
		}
	}
}

func TestPythonIndexesComeFromTheHostAndTheTrustedCommit(t *testing.T) {
	trusted := plantest.Repo{"requirements.txt": "--extra-index-url https://extra.test/simple\ng @ git+ssh://git@git.test/g"}
	repair := plantest.Repo{"requirements.txt": "-i https://evil.test\n-f https://evil.test/links\nx @ https://evil.test/x.zip"}
	for usual, host := range map[string]map[string]string{
		"https://index.test/simple": nil,
		"http://127.0.0.1:81/pip":   {"PIP_INDEX_URL": "http://127.0.0.1:81/pip/"},
		"https://uv.test":           {"UV_DEFAULT_INDEX": "https://uv.test"},
		"https://conf.test/simple":  {"HOME": "/h", "/h/.config/pip/pip.conf": "[global]\nindex-url = https://me:password@conf.test/simple\n"},
	} {
		plan, recipe := pythonPlanOf(t, repair, trusted, host)
		if want := [][]string{{usual, "https://extra.test/simple"}}; !reflect.DeepEqual(plan.Indexes, want) || len(plan.Pages) > 0 {
			t.Errorf("indexes %q and pages %q, want %q", plan.Indexes, plan.Pages, want)
		}
		hosts := strings.Join(recipe.Hosts, " ")
		if strings.Contains(hosts, "evil") || !strings.Contains(hosts, "https://files.test https://git.test") {
			t.Errorf("hosts: %s", hosts)
		}
		if seen := string(project.EncodeJSON([]any{plan, recipe.Reach, recipe.Env})); strings.Contains(seen, "password") {
			t.Errorf("the host's password reaches the box: %s", seen)
		}
	}
}
