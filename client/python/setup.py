"""Builds the daemon, and puts it in the wheel with the libraries that it needs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.dist import Distribution

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/wheel"
OF_THE_C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so")


def build_daemon() -> Path:
    # A private daemon serves no HTTP, so the debugger is not worth a download.
    debugger = [] if (ROOT / "build/debugger/bundled-yes").exists() else ["DEBUGGER=no"]
    command = ["make", f"-j{os.cpu_count()}", "build/ecsd", *debugger]
    if not shutil.which("make") or subprocess.run(command, cwd=ROOT).returncode != 0:
        raise SystemExit(
            "The daemon could not be built. Install the packages that `scripts/setup.sh build` "
            "installs, or use a wheel from `make wheel`, which needs none."
        )
    return ROOT / "build/ecsd"


def copy_license(library: Path, folder: Path) -> None:
    """Debian keeps a package's terms in one place."""
    if shutil.which("dpkg"):
        owner = subprocess.run(["dpkg", "-S", f"*/{library.name}"], capture_output=True, text=True)
        terms = Path("/usr/share/doc", owner.stdout.partition(":")[0], "copyright")
        if terms.is_file():
            shutil.copy(terms, folder / f"{library.name}.copyright")


class BuildWithDaemon(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return  # the package then finds the daemon in the checkout
        daemon = build_daemon()
        folder = Path(self.build_lib, "ecsd/bin/ecsd.libs")
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["strip", "-o", folder.with_name("ecsd"), daemon], check=True)
        needed = subprocess.check_output(["ldd", daemon], text=True)
        for library in map(Path, re.findall(r"=> (/\S+)", needed)):
            if not OF_THE_C_LIBRARY.match(library.name):
                shutil.copy(library, folder)
                copy_license(library, folder)


class ForThisPlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


shutil.rmtree(WORK / "tree", ignore_errors=True)
WORK.mkdir(parents=True, exist_ok=True)
setup(
    distclass=ForThisPlatform,
    cmdclass={"build_py": BuildWithDaemon, "bdist_wheel": ForAnyPython},
    options={"build": {"build_base": str(WORK / "tree")}, "egg_info": {"egg_base": str(WORK)}},
)
