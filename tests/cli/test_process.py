"""The command as a real process: pipes, terminals and signals."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from refknn import __version__, write_vectors
from refknn.cli import terminal
from tests.cli.helpers import ROOT, is_running, posix, write
from tests.search.helpers import grid_points


def start(words, *more, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "ascii"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, "-m", "refknn", *words.split(), *more]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # if we ignored it, so would the child
    return subprocess.Popen(command, env=environment, text=True, **streams)


@pytest.mark.parametrize("command", ["", "search", "check", "test", "cases", "evaluate"])
def test_help_has_examples(refknn, command):
    status, out, _ = refknn(f"{command} --help")
    assert status == 0 and f"examples:\n  refknn {command}" in out


def test_no_command_is_a_usage_error(refknn):
    assert refknn("").status == 2


@posix
def test_a_closed_pipe_keeps_the_verdict_and_is_silent(refknn):
    write(points="0\n5\n", wrong="0\n1\n")
    reader, writer = os.pipe()
    os.close(reader)
    process = start("check points.csv self wrong.csv", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_is_lost_is_an_error(refknn):
    write(points="0\n5\n")
    with Path("/dev/full").open("w") as full:
        process = start("search points.csv self -k 1", stdout=full)
    assert process.communicate()[1].startswith("refknn: error: [Errno 28]")
    assert process.returncode == 2


@posix
def test_distances_may_come_through_a_pipe(refknn):
    write(points="0\n5\n", right="1\n0\n")
    process = start("check points.csv self right.csv --distances -", stdin=subprocess.PIPE)
    assert process.communicate("5.00\n5.00\n")[0].startswith("pass")


@posix
def test_a_dash_is_the_standard_stream_even_where_it_has_no_name(refknn):
    ours, theirs = socket.socketpair()  # which /dev/stdin cannot open
    with ours, theirs:
        process = start("search - - -k 2 -o -", stdin=theirs, stdout=theirs)
        ours.sendall(b"0\n5\n")
        ours.shutdown(socket.SHUT_WR)
        assert process.communicate()[1] == ""
        assert ours.recv(99) == b"0 1\n1 0\n"


def test_stdin_is_one_file(refknn):
    assert "- is given for two" in refknn("check - self -").err


def test_the_version(refknn):
    assert refknn("--version")[:2] == (0, f"refknn {__version__}\n")


@posix
def test_workers_end_with_a_parent_that_is_killed(refknn):
    write_vectors("base.npy", grid_points(2000))
    controller, screen = os.openpty()
    process = start("search base.npy self -k 40 -p 1.5 --jobs 2", stderr=screen)
    os.close(screen)
    assert b"% done" in os.read(controller, 99)
    process.kill()
    assert process.communicate(timeout=60)[0] == ""  # so no worker still holds stdout
    os.close(controller)


def test_a_label_that_the_terminal_cannot_show_is_escaped(refknn):
    write(table="0,rosé\n1,rosé\n5,red\n6,red\n")
    out, err = start("evaluate table.csv -k 1 --cv loo").communicate()
    assert "ros\\xe9" in out and not err


@posix
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(refknn, jobs):
    write_vectors("base.npy", grid_points(20_000))  # so that it is still running when interrupted
    controller, screen = os.openpty()
    search = f"search base.npy self -k 40 -p 1.5 -o found.npy --jobs {jobs}"
    process = start(search, stderr=screen, start_new_session=True)
    os.close(screen)
    assert re.match(r"\r\d+% done, \d+:\d\d left", os.read(controller, 99).decode())
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60)[0] == ""  # so no worker still holds stdout
    assert process.returncode == 130
    assert b"Traceback" not in os.read(controller, 9999)
    os.close(controller)
    assert [path.name for path in Path().iterdir()] == ["base.npy"]


@posix
@pytest.mark.parametrize("jobs", [1, 2])
def test_being_terminated_stops_the_program_under_test(refknn, jobs):
    test = f"test -p 2 --max-points 1 --timeout 60 --jobs {jobs} -- sh -c"
    process, pids = start(test, "echo $$ >> pids; sleep 60"), Path("pids")
    while process.poll() is None and not (pids.exists() and pids.read_text()):
        time.sleep(0.01)
    process.terminate()
    printed, errors = process.communicate()
    assert (errors, process.returncode) == ("", 130) and "interrupted while running" in printed
    assert not any(map(is_running, pids.read_text().split()))


def test_the_time_left_is_in_proportion_and_starts_again_with_each_search(monkeypatch, capsys):
    monkeypatch.setattr(terminal.time, "monotonic", iter([0, 30, 30.1, 120, 125]).__next__)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with terminal.progress_line() as progress:
        for done, total in (1, 4), (2, 4), (4, 4), (1, 2):
            progress(done, total)
    shown = capsys.readouterr().err.split("\r")[1::2]
    assert shown == ["25% done, 1:30 left", " " * 19, "50% done, 0:05 left", " " * 19]
