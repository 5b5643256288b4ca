"""Compile a derived variable's formula, so that what cannot be known is null and never a wrong value.

Plain SQL hides gaps. `ELSE` answers for someone who was never measured, `GREATEST` skips a missing input, and Polars
counts 0 / 0 as greater than any number. The formula is therefore rewritten before Polars reads it.
"""

from dataclasses import dataclass
from functools import cache, reduce

import polars as pl
import sqlglot
from sqlglot import exp

from cohortex.tables.expression import Expression

_MAY_BE_UNDEFINED = (exp.Div, exp.IntDiv, exp.Mod, exp.Ln, exp.Log, exp.Sqrt, exp.Pow, exp.Exp, exp.Acos, exp.Asin)
_SKIP_NULLS = (exp.Greatest, exp.Least, exp.Concat, exp.ConcatWs)
_OF_OTHER_ROWS = (exp.AggFunc, exp.Window, exp.Query)
# Marks the tests for null that the rewriting adds, as against those that the user wrote.
_ADDED = "added"


@dataclass(frozen=True, eq=False)
class CompiledFormula:
    expr: pl.Expr
    names: list[str]
    """The variables that it names."""
    normal_form: str
    """The same text for formulas that differ only in spacing or in the case of their keywords."""


@cache
def compile_formula(text: str) -> CompiledFormula:
    """Compile a formula, or raise a ValueError that says what is wrong with it."""
    try:
        tree = sqlglot.parse_one(text.replace("`", '"'), dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        tree = exp.Null()  # Expression explains the fault, below.
    if tree.find(*_OF_OTHER_ROWS):
        raise ValueError(
            f"`{text}` uses other rows, so its value would depend on who else is in the cohort. "
            "Write a mean or SD as a number"
        )
    names = Expression(text).names
    if not names:
        raise ValueError(f"`{text}` uses no variable")

    normal_form = tree.sql(dialect="duckdb")
    root = exp.Paren(this=tree)
    # Children come before their parents, so that each node is rewritten once.
    for node in reversed(list(tree.bfs())):
        if not (isinstance(node, exp.If) and node.arg_key == "ifs"):
            node.replace(_rewritten(node.copy()))
    try:
        return CompiledFormula(pl.sql_expr(root.sql(dialect="duckdb")), names, normal_form)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"`{text}` cannot be computed: {str(error).splitlines()[0]}") from None


def _rewritten(node: exp.Expr) -> exp.Expr:
    """Return a node that computes the same wherever its inputs are known and its result is defined."""
    if isinstance(node, exp.If):
        node = exp.Case(ifs=[exp.If(this=node.this, true=node.args["true"])], default=node.args.get("false"))
    if isinstance(node, exp.Case):
        return _null_if_undecided(node)
    if isinstance(node, _SKIP_NULLS):
        arguments = [argument for argument in (node.this, *node.expressions) if argument]
        return _only_if(reduce(exp.and_, (exp.not_(_is_null(argument)) for argument in arguments)), node)
    if isinstance(node, _MAY_BE_UNDEFINED) or (isinstance(node, exp.Anonymous) and node.name.upper() == "LOG1P"):
        value = _logarithm(node) if isinstance(node, exp.Log) else node
        is_finite = exp.LT(this=exp.Abs(this=value.copy()), expression=exp.Literal.number("1e308"))
        return _only_if(is_finite, value)
    if isinstance(node, exp.Sub) and not node.find(exp.Interval):
        # A sum of conditions is unsigned, and would wrap round below zero.
        return exp.Sub(this=exp.cast(node.left, "DOUBLE"), expression=exp.cast(node.right, "DOUBLE"))
    if isinstance(node, exp.Cast) and node.to.is_type("FLOAT"):
        return exp.cast(node.this, "DOUBLE")
    return node


def _null_if_undecided(case: exp.Case) -> exp.Expr:
    """Stop at the first branch whose condition is unknown, unless a later branch tests for null."""
    if case.this:
        return _only_if(exp.not_(_is_null(case.this)), case)
    branches = case.args["ifs"]
    guarded = []
    for place, branch in enumerate(branches):
        if not any(map(_tests_for_null, branches[place + 1 :])):
            guarded.append(exp.If(this=_is_null(branch.this), true=exp.Null()))
        guarded.append(branch)
    case.set("ifs", guarded)
    return case


def _tests_for_null(branch: exp.If) -> bool:
    return any(_ADDED not in test.meta for test in branch.this.find_all(exp.Is))


def _logarithm(log: exp.Log) -> exp.Expr:
    """Write a logarithm without a two-argument LOG, whose arguments Polars takes in the other order."""
    base, value = log.this, log.expression
    if base.is_number and base.name in ("2", "10"):
        return exp.Anonymous(this=f"LOG{base.name}", expressions=[value])
    return exp.Div(this=exp.Ln(this=value), expression=exp.Ln(this=base))


def _is_null(node: exp.Expr) -> exp.Expr:
    test = exp.Is(this=exp.Paren(this=node.copy()), expression=exp.Null())
    test.meta[_ADDED] = True
    return test


def _only_if(condition: exp.Expr, value: exp.Expr) -> exp.Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=value)])
