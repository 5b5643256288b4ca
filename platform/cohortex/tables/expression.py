"""SQL expressions from the study file, over source columns or harmonised variables."""

import json
import re
from typing import Any

import polars as pl

_ORDERINGS = ("Lt", "LtEq", "Gt", "GtEq")


class Expression:
    """A parsed expression. Polars evaluates it over columns alone, so it can reach no file."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self.expr = pl.sql_expr(text)
        except pl.exceptions.PolarsError as error:
            raise ValueError(
                f"cannot read the SQL expression `{text}` ({str(error).splitlines()[0]}). "
                "Column names with spaces go in double quotes, and text in single quotes."
            ) from None
        json.loads(self.expr.meta.serialize(format="json"), object_hook=self._refuse_chain)
        self.names = list(dict.fromkeys(self.expr.meta.root_names()))

    def _refuse_chain(self, node: dict[str, Any]) -> dict[str, Any]:
        """Polars reads `65 <= age < 80` as `(65 <= age) < 80`, which is true of everyone."""
        if node.get("op") in _ORDERINGS and node["left"].get("BinaryExpr", {}).get("op") in _ORDERINGS:
            raise ValueError(
                f"`{self.text}` chains comparisons. Join them with AND or OR, as in age >= 65 AND age < 80."
            )
        return node

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def handles_null(self) -> bool:
        return re.search(r"\b(coalesce|ifnull|is\s+(not\s+)?null)\b", self.text, re.IGNORECASE) is not None

    def reads_as_text(self, name: str) -> bool:
        """Tell from the expression, never from the data, whether a column is text rather than numbers."""
        column = rf'(?:"{re.escape(name)}"|(?<![\w"]){re.escape(name)}(?![\w"]))'
        uses = (
            rf"{column}\s*(?:==?|<>|!=|(?:not\s+)?(?:i?like|in\s*\()|when)\s*'",
            rf"'\s*(?:==?|<>|!=)\s*{column}",
            rf"{column}\s*\|\||\|\|\s*{column}",
            rf"\b(?:lower|upper|trim|substr|substring|left|right|replace|length|split_part|starts_with)\s*\(\s*{column}",
        )
        return any(re.search(use, self.text, re.IGNORECASE) for use in uses)

    def compared_with(self, name: str) -> list[str]:
        """Return the quoted words that a column is tested against."""
        tests = re.findall(rf"\b{name}\"?\s*(?:(?:==?|<>|!=)\s*('[^']*')|(?:not\s+)?in\s*\(([^)]*)\))", self.text, re.I)
        return re.findall(r"'([^']*)'", " ".join(map("".join, tests)))
