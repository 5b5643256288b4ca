"""Rewrite SQL where Polars would give a wrong value without a word.

Polars counts the NaN of 0 / 0 as greater than any number, and takes the arguments of `LOG(base, x)` in the other
order from DuckDB and PostgreSQL.
"""

from collections.abc import Callable

from sqlglot import exp

Rule = Callable[[exp.Expr], exp.Expr]
"""Takes a node of a syntax tree, and returns what should stand in its place."""

_MAY_BE_UNDEFINED = (exp.Div, exp.IntDiv, exp.Mod, exp.Ln, exp.Log, exp.Sqrt, exp.Pow, exp.Exp, exp.Acos, exp.Asin)
# sqlglot writes a bare FLOAT and DECIMAL as these, to which Polars gives fewer digits than to the bare words.
_NARROWED_TYPES = ("REAL", "DECIMAL(18, 3)")


def rewrite(tree: exp.Expr, *rules: Rule) -> str:
    """Return the SQL of a tree with null for each undefined result, after applying any further rules to it."""
    root = exp.Paren(this=tree.copy())
    # Children come before their parents, so that nothing which a rule adds is rewritten again.
    for node in reversed(list(root.this.bfs())):
        if isinstance(node, exp.If) and node.arg_key == "ifs":
            continue  # A branch of a CASE is no expression of its own.
        replacement = node.copy()
        for rule in (*rules, _null_if_undefined, _with_full_precision):
            replacement = rule(replacement)
        node.replace(replacement)
    return root.sql(dialect="duckdb")


def may_be_undefined(node: exp.Expr) -> bool:
    """Tell whether a node is an operation that can give NaN or an infinite number."""
    return isinstance(node, _MAY_BE_UNDEFINED) or (isinstance(node, exp.Anonymous) and node.name.upper() == "LOG1P")


def only_if(condition: exp.Expr, value: exp.Expr) -> exp.Expr:
    """Return an expression that is null unless a condition holds."""
    return exp.Case(ifs=[exp.If(this=condition, true=value)])


def _null_if_undefined(node: exp.Expr) -> exp.Expr:
    if not may_be_undefined(node):
        return node
    value = _logarithm(node) if isinstance(node, exp.Log) else node
    is_finite = exp.LT(this=exp.Abs(this=value.copy()), expression=exp.Literal.number("1e308"))
    return only_if(is_finite, value)


def _logarithm(log: exp.Log) -> exp.Expr:
    """Write a logarithm without the two-argument LOG."""
    base, value = log.this, log.expression
    if base.is_number and base.name in ("2", "10"):
        return exp.Anonymous(this=f"LOG{base.name}", expressions=[value])
    return exp.Div(this=exp.Ln(this=value), expression=exp.Ln(this=base))


def _with_full_precision(node: exp.Expr) -> exp.Expr:
    is_narrowed = isinstance(node, exp.Cast) and node.to.sql(dialect="duckdb") in _NARROWED_TYPES
    if is_narrowed:
        node.set("to", exp.DataType.build("DOUBLE"))
    return node
