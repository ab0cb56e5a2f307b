"""Measuring time and memory."""

import gc
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from refknn.exact import power_sums
from refknn.search.filters import va_file
from tests.benchmarks.rows import Result, SkipError

_STATUS = Path("/proc/self/status")  # getrusage would count the parent's peak as the child's


def seconds(function):
    """How long one call takes. No table that refknn made in an earlier call may help it."""
    va_file._terms.cache_clear()
    power_sums._power.cache_clear()
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def race(ours, peer, *, per=1, peer_share=1):
    """The best time of each, in turns: nine rounds, or as few as two when they are long.

    `per` divides both times. A slow peer whose time is proportional to its work may be given
    only a share of that work.
    """
    gc.collect()
    rounds = []
    while len(rounds) < 2 or (len(rounds) < 9 and sum(map(sum, rounds)) < 1.2):
        rounds.append((seconds(ours), seconds(peer)))
    our_best, peer_best = map(min, zip(*rounds))
    return Result(our_best / per, peer_best / peer_share / per)


def race_queries(ours, peer, queries, peer_queries=None):
    """The time of one query, for functions that take one. The peer may get only the first few."""
    few = queries[:peer_queries]
    return race(
        lambda: list(map(ours, queries)),
        lambda: list(map(peer, few)),
        per=len(queries),
        peer_share=len(few) / len(queries),
    )


def in_fresh_process(function, *arguments):
    """The seconds and the peak resident bytes of a new interpreter's call to a named function."""
    if not _STATUS.exists():
        raise SkipError("peak memory is read from Linux's /proc")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measured, function, *arguments).result()


def peak_memory(function, *arguments):
    """The peak memory of that process, all told."""
    return Result(in_fresh_process(function, *arguments)[1], unit="B")


def _measured(function, *arguments):
    elapsed = seconds(lambda: function(*arguments))
    return elapsed, 1024 * int(re.search(r"VmHWM:\s*(\d+)", _STATUS.read_text())[1])
