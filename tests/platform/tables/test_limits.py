"""Past a stated limit, a file is refused before it has taken much memory."""

import gzip
import io
import tracemalloc

import pytest
import xlsxwriter

from cohortex import SourceError
from cohortex.tables import limits

HEADER = b"participant_id,age\n"


def workbook(last_cell):
    written = io.BytesIO()
    with xlsxwriter.Workbook(written) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["participant_id", "a"])
        sheet.write(last_cell, "x")
    return written.getvalue()


def packed(start, repeated, megabytes):
    return gzip.compress(start) + gzip.compress(repeated * ((8 << 20) // len(repeated))) * (megabytes // 8)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", lambda: b"participant_id" + b",x" * 100_000 + b"\n", "over 100,000 columns"),
        ("t.csv.gz", lambda: packed(b"", b"x", 4000), "a line of over"),
        ("t.csv.gz", lambda: packed(HEADER + b"a,70\n" * 9, b"x", 4000), "a line of over"),
        ("t.csv.gz", lambda: packed(HEADER, b"aaaa,70\n", 4000), "over 500 times its size"),
        ("t.dta.gz", lambda: packed(b"", b"\0", 4000), "over 500 times its size"),
        ("t.xlsx", lambda: workbook("XFD1048576"), "reaches cell XFD1048576"),
    ],
    ids=["columns", "header line", "later line", "text", "statistics", "sheet"],
)
def test_refusals(study, name, content, message):
    content = content()
    study.read_table(HEADER + b"a,70\n", name="imports.csv")
    tracemalloc.start()
    try:
        with pytest.raises(SourceError, match=message):
            study.read_table(content, name=name)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


def test_a_workbook_that_unpacks_to_too_much(study, monkeypatch):
    assert study.read_table(workbook("B1"), name="t.xlsx")["participants"].height == 1
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(SourceError, match="Save it as CSV"):
        study.read_table(workbook("B1"), name="t.xlsx")
