"""Makes a Python that a job may install into, as on a hosted runner.

It is a prefix of links to the image's, and no virtual environment, which some tools would pass over.
"""
import glob
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Iterable


def link(sources: Iterable[str], folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    for source in sources:
        os.symlink(source, os.path.join(folder, os.path.basename(source)))


def copy_python(prefix: str) -> None:
    name = "python%d.%d" % sys.version_info[:2]
    python = os.path.join(prefix, "bin", name)
    os.makedirs(os.path.dirname(python))
    shutil.copy(os.path.realpath(sys.executable), python)
    for alias in ("python", "python3"):
        os.symlink(name, os.path.join(prefix, "bin", alias))
    stdlib = sysconfig.get_path("stdlib")
    own = ("site-packages", "EXTERNALLY-MANAGED")
    link((os.path.join(stdlib, e) for e in os.listdir(stdlib) if e not in own), os.path.join(prefix, "lib", name))
    link(glob.glob(os.path.join(sys.base_prefix, "lib", "*.so*")), os.path.join(prefix, "lib"))
    link(glob.glob(sysconfig.get_path("include")), os.path.join(prefix, "include"))
    subprocess.run([python, "-m", "ensurepip", "--default-pip"], check=True, stdout=subprocess.DEVNULL)


def forget_local_builds() -> None:
    """pip knows a wheel that it built by its source's address alone, and another commit puts other code at a local one."""
    for wheel in list(Path.home().glob(".cache/pip/wheels/**/*.whl")):
        origin = wheel.with_name("origin.json")
        if not (origin.is_file() and re.search(rb'"url": "https?://', origin.read_bytes())):
            wheel.unlink()


def provide(prefix: str, spare: str) -> None:
    """Installing pip takes seconds, so the call before the warm-up leaves a copy for the call after it."""
    if os.path.isdir(spare):
        os.rename(spare, prefix)
        return
    if "deb_system" in sysconfig.get_scheme_names():
        # Debian's Python has pip only in a virtual environment.
        subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
    else:
        copy_python(prefix)
    shutil.copytree(prefix, spare, symlinks=True)


forget_local_builds()
provide(*sys.argv[1:])
