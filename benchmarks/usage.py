"""What processes use: CPU time, memory and disk. Needs Linux."""

import ctypes
import os
import resource
import time
from pathlib import Path


def family(pid):
    """A process and its living descendants."""
    listings = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in listings for member in family(int(child)))]


def cpu_seconds(*pids):
    """User and system time of these families. Their clocks count nanoseconds, not ticks."""
    return sum(time.clock_gettime(_cpu_clock(member)) for pid in pids for member in family(pid))


def _cpu_clock(pid):
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise ProcessLookupError(pid)
    return clock.value


def finished_cpu_seconds():
    """User and system time of all the commands that we have waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def stolen_seconds():
    """For how long the host of this virtual machine has kept its cores waiting."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def memory_bytes(pid, field):
    """`field` is VmRSS for the resident memory, or VmHWM for its peak."""
    return _field_bytes(f"/proc/{pid}/status", field)


def forget_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def private_bytes(pid):
    """The resident memory that no other process shares."""
    path = f"/proc/{pid}/smaps_rollup"
    return _field_bytes(path, "Private_Clean") + _field_bytes(path, "Private_Dirty")


def _field_bytes(path, field):
    return int(Path(path).read_text().partition(f"\n{field}:")[2].split()[0]) * 1024


def disk_bytes(folder):
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))
