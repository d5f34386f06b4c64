"""What holds for every command. No engine is needed."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import click
import jsonschema
import pexpect
import pytest
import yaml

from rocmctl.cli.help import short_help
from rocmctl.cli.main import COMMANDS
from rocmctl.cli.main import rocmctl as program
from tests.support.cli import PROGRAM
from tests.support.hosts import stand_in_host
from tests.support.needs import REPOSITORY

CANARY = "canary-7f3a91bc"


@pytest.fixture
def offline(rocmctl, tmp_path):
    rocmctl.env["DOCKER_HOST"] = f"unix://{tmp_path}/no-engine.sock"
    return rocmctl


def command_named(name):
    return program.get_command(click.Context(program), name)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_whose_options_exist(name):
    command = command_named(name)
    examples = [part for line in command.epilog.splitlines() for part in line.split("|")]
    own = [shlex.split(part.partition(" >")[0])[2:] for part in examples if f"rocmctl {name}" in part]
    assert own
    for arguments in own:
        command.make_parser(click.Context(command, **command.context_settings)).parse_args(arguments)


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["run", "--help"]])
def test_help_into_a_closed_pipe_ends_as_by_sigpipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "rocmctl", *arguments], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("name", COMMANDS)
def test_the_short_help_fits_one_screen(name):
    command = command_named(name)
    context = click.Context(command, info_name=f"rocmctl {name}", terminal_width=80)
    lines = short_help(command, context).splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80


def test_only_the_long_help_has_every_option(offline):
    short, long = offline("up", "-h").stdout, offline("up", "--help").stdout
    assert ("--listen" in short, "--gid-index" in short, "--gid-index" in long) == (True, False, True)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["up", "--port", "1"], " Here that is --listen."),
        (["run", "--port", "1"], " Here that is --publish."),
        (["up", "m", "--max-model-len", "1"], " The server's own options go after --."),
        (["build", "--privileged"], ""),
        (["build", "--entrypoint", "x"], ""),
        (["build", "--tourch", "2"], " Did you mean --torch?"),
    ],
)
def test_only_a_close_spelling_or_an_equivalent_is_suggested(offline, arguments, advice):
    assert offline(*arguments, status=2).stderr.splitlines()[0].partition("'.")[2] == advice


def on_a_terminal(rocmctl, *arguments, columns=80):
    env = rocmctl.env | {"NO_COLOR": "1"}
    words = [*PROGRAM[1:], *map(str, arguments)]
    terminal = pexpect.spawn(PROGRAM[0], words, env=env, cwd=rocmctl.cwd, dimensions=(24, columns))
    return terminal.read().decode().replace("\r\n", "\n")


@pytest.mark.parametrize(("command", "columns"), [("stacks", 80), ("stacks", 50), ("gpus", 60)])
def test_a_table_fits_the_terminal_and_keeps_every_row(offline, tmp_path, command, columns):
    line = command, "--host-root", stand_in_host(tmp_path / "host", "mi300x", 8).root
    piped = offline(*line).stdout.splitlines()
    assert max(map(len, piped)) > columns
    first_cells = [row.split()[0] for row in piped]
    shown = on_a_terminal(offline, *line, columns=columns).splitlines()
    rows = [row for row in shown if row and not row.endswith(".") and row.split()[0] in first_cells]
    assert [row.split()[0] for row in rows] == first_cells
    assert max(map(len, rows)) <= columns


def test_a_dry_run_has_one_option_a_line_on_a_terminal_only(offline, tmp_path):
    line = "run", "--dry-run", "--host-root", stand_in_host(tmp_path / "host", "mi300x", 8).root, "--", "a b"
    [piped] = offline(*line).stdout.splitlines()
    shown = "docker run" + on_a_terminal(offline, *line).partition("docker run")[2]
    assert "\n  --init \\\n" in shown
    assert shlex.split(shown.replace("\\\n", "").replace(" -it ", " -i ")) == shlex.split(piped)


def test_a_mistyped_option_or_command_is_status_2(offline):
    assert "--mount" in offline("run", "--mont", "x", status=2).stderr
    assert "No such command" in offline("biuld", status=2).stderr


@pytest.mark.parametrize(
    "arguments", [["ps"], ["build", "--rocm", "7.0"], ["run", "--gpus", "none"], ["down"]]
)
def test_an_absent_engine_is_one_message(offline, arguments):
    result = offline(*arguments, status=1)
    assert "No container engine answers" in result.stderr
    assert "Traceback" not in result.stderr


def test_debug_adds_a_traceback_without_secrets(offline):
    result = offline("--debug", "render", "--mirror-pypi", f"ftp://me:{CANARY}@example.com", status=2)
    assert "Traceback" in result.stderr
    assert CANARY not in result.stderr


def test_a_dry_run_needs_no_engine_and_prints_no_secret(offline, tmp_path):
    (tmp_path / "vars").write_text(f"DB_PASSWORD={CANARY}\n")
    host = stand_in_host(tmp_path / "host", "mi300x", 2)
    result = offline(
        *("run", "--dry-run", "--host-root", host.root, "-e", "HF_TOKEN", "-e", f"MY_API_KEY={CANARY}"),
        *("--env-file", tmp_path / "vars", "--proxy", f"http://me:{CANARY}@proxy.example.com"),
        env={"HF_TOKEN": CANARY},
    )
    words = shlex.split(result.stdout)
    assert words[:2] == ["docker", "run"]
    assert {"HF_TOKEN", "MY_API_KEY", "DB_PASSWORD", "https_proxy"} <= set(words)
    assert CANARY not in result.stdout + result.stderr


def test_gpus_has_the_promised_fields(offline, tmp_path):
    host = stand_in_host(tmp_path / "host", ["rx7900xtx", "raphael"], rdma=1)
    document = offline.json("gpus", "--host-root", host.root)
    promised = {"index": 0, "gfx": "gfx1100", "pci": "0000:10:00.0", "render_node": "/dev/dri/renderD128"}
    assert document["gpus"][0].items() >= (promised | {"vram_bytes": 24 * 2**30, "integrated": False}).items()
    assert "7900" in document["gpus"][0]["name"]
    assert document["rdma"][0]["state"] == "ACTIVE"
    table = offline("gpus", "--host-root", host.root).stdout
    assert "integrated" in table
    assert "400 Gb/s" in table
    assert "\x1b" not in table


def test_stacks_says_what_fits(offline, tmp_path):
    host = stand_in_host(tmp_path / "host", "rx6900xt")
    stacks = {each["name"]: each for each in offline.json("stacks", "--host-root", host.root)["stacks"]}
    assert stacks["rocm7.2-vllm"]["fits"] == "no"
    assert [name for name, each in stacks.items() if each["recommended"]] == ["rocm7.2-torch"]


def test_render_prints_the_committed_dockerfile(offline, tmp_path):
    result = offline("render", "--rocm", "7.0", "--host-root", stand_in_host(tmp_path / "host").root)
    assert result.stdout == (REPOSITORY / "images/rocm7.0-vllm/Dockerfile").read_text()
    assert "ROCm 7.0.0" in result.stderr


def test_explain_reads_a_pipe_and_exits_0(offline):
    findings = offline.json("explain", input="RuntimeError: No HIP GPUs are available\n")["findings"]
    assert findings[0]["status"] == "fail"
    assert "absent.log" in offline("explain", "absent.log", status=2).stderr


def test_init_writes_a_file_that_gives_the_same_launch(offline, tmp_path):
    host = stand_in_host(tmp_path / "host", "mi300x", 2)
    (offline.cwd / "my: data").mkdir()
    flags = [
        "--rocm",
        "7.0",
        "--ubuntu",
        "24.04",
        "--mount",
        "my: data:/data:ro",
        "--gpus",
        "1",
        "--pip",
        "a>=1,<2",
    ]
    by_flags = offline("run", "--dry-run", "--host-root", host.root, *flags).stdout
    offline("init", "--host-root", host.root, *flags)
    by_file = offline("run", "--dry-run", "--host-root", host.root)
    assert by_file.stdout == by_flags
    assert "rocmctl.yaml" in by_file.stderr
    written = (offline.cwd / "rocmctl.yaml").read_text()
    assert "MI300X" in written
    jsonschema.validate(yaml.safe_load(written), json.loads(offline("init", "--schema").stdout))
    offline("init", status=2)
    assert (offline.cwd / "rocmctl.yaml").read_text() == written


def test_the_published_schema_is_current_and_rejects_a_misspelt_key(offline):
    schema = json.loads(offline("init", "--schema").stdout)
    assert schema == json.loads((REPOSITORY / "docs/rocmctl.schema.json").read_text()), "run `make reference`"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"mounts": ["/data"]}, schema)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("rocmctl bu", "build"), ("rocmctl run --mo", "--mount"), ("rocmctl build --rocm 7.1", "7.14")],
)
def test_bash_completes(offline, typed, offered):
    script = offline("completion", "bash").stdout + (
        f"\nCOMP_WORDS=({typed}); COMP_CWORD={len(typed.split()) - 1}\n"
        f"_rocmctl_completion {Path(sys.executable).with_name('rocmctl')}; echo ${{COMPREPLY[@]}}"
    )
    result = subprocess.run(
        ["bash", "-c", script], env=offline.env, capture_output=True, text=True, check=True
    )
    assert offered in result.stdout.split()


# Stands in for `main`, and prints the most page faults that 1,000 calls cause at any depth of the stack.
CALLS_AT_EVERY_DEPTH = """
import resource
import rocmctl.__main__, rocmctl.cli.main

def faults():
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt

def most_faults(depth):
    before = faults()
    for _ in range(1000):
        faults()
    return max(faults() - before, most_faults(depth - 1) if depth else 0)

rocmctl.cli.main.main = lambda: print(most_faults(400))
rocmctl.__main__.start()
"""


def test_no_depth_of_the_stack_makes_each_call_map_memory():
    assert int(subprocess.check_output([sys.executable, "-c", CALLS_AT_EVERY_DEPTH])) < 500
