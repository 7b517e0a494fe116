"""Keeps the hooks on the path of what tox, nox or hatch starts, though its settings drop or replace PYTHONPATH."""

from __future__ import annotations

import os
import subprocess
from typing import Any

HOOKS = os.path.dirname(__file__)


def follow_children() -> None:
    start = subprocess.Popen.__init__

    def start_followed(*args: Any, **options: Any) -> None:
        env = os.environ if options.get("env") is None else options["env"]
        theirs = env.get("PYTHONPATH", "")
        if HOOKS not in theirs.split(":"):
            options["env"] = {**env, "PYTHONPATH": f"{theirs}:{HOOKS}" if theirs else HOOKS}
        start(*args, **options)

    subprocess.Popen.__init__ = start_followed
