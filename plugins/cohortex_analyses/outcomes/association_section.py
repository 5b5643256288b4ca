"""The section on least-squares associations."""

from collections.abc import Mapping, Sequence

from cohortex import Block, DataTable, Heading, Results, Section, StoredRow, in_words, p_value
from cohortex_analyses.outcomes.reporting import MARK, marked, marked_interval, outcome_labels, remarks

FAMILY = "least_squares"


def association_section(results: Sequence[Results]) -> Section:
    blocks: list[Block] = []
    for each in results:
        labels = outcome_labels(each)
        covariates = next((row["covariates"] for row in each.rows("effects", term="adjusted_slope")), None)
        tables = (_slopes(each, labels, covariates), _quartiles(each, labels, covariates), _interactions(each, labels))
        blocks += [Heading(each.title), *(table for table in tables if table.rows)]
        blocks += remarks(each, each.rows("effects"))
    return Section("Associations", blocks)


def _p(row: StoredRow | None) -> str:
    return p_value(row["p"] if row else None)


def _slopes(results: Results, labels: Mapping[str, str], covariates: str | None) -> DataTable:
    rows = []
    for outcome, label in labels.items():
        slopes = filter(None, (results.effect(outcome, FAMILY, f"{model}_slope") for model in ("crude", "adjusted")))
        rows.append([label, *(cell for row in slopes for cell in (str(row["n"]), marked_interval(row), _p(row)))])
    columns = ["Outcome", "n", "Crude slope", "P", *(["n", "Adjusted slope", "P"] if covariates else [])]
    adjusted = f" Adjusted for {covariates}." if covariates else ""
    caption = f"The change for one unit of score (95% interval).{adjusted} {MARK}"
    return DataTable(f"slopes-{results.title}", columns, rows, caption)


def _quartiles(results: Results, labels: Mapping[str, str], covariates: str | None) -> DataTable:
    model = "adjusted" if covariates else "crude"
    rows = []
    for outcome, label in labels.items():
        contrasts = [results.effect(outcome, FAMILY, f"{model}_quartile_{number}") for number in (2, 3, 4)]
        trend = results.effect(outcome, FAMILY, f"{model}_trend")
        rows.append([label, *map(marked_interval, [*contrasts, trend]), _p(trend)])
    columns = ["Outcome", "Quartile 2", "Quartile 3", "Quartile 4", "Trend", "P"]
    caption = f"{in_words(model)} differences from the lowest quartile of the score. {MARK}"
    return DataTable(f"quartiles-{results.title}", columns, rows, caption)


def _interactions(results: Results, labels: Mapping[str, str]) -> DataTable:
    rows = []
    for outcome, label in labels.items():
        terms = {row["term"]: row for row in results.rows("effects", outcome=outcome)}
        tests = [term for term in terms if term.startswith("interaction[")]
        for test in tests:
            grouping = test.removeprefix("interaction[").removesuffix("]")
            prefix = f"slope[{grouping}="
            slopes = [
                f"{term.removeprefix(prefix).removesuffix(']')}: {marked_interval(row)}"
                for term, row in terms.items()
                if term.startswith(prefix)
            ]
            name = label if test == tests[0] else ""
            rows.append([name, grouping, "; ".join(slopes), marked(_p(terms[test]), terms[test])])
    columns = ["Outcome", "By", "Slope in each group", "P"]
    caption = f"P is for the interaction of the score with the grouping. {MARK}"
    return DataTable(f"interactions-{results.title}", columns, rows, caption, labels=3)
