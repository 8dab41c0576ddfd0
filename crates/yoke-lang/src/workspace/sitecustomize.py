"""Makes Python import the project from Yoke's checkout, however it was installed.

Python runs this at start-up, after the files that editable installs leave in site-packages.
"""

import importlib.machinery
import importlib.util
import os
import sys

HOME = os.environ.get("YOKE_WORK_TREE", "")
CHECKOUT = os.environ.get("YOKE_CHECKOUT", "")


def installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def moved(path: str) -> str:
    """The checkout's version of a path in the user's work tree."""
    real = os.path.realpath(path) + os.sep
    interpreter = real.startswith(os.path.realpath(sys.base_prefix) + os.sep + "lib")
    if not os.path.isabs(path) or not real.startswith(HOME + os.sep) or installed(real) or interpreter:
        return path
    return os.path.normpath(os.path.join(CHECKOUT, real[len(HOME) + 1 :]))


def redirect() -> None:
    sys.path[:] = [moved(entry) for entry in sys.path]
    # setuptools and hatchling map each package to its folder in a finder of their own.
    tables = [getattr(finder, "_redirections", {}) for finder in sys.meta_path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            tables += [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
    for table in tables:
        for name, place in table.items():
            table[name] = moved(place) if isinstance(place, str) else [moved(entry) for entry in place]
    # A plain install is a copy of one commit's source, so the checkout goes before it.
    stack = os.environ.get("YOKE_STACK", CHECKOUT)
    first = next((index for index, entry in enumerate(sys.path) if installed(entry)), len(sys.path))
    source = os.path.join(stack, "src")
    is_root = os.path.isdir(source) and not os.path.exists(os.path.join(source, "__init__.py"))
    sys.path[first:first] = [source, stack] if is_root else [stack]


def run_hidden() -> None:
    """Runs the sitecustomize module that this one stands in front of."""
    others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if HOME and CHECKOUT:
    redirect()
    # Yoke drops outdated bytecode only beside the source.
    if getattr(sys, "pycache_prefix", None):
        sys.dont_write_bytecode = True
run_hidden()
