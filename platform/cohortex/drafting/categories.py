"""Draft the line of a category or a condition. A number has a meaning only where the file gives it one."""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl

from cohortex.dictionary import Variable
from cohortex.drafting.lines import ENOUGH, Cells, Line
from cohortex.drafting.vocabulary import vocabulary, word_key
from cohortex.presentation.formatting import FEWEST_PEOPLE
from cohortex.tables import codes
from cohortex.tables.column import Scalar, column
from cohortex.tables.hints import Basis, Hint
from cohortex.wording import words_of

_LEGEND = re.compile(r"([^=,;/]+?)\s*=\s*(-?\d+|[^=,;/]+?)\s*(?:[,;/]|$|\s(?=\S+\s*=))")
_NO_ANSWER = re.compile(r"-\d+|7{1,3}|8{1,3}|9{1,4}")
_MOST_CODES = 12
_TRUTHS = codes.meanings(Variable("flag", "A flag", kind="boolean"))


def category_line(cells: Cells, hint: Hint, variable: Variable) -> Line | None:
    """Return None for a column whose name is only a topic, and whose cells have nothing to do with the variable."""
    text = cells.text.str.strip_chars()
    counts = Counter(text.drop_nulls())
    labels = _legend(hint.aside) or cells.annotation.labels
    words = {cell: _words_of(cell, labels) for cell in sorted(counts)}
    meant = _meanings(words, cells, hint, variable)

    unaided, _ = codes.CodeBook(column(cells.name), variable, cells.annotation.labels).decode(text)
    read_as = dict(zip(text, unaided, strict=True))
    if hint.basis is not Basis.TOPIC and not labels:
        meant = {cell: read_as[cell] for cell in words if read_as[cell] is not None} | meant
    needs_codes = any(read_as[cell] != meant.get(cell) for cell in words)
    values = text.replace_strict(meant, default=None, return_dtype=variable.dtype) if meant else pl.Series()
    line = Line(variable.name, column(cells.name, codes=_as_codes(meant) if needs_codes else {}), values=values)

    unknown = [cell for cell, word in words.items() if cell not in meant and not _is_no_answer(word)]
    unknown_rows = sum(counts[cell] for cell in unknown)
    known_rows = sum(counts[cell] for cell in meant)
    # One more number, such as a 2 beside 0 and 1, or an H beside M, puts the meaning of the others in doubt.
    is_another_scheme = any(codes.is_number(words[cell]) or words[cell].casefold() == "h" for cell in unknown)
    if known_rows and known_rows >= ENOUGH * (known_rows + unknown_rows) and not is_another_scheme:
        return line
    if hint.basis is Basis.TOPIC and not meant and variable.kind != "boolean":
        return None

    trusted = {} if is_another_scheme else meant
    open_codes = [cell for cell in words if cell not in trusted and not _is_no_answer(words[cell])]
    # A rare cell may be someone's own words, and a long list is no set of codes.
    shown = [cell for cell in open_codes if counts[cell] >= FEWEST_PEOPLE or len(codes.canonical(cell)) == 1]
    to_fill_in = dict.fromkeys(shown if len(open_codes) <= _MOST_CODES else (), "?")
    way = column(cells.name, codes=_as_codes(trusted | to_fill_in))
    return Line(variable.name, way, f"what each code means. {variable.name} takes {variable.allowed}", values=values)


def cause_line(diagnosis: Line, cells: Cells) -> Line | None:
    """Return the line for `cause`, where a column of diagnoses names diseases."""
    causes = vocabulary("cause", set(), answers_yes_or_no=False)
    written = sorted(cells.filled.drop_nulls().unique())
    keys = {cell: word_key(_words_of(cell, cells.annotation.labels)) for cell in written}
    named = {cell: causes[key] for cell, key in keys.items() if key in causes}
    stages = tuple(cell for cell in diagnosis.way.codes if cell not in _as_codes(named))
    return Line("cause", column(cells.name, codes=_as_codes(named), missing=stages)) if named else None


def _as_codes(meanings: Mapping[str, Scalar]) -> dict[str, Scalar]:
    """List each code once, since case and a number's decimals make no difference to the reader."""
    once = {codes.canonical(cell): cell for cell in meanings}
    return {code if codes.is_number(code) else cell: meanings[cell] for code, cell in once.items()}


def _legend(aside: str) -> dict[str, str]:
    """Read the labels that a header gives, as in "1=male, 2=female" or "M=0 F=1"."""
    pairs = [(left.strip(), right) for left, right in _LEGEND.findall(aside)]
    return dict((left, right) if codes.is_number(left) else (right, left) for left, right in pairs)


def _words_of(cell: str, labels: Mapping[str, str]) -> str:
    label = labels.get(codes.canonical(cell), cell)
    _, words = codes.split_labelled(label) or ("", label)
    return words


def _meanings(words: Mapping[str, str], cells: Cells, hint: Hint, variable: Variable) -> dict[str, Scalar]:
    """Return what each cell stands for, as far as its words tell."""
    answers_yes_or_no = variable.kind == "boolean" and hint.basis is not Basis.TOPIC
    known = vocabulary(variable.name, set(map(word_key, words.values())), answers_yes_or_no=answers_yes_or_no)
    spellings = codes.meanings(variable) if answers_yes_or_no or variable.kind == "category" else {}
    if variable.name == "sex" and hint.basis is Basis.LOOSE:
        # The header names one sex, and the cells say yes or no. Unless they are labelled, F is "false" or "female".
        named, other = ("female", "male") if "female" in words_of(cells.name) else ("male", "female")
        spellings |= {word: named if truth else other for word, truth in _TRUTHS.items() if word not in "tf"}
    if variable.name == "physically_inactive" and hint.basis is Basis.LOOSE:
        # The header asks the opposite.
        spellings, known = {word: not truth for word, truth in _TRUTHS.items()}, {}
    found = {cell: spellings.get(codes.canonical(word), known.get(word_key(word))) for cell, word in words.items()}
    return {cell: meaning for cell, meaning in found.items() if meaning is not None}


def _is_no_answer(words: str) -> bool:
    return codes.is_blank(words) or codes.means_missing(words) or bool(_NO_ANSWER.fullmatch(codes.canonical(words)))
