"""`build` as a user sees it, when all is well and when a step, the disk or the user stops it."""

import re
import signal
import subprocess
from pathlib import Path

import pexpect
import pytest

from tests.support.engines_stacks import light_stack
from tests.support.registry import busybox_layer
from tests.support.waiting import eventually, free_port

pytestmark = pytest.mark.slow

RANDOM = "RUN head -c 16 /dev/urandom >/random"
# Fails the first time only: a cache mount outlives the step.
ONCE = "RUN --mount=type=cache,id={{ stack.name }},target=/seen [ -e /seen/it ] || (: >/seen/it; %s)"


def is_running(marker):
    return subprocess.run(["pgrep", "-f", f"^sleep {marker}$"], stdout=subprocess.DEVNULL).returncode == 0


def test_only_a_change_or_no_cache_builds_again(rocmctl, private, tiny):
    build = tiny(RANDOM)
    private.api.import_image_from_data(busybox_layer(), "moving-base", "1", ["ENV PATH=/bin"])
    first = rocmctl.json(*build, "--base=moving-base:1")
    again = rocmctl.json(*build, "--base=moving-base:1", "--tag=team/app", "--tag=localhost:5000/app:2")
    assert (first["unchanged"], again["unchanged"], again["id"]) == (False, True, first["id"])
    assert {"team/app:latest", "localhost:5000/app:2"} <= set(
        private.api.inspect_image(first["id"])["RepoTags"]
    )

    afresh = rocmctl.json(*build, "--base=moving-base:1", "--no-cache")
    private.api.import_image_from_data(busybox_layer(), "moving-base", "1", ["ENV PATH=/bin"])
    moved = rocmctl.json(*build, "--base=moving-base:1")
    other = rocmctl.json(*build)
    assert len({each["id"] for each in (first, afresh, moved, other)}) == 4


def test_a_failure_shows_the_step_its_ending_and_the_log_and_is_not_retried(rocmctl, tiny):
    result = rocmctl(*tiny("RUN true", r"RUN seq 1000; printf '\033[?1049hlast words'; exit 3"), status=1)
    assert re.search(r"failed at \[3/3\] RUN seq 1000.*\n  \| 977\n", result.stderr)
    assert "| last words\nThe step ended with status 3." in result.stderr
    assert "Trying again" not in result.stderr
    assert "\x1b" not in result.stderr
    assert result.stdout == ""
    log = Path(re.search(r"The full log is (.+)", result.stderr)[1]).read_text()
    assert re.findall(r"(?m)^#\d+ (\d+)$", log) == [str(number) for number in range(1, 1001)]


def test_a_dockerfile_that_the_engine_rejects_is_in_the_message_and_the_log(rocmctl, tiny, build_logs):
    assert "unknown instruction: NONSENSE" in rocmctl(*tiny("NONSENSE"), status=1).stderr
    assert "unknown instruction: NONSENSE" in build_logs()


def test_a_passing_failure_is_retried(rocmctl, tiny):
    apt = "echo 'Need ca-certificates'; echo 'E: Failed to fetch a.deb  503  Service Unavailable'; exit 100"
    assert "Trying again in 2 s after: E: Failed to fetch" in rocmctl(*tiny(ONCE % apt)).stderr


def test_free_disk_is_checked_before_the_base_is_pulled(rocmctl, private, registry, tiny):
    build = tiny(base=registry.publish("base"), gigabytes=100)
    assert re.search(
        rf"{private.folder}/data has .* free, and the image needs", rocmctl(*build, status=1).stderr
    )
    assert not registry.requests
    rocmctl(*build, "--no-preflight")


def test_an_unreachable_host_is_named_with_its_option_before_the_base_is_pulled(rocmctl, registry, tmp_path):
    closed = f"127.0.0.1:{free_port()}"
    build = [
        "build",
        *light_stack(tmp_path, base=registry.publish("base")),
        f"--mirror-pytorch=http://{closed}",
    ]
    refusal = rocmctl(*build, "--build-network=host", status=1).stderr
    assert f"Cannot reach {closed}: Connection refused." in refusal
    assert "--mirror-pytorch URL" in refusal
    assert "Add --build-network host" in rocmctl(*build, status=2).stderr
    assert not registry.requests


def test_an_edit_to_copied_code_is_built_without_asking_the_download_hosts(rocmctl, tiny, tmp_path):
    closed, script = f"127.0.0.1:{free_port()}", tmp_path / "train.py"
    steps = '{% include "code.j2" %}', "RUN [ -s /workspace/train.py ]"
    build = [*tiny(*steps), f"--mirror-pypi=http://{closed}"]
    script.write_text("first")
    rocmctl(*build, f"--copy={script}", "--no-preflight")

    script.write_text("second")
    edited = rocmctl(*build, f"--copy={script}")
    assert "Cannot reach" not in edited.stderr
    shown = rocmctl(
        "run", "--gpus=none", "--image", edited.stdout.strip(), "--", "cat", "/workspace/train.py"
    )
    assert shown.stdout == "second"

    assert f"Cannot reach {closed}" in rocmctl(*build, f"--copy={script}", "--apt=git").stderr
    assert f"Cannot reach {closed}" in rocmctl(*build, f"--copy={script}", "--no-cache", status=1).stderr

    script.write_text("")
    failed = rocmctl(*build, f"--copy={script}", status=1).stderr
    assert f"Cannot reach {closed}" in failed
    assert "The build failed at" in failed
    own_network = rocmctl(*build, f"--copy={script}", "--build-network=default", status=2).stderr
    assert "Add --build-network host" in own_network


def test_a_disk_that_fills_is_named_and_a_rerun_succeeds(rocmctl, private, tiny):
    build = tiny("RUN head -c 60000000 /dev/zero >/large")
    private.resize_disk(30_000_000)
    try:
        refusal = rocmctl(*build, status=1).stderr
    finally:
        private.resize_disk(2**31)
    assert "rocmctl prune" in refusal
    assert "Trying again" not in refusal
    rocmctl(*build)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_cancels_the_step_and_a_rerun_succeeds(rocmctl, private, tiny, number):
    marker = 100_000 + free_port()
    build = tiny(RANDOM, ONCE % f"sleep {marker}")
    before = set(private.api.images(quiet=True))
    with rocmctl.start(*build) as process:
        eventually(lambda: is_running(marker))
        process.send_signal(number)
        _, messages = process.communicate(timeout=30)
    if number != signal.SIGKILL:
        assert (process.returncode, messages.splitlines()[-1]) == (128 + number, "Error: Interrupted.")
    eventually(lambda: not is_running(marker))
    assert set(private.api.images(quiet=True)) == before
    assert ">/random (cached)" in rocmctl(*build).stderr


def test_a_terminal_shows_a_step_while_it_runs_and_is_left_sane(rocmctl, tiny):
    build = tiny("RUN echo $((6 * 7))nd line; sleep 100")
    script = (
        'before=$(stty -g); trap : INT; "$@"; echo "status $?"; [ "$(stty -g)" = "$before" ] && echo restored'
    )
    words = ["-c", script, "bash", *rocmctl.program, *build]
    terminal = pexpect.spawn("bash", words, env=rocmctl.env | {"TERM": "xterm", "NO_COLOR": ""}, timeout=60)
    terminal.expect("42nd line")
    assert terminal.before.rfind(b"\x1b[?25h") > terminal.before.rfind(b"\x1b[?25l")
    terminal.sendintr()
    terminal.expect("status 130")
    terminal.expect("restored")


def test_two_builds_at_once_both_succeed(rocmctl, private, tiny):
    build = tiny("RUN sleep 2")
    builds = [rocmctl.start(*build, env={"SUDO_UID": uid, "SUDO_GID": uid}) for uid in ("7001", "7002")]
    results = [process.communicate(timeout=120) for process in builds]
    assert [process.returncode for process in builds] == [0, 0], results
    for uid in (7001, 7002):
        assert private.api.inspect_image(f"rocmctl/last-built:{uid}")
    assert len(list(rocmctl.home.glob("state/rocmctl/builds/*.log"))) == 2


def test_closed_output_ends_it_quietly(rocmctl, tiny):
    build = tiny("RUN true")
    with rocmctl.start(*build, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 141
    with rocmctl.start(*build) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 141
    assert rocmctl.json(*build)["unchanged"]
