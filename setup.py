"""Compile the byte loops: every module whose first line is a `# cython:` directive."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Some Pythons build with -O2, which leaves the loops over slots unvectorised.
compiled = [
    Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=["-O3", "-g0"])
    for path in sorted(Path("spamd").rglob("*.py"))
    if path.read_bytes().startswith(b"# cython:")
]
setup(
    ext_modules=cythonize(compiled, language_level=3),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
