"""The `cohortex` command. Each command imports what it needs when it runs, so that `--help` is immediate."""

import atexit
import gc
import os
from typing import Any

import click

from cohortex.cli import cohorts, evaluate, explain, history, paper, query, setup, sharing
from cohortex.errors import CohortexError
from cohortex.plugins import Registry


def _collect_garbage_seldom() -> None:
    """Imports make millions of objects that all stay, and searching them for cycles is a fifth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        _collect_garbage_seldom()
        # Pydantic would search every installed package for plugins, which get to see all that it validates.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        self.commands = {**Registry().commands, **self.commands}
        return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except CohortexError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}.") from None


@click.group(
    cls=_Commands,
    commands=[
        cohorts.check,
        cohorts.simulate,
        evaluate.evaluate,
        explain.explain,
        history.diff,
        history.history,
        history.prune,
        history.trace,
        paper.paper,
        setup.init,
        setup.plugins,
        query.sql,
        query.export,
        sharing.bundle,
        sharing.new,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="cohortex")
def main() -> None:
    """Harmonise dementia cohorts, score people and evaluate the scores.

    A study is a folder with a cohortex.toml. Start with `cohortex demo`, or with `cohortex init` for your own data.
    """
