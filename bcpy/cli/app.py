"""The Typer application. Each command is the function `command` in the file named after it.

A command returns its exit status, or None for 0, and may raise bcpy's errors or OSError. Its
docstring is its help, and ends in an "Examples:" section of indented command lines.
"""

import gc
import inspect
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from bcpy.cli.conversion import converting_plainly
from bcpy.cli.deferred import deferring_unused_imports
from bcpy.cli.output import exit_status, prepare_streams
from bcpy.pages import reading_ahead
from bcpy.text import nearest

COMMANDS = (
    "rewrite",
    "attrs",
    "check",
    "diff",
    "info",
    "dump",
    "extract",
    "uniformity",
    "reduce",
    "generate",
)
_EXAMPLES_HEADING = "Examples:"
_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return converting_plainly(super().get_params(ctx))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Under the headings that Rich would use, without the time that Rich takes to load."""
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                # Typer would follow an argument's name with its Python type.
                label = param.metavar if param.param_type_name == "argument" else None
                sections.setdefault(heading(param), []).append((label or record[0], record[1]))
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


class _Commands(TyperGroup):
    """Imports only the command that is asked for."""

    def get_params(self, ctx: Any) -> list[Any]:
        return converting_plainly(super().get_params(ctx))

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        # The word after the command is its input, as a rule.
        with reading_ahead(args[1] if len(args) > 1 else ""):
            return super().resolve_command(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in COMMANDS:
            return load_command(cmd_name)
        if not ctx.resilient_parsing and (meant := nearest(cmd_name, COMMANDS, 1)):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {meant[0]!r}?")
        return None


def heading(param: Any) -> str:
    """The section of the help that lists a parameter."""
    return getattr(param, "rich_help_panel", None) or f"{param.param_type_name.title()}s"


def load_command(name: str) -> Any:
    with deferring_unused_imports():
        import_module("construct")
    function = import_module(f"bcpy.cli.{name}").command
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(name, cls=_Command, **_help(function))(_exiting(function))
    return typer.main.get_command(app)


def load_group() -> Any:
    app = typer.Typer(cls=_Commands, rich_markup_mode=None, context_settings=_SETTINGS)
    app.callback(no_args_is_help=True, **_help(_bcpy))(_bcpy)
    return typer.main.get_command(app)


def run() -> None:
    prepare_streams()
    # A Windows shell leaves globs alone, and `--function *` must not become a list of files.
    load_group().main(prog_name="bcpy", windows_expand_args=False)


def _help(function: Callable[..., Any]) -> dict[str, Any]:
    text, _, examples = (inspect.getdoc(function) or "").partition(_EXAMPLES_HEADING)
    return {"help": text, "epilog": f"\b\n{_EXAMPLES_HEADING}{examples}"}  # \b: do not rewrap


def _exiting(command: Callable[..., int | None]) -> Callable[..., None]:
    @wraps(command)
    def run_and_exit(**arguments: Any) -> None:
        gc.freeze()  # all that was imported is here to stay
        sys.exit(exit_status(lambda: command(**arguments)))

    return run_and_exit


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from bcpy.cli.version import version_line

        print(version_line())
        raise typer.Exit


def _bcpy(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_show_version,
            is_eager=True,
            help="Show the version, and whether the hot modules are compiled.",
        ),
    ] = False,
) -> None:
    """Read LLVM bitcode, edit its attributes and write it back, losslessly and without LLVM.

    Examples:
      bcpy attrs kernel.bc
      bcpy rewrite kernel.bc --function barrier --add convergent -o fixed.bc
      bcpy rewrite --help
    """
