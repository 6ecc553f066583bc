"""The manual is true: its examples run, and its reference is current.

Each page and example program gets a fresh daemon, in ECSD_URL and HTTP, and an empty directory.
run_page.py says which blocks of a page are run.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import RELEASE, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
RUNNABLE = [p for p in PAGES if re.search(r"^```(console|python|pycon)$", p.read_text(), re.M)]
PROGRAMS = sorted(ROOT.glob("docs/examples/*.py"))
RUN_PAGE = Path(__file__).with_name("run_page.py")


@pytest.fixture
def python(start_daemon, tmp_path):
    daemon = start_daemon("--http", "127.0.0.1:0")
    env = daemon.env | {
        "HTTP": daemon.http_url,
        "TOKEN": daemon.token,
        "NO_PROXY": "127.0.0.1",
        "PATH": f"{ROOT}/build:{Path(sys.executable).parent}:{daemon.env['PATH']}",
        "PYTHONPATH": str(ROOT / "client/python/src"),
    }
    folder = tmp_path / "reader"
    folder.mkdir()
    (folder / "build").symlink_to(ROOT / "build")
    (folder / "docs").symlink_to(ROOT / "docs")
    return lambda *words: subprocess.run([sys.executable, *words], env=env, cwd=folder, timeout=120)


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda path: path.name)
def test_a_pages_examples_print_what_it_shows(python, page):
    assert python(RUN_PAGE, page).returncode == 0


def test_every_example_program_runs(python):
    for program in PROGRAMS:
        assert python(program).returncode == 0, program


@pytest.mark.parametrize(
    "block",
    [
        "```console\n$ ecsctl ping\npang\n```\n",
        "```console\n$ false\n```\n",
        "```python\nprint(1)\n```\n\n```output\n2\n```\n",
        "```python\nraise ValueError\n```\n",
        "```pycon\n>>> 1 + 1\n3\n```\n",
    ],
)
def test_a_wrong_example_is_noticed(python, tmp_path, block):
    (tmp_path / "page.md").write_text(block)
    assert python(RUN_PAGE, tmp_path / "page.md").returncode != 0


def test_the_reference_of_methods_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "scripts/write_methods.py"], text=True)
    assert (ROOT / "docs/methods.md").read_text() == made, "run `make docs`"


def test_the_manual_lists_every_option():
    usage = subprocess.check_output([RELEASE, "--help"], text=True)
    manual = (ROOT / "docs/daemon.md").read_text()
    for option in re.findall(r"--[a-z-]+", usage):
        assert f"`{option}" in manual, f"{option} is not in docs/daemon.md"
