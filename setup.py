"""Compiles every kernel in _ext/ once for each instruction set; weaklabel._kernels picks one at import."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

GENERATED = Path("build", "cython")
# Neither flag changes a result; together they let loops with sqrt or comparisons vectorise.
COMMON_FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-Wno-psabi"]
INSTRUCTION_SETS = {"baseline": []}
if platform.machine() in ("x86_64", "AMD64"):
    AVX2 = ["-mavx2", "-mfma"]
    AVX512 = ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mprefer-vector-width=512"]
    INSTRUCTION_SETS |= {"avx2": AVX2, "avx512": AVX2 + AVX512}
BUILT_SETS = os.environ.get("WEAKLABEL_BUILD_ONLY", "").split() or list(INSTRUCTION_SETS)

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


def variant(kernel: Extension, instruction_set: str) -> Extension:
    """One build of a kernel. It gets a source of its own so that the builds' object files do not collide."""
    name = kernel.name.rpartition(".")[2]
    source = GENERATED / instruction_set / f"{name}.c"
    if not source.exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f'#include "../_ext/{name}.c"\n')
    return Extension(
        f"weaklabel._kernels.{instruction_set}.{name}",
        [str(source)],
        depends=[*kernel.sources, *map(str, Path("_ext").glob("*.h"))],
        include_dirs=["_ext"],
        extra_compile_args=COMMON_FLAGS + INSTRUCTION_SETS[instruction_set],
    )


kernels = cythonize(
    [Extension(f"weaklabel._kernels.{pyx.stem}", [str(pyx)]) for pyx in sorted(Path("_ext").glob("*.pyx"))],
    build_dir=str(GENERATED),
    include_path=["_ext"],
    compiler_directives=DIRECTIVES,
)
setup(
    ext_modules=[
        variant(kernel, instruction_set)
        for kernel in kernels
        # The probe runs before anything is known about the CPU.
        for instruction_set in (["baseline"] if kernel.name.endswith(".cpu") else BUILT_SETS)
    ],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
