"""`bcpy uniformity`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bcpy.cli.files import opened
from bcpy.cli.many import module_keys
from bcpy.cli.options import InputFile, Json
from bcpy.cli.output import painter, print_json
from bcpy.errors import RefusedError, UsageError

if TYPE_CHECKING:
    from bcpy.analysis.uniformity.rules import Rules
    from bcpy.file import File
    from bcpy.ir.module import Module
    from bcpy.ir.symbols import Function

Chosen = list[tuple["Module", "Rules", list["Function"]]]


def command(
    path: InputFile,
    globs: Annotated[
        list[str] | None,
        Option("--function", metavar="GLOB", help="Only these functions. Repeats."),
    ] = None,
    why: Annotated[
        str | None,
        Option(
            metavar="VALUE",
            help="Trace a value (%x, %7), a block's branch (%loop) or an instruction by index (#3) "
            "back to its source.",
        ),
    ] = None,
    dot: Annotated[
        bool, Option("--dot", help="Draw the control flow for Graphviz, divergent branches in red.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show which values and branches can differ between the threads of a wave, and why.

    For AMDGPU and NVPTX modules.

    Examples:
      bcpy uniformity kernel.bc
      bcpy uniformity kernel.bc --function reduce --why %sum
      bcpy uniformity kernel.bc --function reduce --dot | dot -Tsvg -o reduce.svg
    """
    if dot and (as_json or why is not None):
        raise UsageError("--dot goes with neither --json nor --why")
    with opened(path) as file:
        chosen = _choose(file, globs or [])
        if why is not None:
            _print_chains(path, chosen, why, as_json)
        elif as_json:
            _print_results(path, chosen)
        else:
            _print_views(chosen, dot)


def _choose(file: "File", globs: list[str]) -> Chosen:
    from bcpy.analysis.uniformity.results import rules_for

    rules = [rules_for(module) for module in file.modules]
    lists = _select(file, globs) if globs else [module.function_list for module in file.modules]
    lists = [[function for function in each if function.is_defined] for each in lists]
    if globs and not any(lists):
        raise RefusedError("--function matches no function with a body")
    return list(zip(file.modules, rules, lists, strict=True))


def _select(file: "File", globs: list[str]) -> list[list["Function"]]:
    from bcpy.transforms.rewrite import rewrite
    from bcpy.transforms.rule import Rule
    from bcpy.transforms.selectors import Selection

    rule = Rule(functions=globs)
    rewrite(file, rule)  # with no edit, it only refuses a glob that matches nothing
    return [Selection(module, rule).functions for module in file.modules]


def _header(path: str, index: int, module: "Module") -> dict[str, Any]:
    return module_keys(path, module.name, index) | {"producer": module.producer}


def _print_results(path: str, chosen: Chosen) -> None:
    from bcpy.analysis.uniformity.results import uniformity

    for index, (module, _, functions) in enumerate(chosen):
        results = [
            {
                "name": result.name,
                "divergent_args": result.divergent_args,
                "divergent_instructions": result.divergent_instructions,
                **({"note": result.note} if result.note else {}),
            }
            for result in uniformity(module, functions)
        ]
        print_json({**_header(path, index, module), "functions": results})


def _print_views(chosen: Chosen, dot: bool) -> None:
    from bcpy.analysis.uniformity.results import divergence_of, summary
    from bcpy.analysis.uniformity.views import graph, listing
    from bcpy.text import printable

    paint = painter()
    for index, (module, rules, functions) in enumerate(chosen):
        if len(chosen) > 1 and functions and not dot:
            print(f"; module {index} {printable(module.name)}".rstrip())
        for function in functions:
            with divergence_of(function, rules) as divergence:
                result = summary(function, divergence)
                lines = graph(result, divergence) if dot else listing(result, divergence, paint)
            print("\n".join(lines))


def _print_chains(path: str, chosen: Chosen, value: str, as_json: bool) -> None:
    from bcpy.ir.instruction_text import global_name

    is_index = value.startswith("#") and value[1:].isdecimal()
    chains = list(_chains(chosen, int(value[1:]) if is_index else value))
    if not chains:
        raise RefusedError(f"no function has a value {value}")
    paint = painter()
    for index, (module, _, _) in enumerate(chosen):
        own = [(function, steps) for function, steps in chains if function.module is module]
        if as_json:
            results = [
                {"name": function.name, "why": [step._asdict() for step in steps]}
                for function, steps in own
            ]
            print_json({**_header(path, index, module), "functions": results})
            continue
        for function, steps in own:
            print(f"{paint(global_name(function), 'bold')}:")
            for step in steps:
                prefix = "" if step.argument is None else "argument "
                print(f"  {prefix}{step.text}\n      {paint(step.reason, 'dim')}")


def _chains(chosen: Chosen, value: str | int) -> Iterator[tuple["Function", list[Any]]]:
    """Among several functions, those that lack the value are passed over."""
    from bcpy.analysis.uniformity.explanations import explain
    from bcpy.analysis.uniformity.results import divergence_of

    is_alone = sum(len(functions) for _, _, functions in chosen) == 1
    for _, rules, functions in chosen:
        for function in functions:
            with divergence_of(function, rules) as divergence:
                try:
                    yield function, explain(function, divergence, value)
                except RefusedError:
                    if is_alone:
                        raise
