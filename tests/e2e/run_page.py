"""Runs the examples in one page of the manual, in order, and stops at the first that is wrong.

```console   Each `$ ` line is a shell command, and lines indented by four spaces continue it. What
             follows is what it prints, on either stream. It may fail only if it shows an error.
```python    Runs in the page's one namespace. If an ```output block comes next, it prints that.
```pycon     A doctest in the same namespace.

In any output, `...` stands for text that varies. Blocks of other kinds are not run.
"""

import contextlib
import doctest
import io
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\s*^```output\n(.*?)^```$)?", re.S | re.M)
STEP = re.compile(r"^\$ (.*\n(?: {4}.*\n)*)((?:(?!\$ ).*\n)*)", re.M)


def expect(source, shown, printed):
    if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
        sys.exit(f"{source}\nThe page shows:\n{shown}\nBut it printed:\n{printed}")


def run_console(session):
    assert session.startswith("$ "), session
    for command, shown in STEP.findall(session):
        done = subprocess.run(
            ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        expect(command, shown, done.stdout)
        assert done.returncode == 0 or re.search(r"^ecs(ctl|d): ", shown, re.M), command


def run_python(code, shown, namespace, page, line):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile("\n" * line + code, page, "exec"), namespace)
    if shown is not None:
        expect(code, shown, printed.getvalue())


def run_pycon(session, namespace, page, line):
    test = doctest.DocTestParser().get_doctest(session, {}, page, page, line)
    test.globs = namespace
    if doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed:
        sys.exit(1)


def run_page(page):
    text = Path(page).read_text()
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        kind, body, shown = block.groups()
        line = text.count("\n", 0, block.start(2))
        if kind == "console":
            run_console(body)
        elif kind == "python":
            run_python(body, shown, namespace, page, line)
        elif kind == "pycon":
            run_pycon(body, namespace, page, line)


if __name__ == "__main__":
    run_page(sys.argv[1])
