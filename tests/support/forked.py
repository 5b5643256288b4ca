"""Start `cohortex run` from a process that has done its imports, so that a signal meets the work and not the start-up."""

import multiprocessing
import os
import time

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        *("cohortex_assets.materialise", "cohortex.pipeline.rebuilding", "cohortex.stats._api"),
        *("cohortex.reports.model_page", "cohortex.reports.drawing", "matplotlib.backends.backend_svg"),
    ]
)


class ForkedRun:
    def __init__(self, study, log):
        self._log = log
        self.process = _CONTEXT.Process(target=_run, args=(str(study.folder), str(log)))
        self.process.start()
        self._start = time.monotonic()

    def finish(self):
        """Return the exit code and everything that was printed."""
        self.process.join(300)
        self.seconds = time.monotonic() - self._start
        return self.process.exitcode, self.printed()

    def printed(self):
        return self._log.read_text() if self._log.exists() else ""


def _run(folder, log):
    from cohortex.cli import main

    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    main(["run", "--study", folder])
