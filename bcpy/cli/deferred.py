"""Spares a command the modules that Typer and Construct import and bcpy's use of them never runs.

They are a tenth of a short command's time. `importlib.util.LazyLoader` cannot do this: a plain
`import` statement already makes it load its module.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

_UNUSED = ("hashlib", "pdb", "pickle", "platform", "subprocess")


class _StandIn(ModuleType):
    """Whatever is asked of it, the real module answers."""

    def __getattr__(self, name: str) -> object:
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def deferring_unused_imports() -> Iterator[None]:
    """Only what is imported inside ever holds a stand-in."""
    stand_ins = {name: _StandIn(name) for name in _UNUSED if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for stand_in in stand_ins.values():
            stand_in.withdraw()
