"""Commands for starting a plugin and for passing a model on."""

import re
from pathlib import Path

import click

from cohortex.completion import complete_models
from cohortex.options import study_option


@click.command()
@click.argument("kind", type=click.Choice(["adapter", "scorer", "analysis"]))
@click.argument("name")
@study_option
def new(kind: str, name: str, folder: Path) -> None:
    """Write cohortex-NAME/, a plugin package that already works and has tests."""
    import jinja2

    from cohortex.plugins import Registry

    if not re.fullmatch(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*", name):
        raise click.BadParameter("use lower-case letters, digits, hyphens and underscores.", param_hint="NAME")
    registry, package = Registry(), "cohortex_" + name.replace("-", "_")
    root = folder / f"cohortex-{name}"
    if (
        name in (*registry.adapters, *registry.scorers, *registry.analyses)
        or any(package in plugins for plugins in registry.providers.values())
        or name == "assets"
    ):
        raise click.ClickException(f"An installed plugin has the name {name}. Choose another.")
    if root.exists():
        raise click.ClickException(f"{root} exists already, and was left as it is.")

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "scaffold"), trim_blocks=True, keep_trailing_newline=True
    )
    class_name = re.sub(r"[_-]", "", name.title()) + kind.title()
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{package}/__init__.py": f"{kind}.py",
        f"tests/test_{package}.py": f"test_{kind}.py",
    }
    for file, template in files.items():
        text = templates.get_template(f"{template}.jinja").render(
            kind=kind,
            name=name,
            key=name.replace("-", "_"),
            package=package,
            distribution=root.name,
            class_name=class_name,
        )
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(text, encoding="utf-8")
    click.echo(f"Wrote {root}. Install it with `pip install -e {root}`, and test it with `pytest {root}`.", err=True)


@click.command()
@click.argument("model", shell_complete=complete_models)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@study_option
def bundle(model: str, file: Path, force: bool, folder: Path) -> None:
    """Write a trained MODEL to one FILE, which another study can score with."""
    from cohortex.pipeline.study import Study

    if file.exists() and not force:
        raise click.ClickException(f"{file} exists. Choose another name, or add --force.")
    Study.load(folder).bundle(model, file)
    click.echo(f"Wrote {file}. Give its path as `bundle` in another study's [models.NAME] table.", err=True)
