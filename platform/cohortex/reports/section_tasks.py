"""Make a report's sections, and draw their figures, as tasks for the workers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from cohortex.parallel.turns import run_tasks
from cohortex.presentation.labels import Labels
from cohortex.presentation.sections import Block, Picture, Section
from cohortex.reports.rewording import reword_figure
from cohortex.reports.unaudited import masking

SectionMaker = Callable[[], Iterable[Section]]
"""Makes some sections when it is called, which may be on a worker."""


@dataclass(frozen=True)
class SectionTasks:
    labels: Labels
    smallest_count: int
    simulated: bool
    keeps_figures: bool
    """Whether each `Picture` is to stay as it is, for a caller that saves it in other formats."""
    progress: Callable[[float], None] | None

    def run(self, makers: Sequence[SectionMaker]) -> list[list[Section]]:
        """Return the sections of each maker."""
        if self.keeps_figures:
            # A figure takes nearly as long to send from a worker as to make.
            return list(map(self._made, makers))
        # The makers share their evaluations, so they go to a worker together, once.
        make = partial(replace(self, progress=None)._made_of, makers)
        return list(run_tasks(make, range(len(makers)), self.progress))

    def _made_of(self, makers: Sequence[SectionMaker], place: int) -> list[Section]:
        return self._made(makers[place])

    def _made(self, maker: SectionMaker) -> list[Section]:
        from cohortex.reports.drawing import house_style

        with house_style(), masking(self.smallest_count):
            return [
                replace(section, blocks=self._drawn(section.blocks), appendix=self._drawn(section.appendix))
                for section in maker()
            ]

    def _drawn(self, blocks: Sequence[Block]) -> list[Block]:
        from cohortex.reports.drawing import drawn

        finished = []
        for block in blocks:
            if isinstance(block, Picture) and not self.keeps_figures:
                reword_figure(block.figure, self.labels)
                block = drawn(block, simulated=self.simulated)
            finished.append(block)
        return finished
