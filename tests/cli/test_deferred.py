import subprocess
import sys

SCRIPT = """
import sys
from bcpy.cli.deferred import deferring_unused_imports

with deferring_unused_imports():
    import hashlib, pdb
    from pickle import dumps
assert "pdb" not in sys.modules and "hashlib" not in sys.modules
assert dumps is sys.modules["pickle"].dumps
assert hashlib.sha1 is sys.modules["hashlib"].sha1
import pdb as real
assert real is not pdb and real.Pdb is pdb.Pdb
"""


def test_a_deferred_module_loads_on_first_use_and_is_real_to_later_imports():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
