"""Follows unittest's main, tox, nox and hatch, however they are started, and then gives way to any other sitecustomize."""

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Finder:
    """Waits for the import, so that other programs start no slower."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name in ("tox", "nox", "hatch") and os.path.basename(sys.argv[0]) in (name, "-m"):
            from repair_verify_sessions import follow_children

            follow_children()
        spec: Any = PathFinder.find_spec(name, path) if name == "unittest.main" else None
        if spec is None:
            return None
        load = spec.loader.exec_module

        def load_and_follow(module: "Any") -> None:
            load(module)
            start = module.TestProgram.__init__

            def follow(*args: "Any", **options: "Any") -> None:
                from repair_verify_unittest import followed

                followed(start, *args, **options)

            module.TestProgram.__init__ = follow

        spec.loader.exec_module = load_and_follow
        return spec


sys.meta_path.insert(0, Finder())
other: "Any" = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != os.path.dirname(__file__)])
if other:
    from importlib.util import module_from_spec

    other.loader.exec_module(module_from_spec(other))
