"""Memory on Windows, which charges all of an ordinary mapping to RAM and the page file, touched or not."""

import ctypes
import mmap
import os
import sys
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

assert sys.platform == "win32"

_PAGE_FILE, _PAGE_READWRITE, _SEC_RESERVE, _MEM_COMMIT = -1, 4, 0x4000000, 0x1000
_STEP = 1 << 20

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileMappingW.argtypes = HANDLE, LPVOID, DWORD, DWORD, DWORD, LPCWSTR
_kernel.VirtualAlloc.argtypes = LPVOID, ctypes.c_size_t, DWORD, DWORD
_kernel.VirtualAlloc.restype = LPVOID  # handles need no such types: they fit an int on every Windows


class Reserved(mmap.mmap):
    """Addresses only. Touching a page before `commit` ends the process."""

    def __new__(cls, size: int) -> "Reserved":
        name = f"layoutinspect-{os.urandom(16).hex()}"  # `mmap` cannot reserve, but it can open a section by name
        flags = _PAGE_READWRITE | _SEC_RESERVE
        if not (section := _kernel.CreateFileMappingW(_PAGE_FILE, None, flags, *divmod(size, 1 << 32), name)):
            raise ctypes.WinError(ctypes.get_last_error())
        try:
            return super().__new__(cls, -1, size, name)
        finally:
            _kernel.CloseHandle(section)

    def __init__(self, size: int) -> None:
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self))
        self._committed = bytearray(size // _STEP + 1)

    def commit(self, start: int, end: int) -> int:
        """Makes a range of offsets usable. Gives the offset up to which it now is."""
        first, last = start // _STEP, -(-end // _STEP)
        if 0 in self._committed[first:last]:
            size = min(last * _STEP, len(self)) - first * _STEP
            if not _kernel.VirtualAlloc(self._address + first * _STEP, size, _MEM_COMMIT, _PAGE_READWRITE):
                raise MemoryError
            self._committed[first:last] = b"\1" * (last - first)
        return last * _STEP
