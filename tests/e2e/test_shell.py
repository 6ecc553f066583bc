import json
import signal
import subprocess
from contextlib import contextmanager

import pytest
from conftest import COMPONENTS
from harness import eventually
from terminal import ECSCTL, Terminal

UP, CTRL_C, CTRL_D, CTRL_U = "\x1b[A", "\x03", "\x04", "\x15"


@contextmanager
def open_shell(daemon):
    with Terminal(daemon.env, "--json") as shell:
        shell.expect("default> ")
        yield shell
        shell.type(CTRL_D)
        shell.assert_ends_cleanly()


@pytest.fixture
def shell(daemon):
    daemon.client().register(components=COMPONENTS)
    with open_shell(daemon) as shell:
        yield shell


def completed(shell, daemon, keys):
    """The line that these keys make, as the history file has it."""
    shell.enter(keys)
    line = (daemon.folder / "ecsd/ecsctl_history").read_text().splitlines()[-1]
    return line.encode().decode("unicode_escape")


def test_json_needs_no_quotes_and_may_span_lines(shell):
    shell.enter('spawn components=["Label", "Health"] data={"text": "a ] \\" b",')
    assert shell.enter('  "hp": 7}  # a comment') == '{"entity":1}'
    shell.enter("update")
    data = json.loads(shell.enter("get_data entity=1"))["data"]
    assert data == {"Label.text": 'a ] " b', "Health.hp": 7}
    assert shell.enter("count match='Health, !Frozen where hp == 7'") == "1"
    assert shell.enter('count match="Health where hp > 7"') == "0"


def test_an_error_or_ctrl_c_leaves_the_shell_running(shell):
    assert "did you mean 'spawn'" in shell.enter("spwan")
    assert shell.enter("spawn components=[") == ""
    shell.type("oops")
    shell.expect("oops")
    shell.type(CTRL_C)
    shell.expect("default> ")
    assert shell.enter("ping") == '"pong"'


def test_ctrl_c_cancels_a_long_call(shell, daemon):
    watcher = daemon.client()
    shell.type("update steps=1000000000\r")
    eventually(lambda: watcher.describe_world()["tick"] > 0)
    shell.process.send_signal(signal.SIGINT)
    shell.expect(r"\[connection\]\s+default> ")
    assert shell.enter("ping") == '"pong"'


def test_tab_completes(shell, daemon):
    daemon.client().create_world(world="arena", components=[{"name": "Gladiator"}])
    for keys, line in [
        ("add_comp\tcompo\tHea\t", "add_component component=Health"),
        ("count mat\t'Pos\t, !Fro\t'", "count match='Position, !Frozen'"),
        ("count match='Health where h\t > 0'", "count match='Health where hp > 0'"),
        ("query fields=po\t,Vel\t", "query fields=position,Velocity.velocity"),
        ("set_data da\tte\tx", "set_data data.text=x"),
        ("count world=ar\tmatch=Gl\t", "count world=arena match=Gladiator"),
        ("help drop_w\t", "help drop_world "),
        ("open pr\ttrue", "open print=true"),
        ("use ar\t", "use arena "),
        ("count match=Gl\t", "count match=Gladiator"),
    ]:
        assert completed(shell, daemon, keys) == line


def test_tab_lists_the_choices_that_are_left(shell):
    shell.type("spawn count=1 co\t")
    listed = shell.expect("spawn count=1 co(?s:.*)default> ")
    assert "columns." in listed and "components=" in listed and "count= " not in listed
    shell.enter(CTRL_U + "ping")


def test_use_picks_the_world_but_not_for_drop_world(shell, daemon):
    other = daemon.client("other")
    other.create_world()
    assert "did you mean 'other'" in shell.enter("use othre")
    shell.enter("use other")
    shell.enter("update steps=3")
    shell.enter("update world=default")
    assert "'world'" in shell.enter("drop_world")
    assert other.describe_world()["tick"] == 3


def test_history_outlives_the_shell_and_keeps_no_token(daemon):
    with open_shell(daemon) as shell:
        shell.enter("update steps=2")
        shell.enter(f"hello token={daemon.token}")
    history = daemon.folder / "ecsd/ecsctl_history"
    assert daemon.token not in history.read_text() and history.stat().st_mode & 0o777 == 0o600
    with open_shell(daemon) as shell:
        assert json.loads(shell.enter(UP))["tick"] == 4


def test_names_cannot_drive_the_terminal(shell, daemon):
    daemon.client().create_world(world="a\u202eb")
    daemon.client().create_world(world="ab")
    shell.type("use a\t")
    assert "\u202e" not in shell.expect("b ")
    shell.enter("")


def test_the_shell_finds_a_daemon_that_comes_back(start_daemon, tmp_path):
    options = "--memory", "--unix", tmp_path / "socket"
    daemon = start_daemon(*options)
    daemon.env["ECSD_URL"] = f"unix://{tmp_path}/socket"
    with open_shell(daemon) as shell:
        daemon.stop()
        assert "ecsctl: " in shell.enter("ping")
        start_daemon(*options)
        assert shell.enter("ping") == '"pong"'


def test_a_script_stops_at_its_first_failure(daemon):
    def run(script):
        command = [ECSCTL, "--json"]
        done = subprocess.run(command, input=script.encode(), env=daemon.env, capture_output=True)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    assert run("\ufeffping\r\n\r\n# note\r\ncount \\\r\n match={}") == (0, '"pong"\n0\n', "")
    status, output, errors = run("ping\nnonsense\nupdate\n")
    assert (status, output) == (1, '"pong"\n') and "stopped at line 2" in errors
    assert run("count match='") == (1, "", "ecsctl: the input ends inside a quote or a bracket\n")
    assert daemon.client().describe_world()["tick"] == 0
