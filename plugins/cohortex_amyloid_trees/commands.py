"""`cohortex amyloid` and `cohortex amyloid-features`. Each imports what it needs when it runs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import cohortex
from cohortex_amyloid_trees.calculator.constants import NORMS, RAVLT_WORDS, RESEARCH_USE

if TYPE_CHECKING:
    import polars as pl

    from cohortex_amyloid_trees.predictors import Value


@click.command()
@click.argument("model")
@click.option("--age", type=float, help="In years.")
@click.option("--recall-z", type=float, help="Immediate word-list recall as a z-score.")
@click.option("--recall-t", type=float, help="Or as a T-score.")
@click.option("--ravlt", type=click.IntRange(0, RAVLT_WORDS), help="Or the raw RAVLT total of trials 1 to 5.")
@click.option(
    "--norms",
    type=click.Choice(list(NORMS)),
    help="For --ravlt.  [default: those of the training sample]",
)
@click.option("--sex", type=click.Choice(["female", "male"]), help="For norms or a model that need it.")
@click.option("--education", type=click.FloatRange(0, 36), help="In years, for norms or a model that need it.")
@click.option("--apoe4", type=click.Choice(["yes", "no"], case_sensitive=False), help="Carries APOE e4, if known.")
@click.option("--value", "values", multiple=True, metavar="NAME=VALUE", help="Any other predictor. Repeatable.")
@cohortex.format_option
@cohortex.study_option
def amyloid(
    model: str,
    age: float | None,
    recall_z: float | None,
    recall_t: float | None,
    ravlt: int | None,
    norms: str | None,
    sex: str | None,
    education: float | None,
    apoe4: str | None,
    values: tuple[str, ...],
    form: str,
    folder: Path,
) -> None:
    """Give one person's probability of amyloid pathology. For research use only.

    MODEL is the name of an amyloid_trees model in the study, or a bundle file.
    """
    import polars as pl

    from cohortex_amyloid_trees import one_person
    from cohortex_amyloid_trees.scorer import AmyloidTrees

    if sum(each is not None for each in (recall_z, recall_t, ravlt)) > 1:
        raise click.UsageError("Give only one of --recall-z, --recall-t and --ravlt.")
    if norms and ravlt is None:
        raise click.UsageError("--norms goes with --ravlt.")
    is_bundle_alone = Path(model).is_file() and not (folder / "cohortex.toml").exists()
    study = None if is_bundle_alone else cohortex.Study.load(folder)
    trained = study.model(model) if study else cohortex.load_bundle(model)
    scorer = trained.scorer
    if not isinstance(scorer, AmyloidTrees):
        raise cohortex.ModelError(f"{model} is a {scorer.name} model, and this command needs an amyloid_trees one.")

    if recall_t is not None:
        recall_z = (recall_t - 50) / 10
    if ravlt is not None:
        used = cohortex.RecallNorms.named(norms) if norms else one_person.training_norms(scorer, study)
        recall_z, norms = one_person.recall_z(ravlt, used, age, sex, education), used.name
        if norms == "mayo_extended" and (sex is None or education is None):
            click.echo("Give both --sex and --education for the person's own norms, and not average ones.", err=True)
    options = {"age": age, "recall_z": recall_z, "apoe4_carrier": apoe4, "sex": sex, "education_years": education}
    for_norms = {"age", "sex", "education_years"} - set(scorer.predictors) if ravlt is not None else set()
    given = {name: value for name, value in options.items() if value is not None and name not in for_norms}
    result = one_person.calculate(scorer, _with_values(given, values), norms)

    if trained.card.simulated:
        result = result.with_columns(pl.col("flags").list.concat(pl.lit("simulated_model")))
        click.echo("This model was trained on simulated people. It says nothing about a real person.", err=True)
    _show(result, form)
    click.echo(RESEARCH_USE, err=True)


def _show(result: "pl.DataFrame", form: str) -> None:
    """Print a result, rounded where a person is to read it."""
    import polars as pl

    cohortex.show(result.with_columns(pl.col(pl.Float64).round(3)) if form == "table" else result, form)


def _with_values(given: "dict[str, Value]", pairs: tuple[str, ...]) -> "dict[str, Value]":
    for name, equals, value in (map(str.strip, pair.partition("=")) for pair in pairs):
        if not equals or name in given:
            raise click.UsageError(f"Give {name} once, as --value {name}=VALUE.")
        given = given | {name: value}
    return given


@click.command("amyloid-features")
@click.option("--cohort", "cohorts", multiple=True, help="Repeatable.  [default: each that has the target]")
@click.option("--target", default="amyloid_positive", show_default=True, help="A SQL condition.")
@click.option("--sample", help="A SQL condition.  [default: everyone without dementia]")
@click.option("--visit", type=click.Choice(["first", "last"]), default="first", show_default=True)
@click.option("--candidate", "wanted", multiple=True, metavar="PATTERN", help="Repeatable.  [default: all but MRI]")
@click.option("--exclude", "unwanted", multiple=True, metavar="PATTERN", help="Repeatable.")
@click.option("--compare", multiple=True, metavar="A,B,...", help="Compare sets of predictors instead. Repeatable.")
@click.option("--draws", type=click.IntRange(10, 100_000), default=100, show_default=True)
@cohortex.seed_option
@cohortex.format_option
@cohortex.study_option
def amyloid_features(
    cohorts: tuple[str, ...],
    target: str,
    sample: str | None,
    visit: str,
    wanted: tuple[str, ...],
    unwanted: tuple[str, ...],
    compare: tuple[str, ...],
    draws: int,
    seed: int,
    form: str,
    folder: Path,
) -> None:
    """Rank the variables that predict amyloid, or compare sets of them by AUC.

    A tree is grown on each of many draws of 80% of each cohort. Run the study first.
    """
    import polars as pl

    from cohortex_amyloid_trees import selection
    from cohortex_amyloid_trees.search import Search

    if compare and (wanted or unwanted):
        raise click.UsageError("--compare names its own predictors, so leave out --candidate and --exclude.")
    search = Search.of(
        cohortex.Study.load(folder), target, sample, visit, draws, lambda note: click.echo(note, err=True)
    )
    if compare:
        sets = [list(dict.fromkeys(name.strip() for name in each.split(","))) for each in compare]
        names = search.candidates([name for each in sets for name in each], patterns=False)
        samples = search.cohorts(cohorts, names, complete=True)
        result = pl.concat(selection.compare(each, sets, search.recipe, seed) for each in samples)
    else:
        names = search.candidates(wanted, unwanted)
        result = selection.rank(search.cohorts(cohorts, names), names, search.recipe, seed)
    _show(result, form)
