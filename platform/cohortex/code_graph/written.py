"""Tell which of the files that a module names it writes to. A log or a cache is no input of the code that keeps it."""

import ast
import re

_WRITES_TO_ITS_OWNER = ("write_text", "write_bytes", "touch")
_WRITES_TO_ITS_ARGUMENT = re.compile(r"(write|sink|to)_\w+|save\w*|FileHandler")
_WRITING_MODE = re.compile(r"[wax][bt+]*|r[bt]?\+[bt]?")


def written_names(tree: ast.Module) -> set[str]:
    """Return the texts in the paths that the code writes to, also where a path is first given a name."""
    nodes = list(ast.walk(tree))
    values: dict[str, list[ast.AST]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign):
            values.setdefault(ast.unparse(node.targets[0]), []).append(node.value)
        elif isinstance(node, ast.AnnAssign) and node.value:
            values.setdefault(ast.unparse(node.target), []).append(node.value)

    paths = [path for node in nodes if isinstance(node, ast.Call) for path in _destinations(node)]
    texts = set()
    while paths:
        for node in ast.walk(paths.pop()):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts.add(node.value)
            elif isinstance(node, ast.Name):
                paths += values.pop(node.id, [])
    return texts


def _destinations(call: ast.Call) -> list[ast.AST]:
    """Return the parts of a call that say where it writes, if it does."""
    function = ast.unparse(call.func).rpartition(".")[2]
    owner: list[ast.AST] = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    if function in _WRITES_TO_ITS_OWNER:
        return owner
    if _WRITES_TO_ITS_ARGUMENT.fullmatch(function):
        return [*call.args[:1]]
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    modes = [str(each.value) for each in arguments if isinstance(each, ast.Constant)]
    return [*owner, *call.args[:1]] if function == "open" and any(map(_WRITING_MODE.fullmatch, modes)) else []
