"""A study in Python: run it, read its tables, and score with its models. Dagster is never imported."""

import logging
import os
from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from cohortex.bundled_model import bundled_model
from cohortex.errors import CohortexError, StudyError
from cohortex.explanation.person import Explanation
from cohortex.pipeline import explaining
from cohortex.pipeline.bundling import bundle_model
from cohortex.pipeline.cohort_step import cohort_key, cohort_rows
from cohortex.pipeline.keys import names_in
from cohortex.pipeline.model_step import card_of, model_key
from cohortex.pipeline.plan import Freshness, check_freshness, plan, with_needs
from cohortex.pipeline.run import run_study
from cohortex.pipeline.scores_step import ScoresStep
from cohortex.scoring.rows import CohortRows
from cohortex.scoring.sample import Sample
from cohortex.scoring.train import model_folder
from cohortex.scoring.trained import TrainedModel
from cohortex.store.database import fetch, quoted
from cohortex.store.snapshots import Snapshot
from cohortex.study import StudyFile
from cohortex.tables.censoring import far_column
from cohortex.wording import suggestion


class Study(StudyFile):
    """A folder with a `cohortex.toml`.

    Examples
    --------
    >>> study = cohortex.Study.load("demo")  # doctest: +SKIP
    >>> study.run()  # doctest: +SKIP
    >>> study.table("scores")  # doctest: +SKIP
    """

    def run(self, cohorts: Collection[str] = (), models: Collection[str] = ()) -> list[str]:
        """Bring the store and the reports up to date, as `cohortex run` does, and return what had to be made.

        Raises
        ------
        CohortexError
            Listing the steps that failed, once all the others have been run.
        """
        run = run_study(self, cohorts, models)
        if run.failures:
            raise CohortexError("\n".join(f"{key}: {message}" for key, message in run.failures.items()))
        return run.made

    def sql(self, query: str) -> pl.DataFrame:
        """Return the result of a query of the store. If the store holds stale results, a warning is logged."""
        rows = fetch(self.folder, query)
        if notice := self.store.stale_notice():
            logging.getLogger("cohortex").warning(notice)
        return rows

    def table(self, name: str) -> pl.DataFrame:
        """Return a table of the store, such as `visits` or `scores`."""
        return self.sql(f"FROM {quoted(name)}")

    def measured(self, cohort: str) -> frozenset[str]:
        """Return the variables that anyone in a cohort has."""
        return self._rows(cohort).measured

    def people(self, cohort: str, variables: Sequence[str], sample: Sample | None = None) -> pl.DataFrame:
        """Return one visit for each person of a cohort: the first, or last, that meets the sample's condition."""
        sample = sample or Sample()
        for name in (*variables, *sample.variables):
            if name not in (*self.dictionary, "visit_number"):
                raise StudyError(f"'{name}' is not a variable. {suggestion(name, self.dictionary)}")
        visits = self._rows(cohort).select([*variables, *sample.variables]).collect()
        chosen = visits.filter(sample.is_chosen_among(sample.includes)).sort("participant_id")
        return chosen.drop(map(far_column, [*variables, *sample.variables]), strict=False)

    def model(self, name: str | os.PathLike[str]) -> TrainedModel:
        """Return one of the study's models, or the model in a bundle file. It may have seen the training cohort."""
        if not isinstance(name, str) or (name not in self.models and Path(name).suffix):
            return bundled_model(Path(name), self.registry, self.dictionary)
        self.require(models=[name])
        snapshot = self._current(model_key(name))
        scorer = self.models[name].scorer.model_copy(deep=True)
        scorer.load(model_folder(snapshot.folder, None))
        return TrainedModel(scorer, card_of(snapshot), self.dictionary)

    def explain(
        self,
        model: str,
        cohort: str,
        person: str | int,
        visit: str | int | None = None,
        out: str | os.PathLike[str] | None = None,
    ) -> Explanation:
        """Return why a model gave one person their score, as `cohortex explain` does. It holds participant data.

        Parameters
        ----------
        visit : str, optional
            The visit's id. Left out, it is the latest with a score.
        out : path, optional
            The file to write the person's page to, which must not be under `reports/`.
        """
        self.require(cohorts=[cohort], models=[model])
        if cohort not in self.models[model].cohorts:
            raise StudyError(f"{model} does not score {cohort}. Add it to the model's `score` list, and run the study.")
        if out is not None:
            explaining.require_private(self, Path(out))
        step = ScoresStep(self, model, cohort)
        explaining.require_not_withdrawn(step, str(person))
        current = self._with_needs(step.key)
        explanation = explaining.explain(step, current, str(person), None if visit is None else str(visit))
        if out is not None:
            explaining.write_person_page(explanation, step, current, Path(out))
        return explanation

    def analysis_rows(self, model: str, cohorts: Collection[str] = (), evaluation: str = "primary") -> pl.DataFrame:
        """Return the people of an evaluation, one row each, as `cohortex export analysis` writes them."""
        from cohortex.pipeline.analysis_rows import analysis_rows

        return analysis_rows(self, model, cohorts, evaluation).rows

    def paper(self, model: str, folder: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write a Word manuscript on a model with its figures, as `cohortex paper` does. Return the document's path."""
        from cohortex.pipeline.paper import write_paper

        return write_paper(self, model, Path(folder), force=force).document

    def bundle(self, model: str, file: str | os.PathLike[str]) -> None:
        """Write a trained model to one file, which holds no participant's data."""
        self.require(models=[model])
        self._current(model_key(model))
        current = self._freshness().current
        for snapshot in (each for key, each in current.items() if names_in(key).get("model") == model):
            snapshot.verify()
        bundle_model(self, model, current, Path(file))

    def _rows(self, cohort: str) -> CohortRows:
        self.require(cohorts=[cohort])
        key = cohort_key(cohort)
        return cohort_rows(self, cohort, {key: self._current(key)})

    def _current(self, key: str) -> Snapshot:
        return self._with_needs(key)[key]

    def _with_needs(self, key: str) -> dict[str, Snapshot]:
        """Return the snapshots of a step that is up to date and of all that it needs. No other step is looked at."""
        steps = plan(self)
        needed = {each: steps[each] for each in with_needs(steps, [key])}
        freshness = check_freshness(needed, self.store.current_snapshots(), accept_other_releases=True)
        freshness.require(self.store, key)
        snapshot = freshness.current[key]
        if snapshot.manifest.code_parts != steps[key].used_code.parts:
            made_by = f"{key} was made by release {snapshot.manifest.version}"
            logging.getLogger("cohortex").warning(f"{made_by}, and is taken as it is. `cohortex run` makes it again.")
        return freshness.current

    def _freshness(self) -> Freshness:
        return check_freshness(plan(self), self.store.current_snapshots(), accept_other_releases=True)
