import math
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refknn.testing.claims import Claim
from refknn.testing.programs import Program
from refknn.testing.reports import Wrong
from refknn.testing.tasks.registry import TASKS
from tests.cli.helpers import is_running, posix

FEW = "test -p 2 --max-points 2 --max-queries 1 --dimension 1 --round 1"
METRICS = "minkowski,cosine,dot,hamming,jaccard"
QUESTION = [[0.0]], [[1.0]], 1, 2


def read(reply, task, queries=2, dtype="float64"):
    case = TASKS[task]("", "", Claim(dtype), 2, ((0.0,),), ((0.0,),) * queries)
    return list(case.read_reply(reply))


def test_a_request_for_labels_has_them_after_the_points():
    case = TASKS["labels"]("", "", Claim(), 1.5, ((1e-07,), (-0.0,)), ((2**63 + 1,),), 1, (4, 5))
    assert case.request() == "refknn 1 labels 2 1 1 1 1.5\n1e-07\n-0.0\n4 5\n9223372036854775809\n"


@pytest.mark.parametrize(
    ("reply", "task", "answer"),
    [
        ("1:0.5 0:2\n-1:INF\n", "neighbors", [[[1, 0], [-1]], [[0.5, 2], [math.inf]]]),
        (" 1\t0 \r\n2.0\r\n\r\n", "neighbors", [[[1, 0], [2]], None]),
        ("\n\n", "radius", [[[], []], None]),
        ("\n3:.5e-3", "radius", [[[], [3]], [[], [0.0005]]]),
        ("7\n8\n", "labels", [[7, 8]]),
    ],
)
def test_replies(reply, task, answer):
    assert read(reply, task) == answer


@pytest.mark.parametrize(
    "reply", ["", "1\n", "1\n2\n3\n", "1\n1 2\n", "1\n2:0\n", "1\n1_0\n", "1\n2.5\n", "1\n2:\n"]
)
def test_garbage_is_refused(reply):
    with pytest.raises(Wrong):
        read(reply, "labels")


@given(st.floats(width=32, allow_nan=False))
def test_nine_digits_stand_for_a_float32(value):
    assert read(f"0:{value:.9g}", "radius", 1, "float32")[1] == [[value]]


@given(st.text("0123456789:.-+e \n\r\tinfa\0\u0663\u0131"), st.sampled_from(["radius", "labels"]))
def test_any_reply_is_an_answer_or_a_breakdown(reply, task):
    try:
        answer = read(reply, task, 1, "float16")
    except Wrong as breakdown:
        assert breakdown.finding.kind in ("shape", "garbage")
    else:
        assert len(answer[0]) == 1


def test_the_c_adapter_passes(refknn, compiled):
    run = refknn(
        f"test --json --jobs 2 --max-points 40 --max-queries 8 --round 1 --metric {METRICS} --",
        compiled(),
    )
    assert (run.status, run.json["skipped"]) == (0, [])
    assert len(run.json["passed"]) > 30


@posix
def test_a_program_of_version_1_is_asked_as_before_and_declines_what_is_new(refknn, compiled):
    old = f'read line; case $line in "refknn 1 "*) (echo "$line"; cat) | {compiled()};; '
    old += "*) echo unsupported;; esac"
    run = refknn(f"{FEW} --metric minkowski,cosine --json -- sh -c", old)
    assert (run.status, run.json["left_out"]) == (0, ["cosine"])
    assert all(name.endswith("-p2-r1") for name in run.json["passed"])


@posix
def test_advice_names_flags(refknn):
    one_point = "read _ _ _ n _; [ $n = 1 ] && echo 0 || echo unsupported"
    run = refknn("test -p 2 --max-points 2 --max-queries 1 --dimension 1 -- sh -c", one_point)
    assert run.status == 3 and "state --max-points 1." in run.out


@pytest.mark.slow
def test_the_broken_adapter_is_caught_shrunk_saved_and_replayed(refknn, compiled):
    broken, fixed = compiled("-DBROKEN"), compiled()
    run = refknn(
        "test -p 2 --max-points 4 --dimension 1 --round 1 --save f.jsonl --json --", broken
    )
    failure = run.json["failures"][0]
    assert (run.status, len(failure["case"]["points"])) == (1, 2)
    reply = subprocess.run(broken, input=failure["stdin"], capture_output=True, text=True).stdout
    assert int(reply.partition(":")[0]) != failure["case"]["answer"]["indices"][0][0]
    run = refknn("test --replay f.jsonl --", broken)
    assert run.status == 1 and "    refknn 1 neighbors 2 1 1 " in run.out
    assert refknn("test --replay f.jsonl --", fixed).status == 0
    assert refknn("test --replay f.jsonl --index-base 1 --", fixed).status == 1
    assert refknn("test --replay f.jsonl --save f.jsonl --", fixed).status == 2
    assert refknn("test --replay f.jsonl --dtype float32 --", fixed).status == 2
    assert refknn(f"{FEW} --save none.jsonl --", fixed).status == 0
    assert not Path("none.jsonl").exists()


def test_a_run_that_judged_nothing_is_inconclusive(refknn, compiled):
    run = refknn(f"{FEW} --task radius --", compiled())
    assert run.status == 3 and "skipped" in run.out


@posix
@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 0; printf 'oh \\033[2J' >&2; exit 7", "status 7; its stderr ends:\noh \\x1b[2J"),
        ("echo unsupported; kill -TERM $$", "killed by signal 15"),
        ("printf '\\377'", "line 1 of the reply has"),
        ("true", "printed 0 lines for 1 query"),
    ],
)
def test_a_breakdown_is_a_shrunk_failure(refknn, script, message):
    run = refknn(f"{FEW} -- sh -c", script)
    assert run.status == 1 and message in run.out
    assert "    refknn 1 neighbors 1 1 1 1 2\n    0.0\n    0.0\n" in run.out


@posix
@pytest.mark.parametrize(
    ("ending", "kind"),
    [("wait", "hang"), ("yes", "flood"), ("yes >&2", "flood"), ("exit 1", "crash")],
)
def test_no_process_is_left(tmp_path, ending, kind):
    script = f'sleep 60 & echo $$ $! > "$0"; {ending}'
    timeout = 1 if kind == "hang" else 60
    with Program(["sh", "-c", script, str(tmp_path / "pids")], timeout=timeout) as program:
        with pytest.raises(Wrong) as caught:
            program(*QUESTION)
        assert caught.value.finding.kind == kind
        assert list(map(is_running, (tmp_path / "pids").read_text().split())) == [False, False]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_child_in_its_own_session_is_not_left_either():
    script = "import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True).pid)"
    with Program([sys.executable, "-c", script]) as program:
        _, [[pid]] = program(*QUESTION)
    assert not is_running(str(pid))


@posix
def test_arguments_reach_the_program_as_typed(refknn):
    refknn(f"{FEW} -- sh -c", 'printf "%s|" "$@" > seen; echo unsupported', "sh", "--", "$(id) *")
    assert Path("seen").read_text() == "--|$(id) *|"


def test_a_program_that_cannot_start_is_the_callers_mistake(refknn):
    assert (
        refknn(f"{FEW} -- ./absent").err == "refknn: error: ./absent: No such file or directory\n"
    )
    assert refknn(f"{FEW} --timeout 0 -- true").status == 2
    assert refknn("test").status == 2


@posix
def test_a_program_that_keeps_running_is_started_once(refknn, compiled):
    run = refknn(f"{FEW} --keep-running --json -- sh -c", f"echo >> starts; exec {compiled()}")
    assert (run.status, len(run.json["passed"]) > 20, Path("starts").read_text()) == (0, True, "\n")


@pytest.mark.skipif(not shutil.which("node"), reason="there is no Node.js")
def test_the_javascript_adapter_passes(refknn):
    adapter = Path(__file__).parents[2] / "examples" / "adapter.js"
    run = refknn(
        "test --keep-running --max-points 9 --max-dimension 3 --max-queries 4 -- node", adapter
    )
    assert run.status == 0 and "skipped" not in run.out


@posix
@pytest.mark.parametrize(
    ("accident", "kind"),
    [
        ("exit 3", "crash"),
        ("sleep 60", "hang"),
        ("echo what", "garbage"),
        ("printf '0\\n0\\n'", "shape"),
    ],
)
def test_a_program_that_keeps_running_is_started_again_after_a_fault(accident, kind):
    script = (
        f"while read _ && read x && read _; do case $x in 7.0) {accident};; *) echo 0;; esac; done"
    )
    with Program(
        ["sh", "-c", script], timeout=1 if kind == "hang" else 60, keep_running=True
    ) as program:
        assert program(*QUESTION) == program(*QUESTION) == (None, [[0]])
        with pytest.raises(Wrong) as caught:
            program([[7.0]], *QUESTION[1:])
        assert caught.value.finding.kind == kind
        assert program(*QUESTION) == (None, [[0]])


@posix
def test_a_program_that_declines_or_ends_after_each_reply_is_started_again(refknn):
    one_point = "read _ _ _ n _; [ $n = 1 ] && echo 0 || { echo unsupported; sleep 60; }"
    run = refknn(f"{FEW} --round 0 --keep-running --json -- sh -c", one_point)
    assert run.json["passed"] and run.json["skipped"] and not run.json["failures"]


def test_cases_are_drawn_from_a_file_of_vectors(refknn, compiled):
    Path("data.csv").write_text("".join(f"{i % 7},{i % 11}.5\n" for i in range(50)))
    run = refknn("test -p 2 --data data.csv --keep-running --json --", compiled())
    assert run.status == 0 and all(name.startswith("data-") for name in run.json["passed"])


def test_a_bug_of_ours_is_not_blamed_on_the_input(refknn, monkeypatch):
    monkeypatch.setattr("refknn.cli.test.conformance", None)
    run = refknn("test -- true")
    assert run.status == 70 and "TypeError" in run.err and "a bug in refknn" in run.err


@posix
def test_what_is_printed_between_replies_is_not_taken_for_the_next(tmp_path):
    script = 'while read _ && read _ && read _; do echo 0; sleep 0.1; echo "$1"; touch "$0"; done'
    for late in "", "done":
        printed = tmp_path / f"printed{late}"
        with Program(["sh", "-c", script, str(printed), late], keep_running=True) as program:
            program(*QUESTION)
            while not printed.exists():
                time.sleep(0.01)
            with pytest.raises(Wrong, match="after its previous reply") if late else nullcontext():
                assert program(*QUESTION) == (None, [[0]])
