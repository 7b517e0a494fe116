# The body of the shims for Python's tools. It puts the pytest plugin back when
# a script has set PYTHONPATH for itself, or keeps plugins from loading unasked.
. /tmp/repair-verify/lib.sh
find_real "${0##*/}"
case :${PYTHONPATH-}: in
*":$rv/python:"*) ;;
*) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$rv/python" ;;
esac
case "${0##*/} $* " in
python*" -I "* | python*" -E "*) ;;
"pytest "* | python*" -m pytest "* | "uv run"*" pytest "* | "poetry run"*" pytest "*) named=yes ;;
"tox "*)
	# tox hands on only the variables that it is told to, and a tox that runs under -E has no sitecustomize of ours.
	export TOX_TESTENV_PASSENV="${TOX_TESTENV_PASSENV-} PYTHONPATH"
	if [ -f tox.ini ] || grep -qs 'legacy_tox_ini\|^\[tox:tox\]' pyproject.toml setup.cfg; then table=testenv; else table=env_run_base; fi
	export TOX_OVERRIDE="${TOX_OVERRIDE:+$TOX_OVERRIDE;}$table.pass_env+=PYTHONPATH"
	;;
esac
[ -z "${named-}" ] || export PYTEST_PLUGINS="${PYTEST_PLUGINS:+$PYTEST_PLUGINS,}repair_verify_pytest"
exec "$real" "$@"
