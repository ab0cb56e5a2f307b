"""Running an adapter in another process, so that a crash or a hang fails only one case.

The library is imported only there, since FAISS crashes if USearch was imported before it.
"""

import faulthandler
import os
import pkgutil
import signal
import traceback
import warnings
from functools import partial
from multiprocessing import Pipe

from refknn.testing.programs import Program
from refknn.testing.reports import Wrong

SECONDS = 120  # for one case


class Isolated(Program):
    """Answers cases in a forked worker, which is replaced when it dies. Use it in a `with` block.

    `adapter` is "module:name", and gets the `settings`. Cases with a `declined` operation are
    skipped. `.answers` keeps the first answer to each case, or what the library did instead.
    """

    def __init__(self, adapter, settings, declined=()):
        self._adapter, self._settings, self._declined = adapter, settings, set(declined)
        self._parent, self.answers = None, {}  # the process that has a worker, if any

    def answer(self, case):
        if case.operations() & self._declined:
            raise NotImplementedError
        if self._parent != os.getpid():  # it died, or this is the suite's forked copy
            self._start()
        try:
            self._pipe.send(case)
            answer = self._pipe.recv()
        except (EOFError, OSError):
            answer = Wrong("crash", f"ends the process ({self._stop()})")
        self.answers.setdefault(case, answer)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _start(self):
        self._pipe, theirs = Pipe()
        self._parent, self._worker = os.getpid(), os.fork()
        if not self._worker:
            try:
                self._pipe.close()
                self._serve(theirs)
            finally:
                os._exit(1)
        theirs.close()
        if error := self._pipe.recv():
            self._stop()
            raise ImportError(error)

    def _serve(self, pipe):
        faulthandler.disable()
        warnings.simplefilter("ignore")
        try:
            from threadpoolctl import threadpool_limits

            function = partial(pkgutil.resolve_name(self._adapter), **self._settings)
        except Exception:
            pipe.send(traceback.format_exc())
            return
        pipe.send(None)
        threadpool_limits(1)  # with more, FAISS may take the expansion at any size of batch
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        while case := pipe.recv():
            signal.alarm(SECONDS)
            try:
                answer = case.ask(function)
            except (NotImplementedError, Wrong) as error:
                answer = error
            except Exception as error:
                answer = Wrong("error", f"raises {error!r}")
            signal.alarm(0)
            pipe.send(answer)

    def _stop(self):
        """End the worker, and say how it ended."""
        os.kill(self._worker, signal.SIGKILL)
        status, self._parent = os.waitpid(self._worker, 0)[1], None
        self._pipe.close()
        return signal.strsignal(os.WTERMSIG(status)) if os.WIFSIGNALED(status) else "it exited"

    def __enter__(self):
        self._start()  # now, so that a broken installation is not taken for a failure
        return self

    def __exit__(self, *_):
        if self._parent:
            self._stop()
