"""Compile the byte loops: every module whose first line is a `# cython:` directive."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import setup

compiled = [
    str(path)
    for path in sorted(Path("spamd").rglob("*.py"))
    if path.read_bytes().startswith(b"# cython:")
]
setup(ext_modules=cythonize(compiled, language_level=3))
