"""Prints a digest of what each of some seeded jobs gives. With `source`, no extension is loaded."""

import hashlib
import sys
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path

COUNT = 6


def import_only_sources():
    folder = Path(find_spec("bcpy").origin).parent
    for package in folder.rglob("__init__.py"):
        path = str(package.parent)
        sys.path_importer_cache[path] = FileFinder(path, (SourceFileLoader, SOURCE_SUFFIXES))


def outcome(job, *arguments):
    import bcpy

    try:
        return hashlib.sha1(repr(job(*arguments)).encode(errors="backslashreplace")).hexdigest()
    except bcpy.Error as error:
        return ascii(error)


def main():
    import bcpy
    from bcpy.analysis.check import check
    from bcpy.bitstream import reader, tree
    from bcpy.testing import generate_module
    from bcpy.testing.choices import SeededChoices
    from bcpy.testing.random_trees import random_tree
    from bcpy.transforms.passes import NAMES
    from bcpy.transforms.rewrite import rewrite

    def rewritten(data, rule):
        file = bcpy.load(data)
        rewrite(file, **rule)
        return file.to_bytes(reencode=True), check(file.modules[0])

    rules = [{"add": "cold"}, {"remove": "no*"}, *({"passes": name} for name in NAMES)]
    print(Path(reader.__file__).suffix)
    for index in range(COUNT):
        choices = SeededChoices(index)
        stream = tree.encode(random_tree(choices))
        print(index, "tree", outcome(bytes, stream), outcome(tree.decode, stream))
        data = generate_module(0, index, llvm=choices.pick((22, 19, 14)))
        print(index, "module", outcome(bytes, data))
        for rule in rules:
            print(index, rule, outcome(rewritten, data, rule))
        for _ in range(4):
            damaged = bytearray(data)
            damaged[choices.below(len(data))] ^= 1 << choices.below(8)
            print(index, "damaged", outcome(rewritten, damaged, {"passes": "dce"}))


if __name__ == "__main__":
    if sys.argv[1:] == ["source"]:
        import_only_sources()
    main()
