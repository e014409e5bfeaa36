import os
import subprocess
import sys

from weaklabel import _kernels


def import_with(override):
    return subprocess.run(
        [sys.executable, "-c", "from weaklabel import _kernels; print(_kernels.active)"],
        env={**os.environ, "WEAKLABEL_SIMD": override},
        capture_output=True,
        text=True,
    )


def test_the_widest_instruction_set_is_the_default():
    assert import_with("").stdout.strip() == _kernels.supported[-1]


def test_the_environment_overrides_the_choice():
    assert import_with("baseline").stdout.strip() == "baseline"


def test_an_unsupported_override_is_refused():
    assert "this CPU runs only: baseline" in import_with("mmx").stderr
