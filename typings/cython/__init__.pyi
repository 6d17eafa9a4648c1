# Cython ships no types for its pure-Python mode. These cover the part that spamd uses.
import builtins
from collections.abc import Callable
from typing import Any, Generic, Self, TypeAlias, TypeVar, overload

_T = TypeVar("_T")

bint: TypeAlias = bool
char: TypeAlias = builtins.int
uchar: TypeAlias = builtins.int
short: TypeAlias = builtins.int
ushort: TypeAlias = builtins.int
int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
size_t: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
float: TypeAlias = builtins.float
double: TypeAlias = builtins.float
void: TypeAlias = None
Py_UCS4: TypeAlias = Any

class pointer(Generic[_T]):
    @overload
    def __getitem__(self, index: builtins.int) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> bytes: ...
    def __setitem__(self, index: builtins.int, value: _T) -> None: ...
    def __add__(self, offset: builtins.int) -> Self: ...
    @overload
    def __sub__(self, other: builtins.int) -> Self: ...
    @overload
    def __sub__(self, other: Self) -> builtins.int: ...
    def __lt__(self, other: Self) -> bool: ...
    def __le__(self, other: Self) -> bool: ...

p_void: TypeAlias = pointer[Any]
p_char: TypeAlias = pointer[builtins.int]
p_const_char: TypeAlias = pointer[builtins.int]
p_uchar: TypeAlias = pointer[builtins.int]
p_const_uchar: TypeAlias = pointer[builtins.int]
p_short: TypeAlias = pointer[builtins.int]
p_int: TypeAlias = pointer[builtins.int]
p_const_int: TypeAlias = pointer[builtins.int]
p_uint: TypeAlias = pointer[builtins.int]
p_const_uint: TypeAlias = pointer[builtins.int]
p_ulonglong: TypeAlias = pointer[builtins.int]
p_const_ulonglong: TypeAlias = pointer[builtins.int]
p_Py_ssize_t: TypeAlias = pointer[builtins.int]
p_float: TypeAlias = pointer[builtins.float]
p_double: TypeAlias = pointer[builtins.float]

NULL: pointer[Any]

def cfunc(function: _T) -> _T: ...
def ccall(function: _T) -> _T: ...
def cclass(kind: _T) -> _T: ...
def final(kind: _T) -> _T: ...
def inline(function: _T) -> _T: ...
def exceptval(value: object = ..., *, check: bool = ...) -> Callable[[_T], _T]: ...
def cast(kind: type[_T], value: object) -> _T: ...
def address(value: _T) -> pointer[_T]: ...
def sizeof(kind: object) -> builtins.int: ...
@overload
def declare(kind: type[_T], value: _T = ..., *, visibility: str = ...) -> _T: ...
@overload
def declare(kind: object, value: object = ..., *, visibility: str = ...) -> Any: ...
