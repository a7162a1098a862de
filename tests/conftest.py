import signal

from hypothesis import HealthCheck, settings

from tests.support import llvm

# The same examples on every run, and no verdict that depends on the machine's speed.
settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and the programs that tests interrupt would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "absent(reason): the test's input is not on this machine")


def pytest_runtest_setup(item):
    for mark in item.iter_markers("absent"):
        llvm.missing(*mark.args)
