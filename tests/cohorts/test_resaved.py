"""Each adapter's download gives the same rows after a spreadsheet or an editor has saved it again."""

import csv
import io
import re
import shutil

import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from cohortex.harmonise.cohort import harmonise
from studies import StudyFolder

ADAPTERS = ["adni", "aibl", "checkup", "freesurfer", "mcsa", "nacc", "ukb"]
NUMBER, DATE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?"), re.compile(r"(\d{4})-(\d\d)-(\d\d)")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def text(rows, encoding="utf-8", **dialect):
    written = io.StringIO()
    csv.writer(written, **dialect).writerows(rows)
    return written.getvalue().encode(encoding)


def cells(rows, change):
    return [rows[0], *([change(cell) for cell in row] for row in rows[1:])]


def workbook(rows):
    written = io.BytesIO()
    with xlsxwriter.Workbook(written) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(cells(rows, lambda cell: float(cell) if NUMBER.fullmatch(cell) else cell)):
            sheet.write_row(number, 0, row)
    return written.getvalue()


WAYS = {
    "semicolons and decimal commas": lambda rows: text(
        cells(rows, lambda cell: cell.replace(".", ",") if NUMBER.fullmatch(cell) else cell), "utf-8-sig", delimiter=";"
    ),
    "utf-16 with tabs": lambda rows: text(rows, "utf-16", delimiter="\t"),
    "gb18030": lambda rows: text(rows, "gb18030"),
    "titles and blanks": lambda rows: text(
        [["Export, second try"], [], *([*row, "", ""] for row in rows), [], [""] * 3]
    ),
    "other case and spacing": lambda rows: text([[f" {name.swapcase()} " for name in rows[0]], *rows[1:]]),
    "words for missing": lambda rows: text(cells(rows, lambda cell: cell or "N/A")),
    "whole numbers as 12.0": lambda rows: text(cells(rows, lambda cell: re.sub(r"^(0|[1-9]\d*)$", r"\1.0", cell))),
    "dates with month names": lambda rows: text(
        cells(
            rows,
            lambda cell: f"{int(day[3])}-{MONTHS[int(day[2]) - 1]}-{day[1]}" if (day := DATE.fullmatch(cell)) else cell,
        )
    ),
    "excel": workbook,
}


def harmonised(study, entry):
    study.configure(entry)
    loaded = study.load()
    tables = harmonise(loaded.cohorts["c"], loaded.folder, loaded.dictionary).tables
    return {
        name: table.drop("file", "row", "value", "detail", "image_path", strict=False) for name, table in tables.items()
    }


@pytest.fixture(scope="module", params=ADAPTERS)
def clean(request, tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp(request.param))
    adapter = study.registry.adapters[request.param]
    adapter.write_simulated(study.folder / "raw", 15, 0)
    entry = adapter.simulated_entry("c", "raw")
    return study.folder / "raw", entry, harmonised(study, entry)


@pytest.mark.parametrize("way", WAYS)
def test_saved_again(study, clean, way):
    download, entry, expected = clean
    for path in list(shutil.copytree(download, study.folder / "raw").iterdir()):
        if path.suffix in (".csv", ".tsv", ".txt") and path.name != "SIMULATED.txt":
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))
            saved = path.with_suffix(".xlsx") if way == "excel" else path
            path.rename(saved).write_bytes(WAYS[way](rows))
            entry = entry.replace(path.name, saved.name)
    found = harmonised(study, entry + ('encoding = "gb18030"' if way == "gb18030" else ""))
    for name, table in expected.items():
        assert_frame_equal(found[name], table, check_row_order=name != "findings")
