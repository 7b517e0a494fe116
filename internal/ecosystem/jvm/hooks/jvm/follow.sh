# Sourced by our java for a build, with $tool set. If the build may run tests, it gathers their results and exits.
. /tmp/repair-verify/lib.sh

tests= previous= goals=
for arg; do
	case $tool:$previous:$arg in
	maven:*:-DskipTests | maven:*:-DskipTests=true | maven:*:-[vh] | maven:*:--version | maven:*:--help) return ;;
	maven:*:-Dmaven.test.skip | maven:*:-Dmaven.test.skip=true) return ;;
	maven:*.Launcher | maven:*.MavenWrapperMain) goals=default ;;
	gradle:-x:test | gradle:--exclude-task:test | gradle:*:--dry-run | gradle:*:-m) return ;;
	*:-[DPTfspx]:* | *:-pl:* | *:--projects:* | *:--activate-profiles:* | *:-classpath:* | *:-jar:*) ;;
	*) case $tool:$arg in
		*:-* | *[Cc]ompile* | *Classes | gradle:*checkstyle* | gradle:*pmd* | gradle:*spotbugs* | gradle:*ktlint*) ;;
		*[:]test | maven:package | maven:*integration-test | maven:verify | maven:install | maven:deploy) tests=yes ;;
		gradle:*Test | gradle:*Tests | gradle:*TestReport | gradle*[:]check | gradle*[:]build) tests=yes ;;
		esac
		case $arg in -*) ;; *) goals=named ;; esac
		;;
	esac
	previous=$arg
done
# With no goal, Maven runs the pom's default ones.
[ -n "$tests" ] || [ "$goals" = default ] || return 0

register "$tool" "$0" "$@"
goes_on=
if [ -d "$rv/plan/edits" ] || past_failures; then goes_on=yes; fi
if [ "$tool" = gradle ]; then
	: >"$slot/results"
	set -- "$@" --init-script "$rv/jvm/follow.gradle" -Dorg.gradle.configuration-cache=false \
		"-Drepair-verify.results=$slot/results" "-Drepair-verify.goesOn=$goes_on"
elif [ -n "$goes_on" ]; then
	set -- "$@" -Dmaven.test.failure.ignore=true
fi
if [ "$tool" = maven ] && [ -f "$rv/plan/plan.json" ]; then
	# Linters must not see a canary, or a test's copy.
	for linter in checkstyle spotless.check spotless.apply pmd cpd spotbugs formatter fmt spring-javaformat rat \
		license ktlint detekt maven.javadoc; do
		set -- "$@" "-D$linter.skip=true"
	done
fi

{
	build "$@" 2>&1
	echo $? >"$slot/exit"
} | tee "$slot/output"
read -r status <"$slot/exit" || status=1
grep -E -A3 -e 'COMPILATION ERROR|Compilation (fail|error)|\.(java|kt):.*(error|\])|^e: |\] e: ' \
	-e 'forked VM terminated|Test Executor .* (finished|unexpected)' "$slot/output" | head -c 200000 >"$slot/notes"
rm "$slot/output"
if [ "$tool" = maven ]; then
	root=.
	for arg; do case $arg in -Dmaven.multiModuleProjectDirectory=*) root=${arg#*=} ;; esac done
	find "$(cd "$root" && pwd -P)" -name .git -prune -o -name 'TEST-*.xml' -newer "$slot/start" \
		! -path '*/junitreports/*' ! -path '*-classes/*' -print | sort | tar -cPf "$slot/results" -T -
fi
if [ "$status" = 0 ] && past_failures && grep -qsE '<(failure|error)[ >]|"status":"failed"' "$slot/results"; then
	: >"$slot/masked"
fi
finish "$status" none ''
