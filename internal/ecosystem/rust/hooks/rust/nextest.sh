# Sourced by our cargo for "cargo nextest run". Runs it to its end, with a line and the output of each test.
register nextest cargo "$@"

canaries=$(cat "$rv/plan/canary-pattern" 2>/dev/null)
rerun= expression= unfiltered=
[ ! -f "$rv/plan/plan.json" ] || rerun=yes
# The canaries must run whatever the command selects. Expressions are alternatives, and so are names.
case " $*" in *' -E'* | *' --filterset'* | *' --filter-expr'*) expression=${canaries:+"-Etest(/$canaries/)"} ;; esac
case " $* " in
*' --ignore-default-filter '*) ;;
*) ! grep -qs '"byName":true' "$rv/plan/plan.json" || unfiltered=--ignore-default-filter ;;
esac

previous= manifest= filtered= part=global
for arg; do
	shift
	option=$previous previous=${arg%%=*}
	[ "$previous" = "$arg" ] || previous=
	case $option in
	--*status-level | --*-output | --max-fail | --message-format*) continue ;;
	--partition) [ -z "$rerun" ] || continue ;;
	--run-ignored) [ -z "$canaries" ] || [ "$arg" = default ] || arg=all ;;
	--manifest-path) manifest=$arg ;;
	-[EZCpPFj] | --filterset | --filter-expr | --config | --color | --package | --exclude | --features | --*jobs) ;;
	--*profile | --target | --*-dir | --*-file | --*-remap | --*-metadata | --retries | --flaky-result) ;;
	--bin | --example | --test | --bench | --test-threads | --skip | --no-tests | --show-progress) ;;
	*)
		case $part:${arg%%=*} in
		*:--*status-level | *:--*-output | *:--max-fail | *:--message-format*) continue ;;
		*:--*fail-fast | *:--ff | *:--nff) continue ;;
		*:--no-capture | *:--nocapture) export NEXTEST_TEST_THREADS=1 && continue ;;
		*:--partition | *:--exact) [ -z "$rerun" ] || continue ;;
		*:--run-ignored) case $canaries:$arg in ?*:*only) arg=--run-ignored=all ;; esac ;;
		*:--ignored) [ -z "$canaries" ] || arg=--include-ignored ;;
		*:--manifest-path) manifest=${arg#*=} ;;
		*:--) part=harness ;;
		global:run | global:r)
			part=nextest
			set -- "$@" run --no-fail-fast --status-level=all --final-status-level=none --success-output=immediate \
				${expression:+"$expression"} $unfiltered
			arg=--failure-output=immediate
			;;
		*:-* | global:*) ;;
		*) filtered=yes ;;
		esac
		;;
	esac
	set -- "$@" "$arg"
done
if [ -n "$filtered" ] && [ -n "$canaries" ]; then
	[ $part = harness ] || set -- "$@" --
	set -- "$@" $(echo "$canaries" | tr '|' ' ')
fi

"$real" metadata --no-deps --format-version 1 ${manifest:+--manifest-path "$manifest"} \
	>"$slot/results" 2>/dev/null </dev/null
{
	"$real" "$@" 2>&1
	echo $? >"$slot/exit"
} | tee -a "$slot/results" | while IFS= read -r line || [ -n "$line" ]; do
	# The log goes without the output of the tests that pass.
	case $line in
	*PASS*' ['*'s] '*) passing=yes ;;
	*' ['*'s] '*) passing= ;;
	*) [ -z "${passing-}" ] || continue ;;
	esac
	printf '%s\n' "$line"
done
read -r status <"$slot/exit" || status=1
finish "$status" 100 'test run failed'
