"""Find plugins and collect what they register. A broken one is named, and spoils only the studies that use it."""

import hashlib
import sys
from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pluggy

from cohortex import hookspecs
from cohortex.code_graph.helpers import forget_outdated_helpers, helpers_of
from cohortex.code_graph.modules import Stamp, note_imports, stamp
from cohortex.errors import PluginError
from cohortex.parallel.limits import limit_spinning
from cohortex.wording import suggestion

if TYPE_CHECKING:
    import click

    from cohortex.analysis.contract import Analysis
    from cohortex.dictionary import Dictionary
    from cohortex.harmonise.adapter import Adapter
    from cohortex.scoring.scorer import Scorer

_COLLECTED = ("adapters", "scorers", "analyses", "variables")
# A plugin may take the name of a built-in one of these, so that a new built-in breaks no study that had its name.
_REPLACEABLE = ("scorer", "analysis")


class Registry:
    """Everything that plugins add. Each kind is collected when first asked for, which keeps `--help` quick."""

    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        """What is wrong with each plugin that could not be used in full."""
        self.providers: dict[tuple[str, str], list[str]] = {}
        """The plugins that registered each (kind, name)."""
        self.loaded_files: dict[Path, Stamp] = {}
        """The state in which each plugin file, and each of its helper modules, was last loaded."""
        self.plugin_files: dict[str, tuple[Path, bytes]] = {}
        """The path and the source of each plugin file, by the name of its module."""
        limit_spinning()
        self._manager = pluggy.PluginManager("cohortex")
        self._manager.add_hookspecs(hookspecs)
        entries = _installed_plugins(tuple((folder, stamp(Path(folder))) for folder in sys.path))
        self._installed = {"cohortex", *(entry.module.partition(".")[0] for entry in entries)}
        # A package's name is read from its file each time that it is asked for.
        own = {package for package in {entry.dist for entry in entries} if package and package.name == "cohortex"}
        self.built_in = {entry.module for entry in entries if entry.dist in own}
        # The built-in ones come first, so that others can replace them.
        for entry in sorted(entries, key=lambda entry: entry.module not in self.built_in):
            self.add(entry.module, entry.load)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is given what the plugins have registered, and not the means to collect it."""
        return {kind: getattr(self, kind) for kind in _COLLECTED}

    @property
    def packages(self) -> set[str]:
        """The installed packages that hold the platform or a plugin, and the modules that plugin files import."""
        helpers = {name for module in self.plugin_files for name in helpers_of(module, self._installed)}
        return {name.partition(".")[0] for name in self._installed | helpers} - self.plugin_files.keys()

    def add(self, name: str, load: Callable[[], object]) -> None:
        """Load and register one plugin."""
        try:
            self._manager.register(load(), name)
            self._manager.check_pending()
        except Exception as error:
            self.problems[name] = _described(error)
            if self._manager.has_plugin(name):
                self._manager.unregister(name=name)

    def add_file(self, path: Path) -> str | None:
        """Load a Python file as a plugin, and return what is wrong with it, if anything."""
        if not path.is_file():
            return f"{path} does not exist."
        source = path.read_bytes()
        # Named by its contents, so that two studies' files of one name stay apart.
        module = ModuleType(f"cohortex_local_{hashlib.sha256(source).hexdigest()[:16]}")
        module.__file__ = str(path)

        def load() -> ModuleType:
            sys.modules[module.__name__] = module
            forget_outdated_helpers(module.__name__, path, self._installed)
            exec(compile(source, path, "exec"), vars(module))
            self.loaded_files |= {file: stamp(file) for file in helpers_of(module.__name__, self._installed).values()}
            self.plugin_files = {name: each for name, each in self.plugin_files.items() if each[0] != path}
            self.plugin_files[module.__name__] = (path, source)
            return module

        if self._manager.has_plugin(path.name):
            self._manager.unregister(name=path.name)
        self.problems.pop(path.name, None)
        self.add(path.name, load)
        for collected in _COLLECTED:
            vars(self).pop(collected, None)
            getattr(self, collected)
        if path.name not in self.problems and not self._manager.get_hookcallers(module):
            return f"{path.name} registers nothing. Add a function such as register_scorers, marked @cohortex.hookimpl."
        return f"{path.name} failed: {self.problems[path.name]}" if path.name in self.problems else None

    @cached_property
    def adapters(self) -> "dict[str, type[Adapter]]":
        from cohortex.harmonise.adapter import Adapter

        return self._collect("adapter", "a subclass of cohortex.Adapter", lambda item: _is_subclass(item, Adapter))

    @cached_property
    def scorers(self) -> "dict[str, type[Scorer]]":
        from cohortex.scoring.scorer import Scorer

        return self._collect("scorer", "a subclass of cohortex.Scorer", lambda item: _is_subclass(item, Scorer))

    @cached_property
    def analyses(self) -> "dict[str, type[Analysis]]":
        from cohortex.analysis.contract import Analysis

        return self._collect("analysis", "a subclass of cohortex.Analysis", lambda item: _is_subclass(item, Analysis))

    @cached_property
    def variables(self) -> "Dictionary":
        """The whole dictionary: the built-in variables and kinds of record, then the plugins'."""
        from cohortex.dictionary import BUILT_IN, RecordKind, Variable
        from cohortex.dictionary.schema import check_new_kind, check_new_variable, check_variables_of

        def is_new_kind(item: Any) -> bool:
            if isinstance(item, RecordKind):
                check_new_kind(item, BUILT_IN)
            return isinstance(item, RecordKind)

        kinds = self._collect("record", "a cohortex.RecordKind", is_new_kind)
        with_kinds = BUILT_IN.extended(kinds=kinds.values())

        def is_new(item: Any) -> bool:
            if isinstance(item, Variable):
                check_new_variable(item, with_kinds)
            return isinstance(item, Variable) and not item.formula

        variables = self._collect("variable", "a cohortex.Variable without a formula", is_new)
        for name, kind in list(kinds.items()):
            try:
                check_variables_of(kind, with_kinds.extended(variables.values()))
            except ValueError as error:
                self.problems.setdefault(self.providers["record", name][0], _described(error))
                del kinds[name]
                variables = {key: variable for key, variable in variables.items() if variable.table != name}
        return BUILT_IN.extended(variables.values(), kinds.values())

    @cached_property
    def commands(self) -> "dict[str, click.Command]":
        import click

        return self._collect("command", "a Click command", lambda item: isinstance(item, click.Command))

    def unknown(self, kind: str, name: str, known: dict[str, Any]) -> str:
        """Say why there is no adapter, scorer or analysis of some name."""
        if len(providers := self.providers.get((kind, name), [])) > 1:
            return f"the plugins {' and '.join(providers)} both register the {kind} '{name}'. Uninstall one."
        broken = "".join(f" The plugin {plugin} failed: {problem}" for plugin, problem in self.problems.items())
        return f"unknown {kind} '{name}'. {suggestion(name, known)}{broken}"

    def _collect(self, kind: str, expected: str, is_valid: Callable[[Any], bool]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        hook = "register_analyses" if kind == "analysis" else f"register_{kind}s"
        self.providers = {key: plugins for key, plugins in self.providers.items() if key[0] != kind}
        # Each implementation is called on its own, so that a failure can be laid at its plugin's door.
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            items: list[Any] = []
            try:
                implementation.function(items.append)
                for item in items:
                    if not is_valid(item) or not isinstance(getattr(item, "name", None), str):
                        raise PluginError(f"{hook} takes {expected} that has a `name`, not {item!r:.80}.")
            except Exception as error:
                self.problems.setdefault(implementation.plugin_name, _described(error))
                continue
            may_replace = kind in _REPLACEABLE and implementation.plugin_name not in self.built_in
            for item in items:
                earlier = self.providers.get((kind, item.name), [])
                rivals = [plugin for plugin in earlier if not (may_replace and plugin in self.built_in)]
                self.providers[kind, item.name] = [*rivals, implementation.plugin_name]
                found[item.name] = item
        for name in list(found):
            if len(providers := self.providers[kind, name]) > 1:
                self.problems[providers[-1]] = self.unknown(kind, name, found)
                del found[name]
        note_imports()
        return found


@lru_cache(maxsize=1)
def _installed_plugins(searched: tuple[tuple[str, Stamp], ...]) -> list[EntryPoint]:
    """Read every package's entry points, again only when installing one has changed a folder that is `searched`."""
    return sorted(entry_points(group="cohortex"), key=lambda entry: entry.name)


def _is_subclass(item: Any, base: type) -> bool:
    return isinstance(item, type) and issubclass(item, base)


def _described(error: Exception) -> str:
    first_line = next(iter(str(error).splitlines()), "")
    return first_line if isinstance(error, PluginError) else f"{type(error).__name__}: {first_line}"
