"""Takes the network away from this process. Oxigraph has no switch for its own HTTP client."""

import ctypes
import errno
import os
import struct
import sys

_SOCKET_CALLS = {"x86_64": 41, "aarch64": 198}
_SET_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER_MODE = 38, 22, 2
_LOAD_WORD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_FAIL, _ALLOW = 0x0005_0000, 0x7FFF_0000


def deny_sockets() -> bool:
    """On Linux, makes `socket()` fail in this thread and those it starts. Tells whether that worked."""
    call = _SOCKET_CALLS.get(os.uname().machine)
    if sys.platform != "linux" or call is None:
        return False
    steps = [
        (_LOAD_WORD, 0, 0, 0),  # The number of the system call.
        (_JUMP_IF_EQUAL, 0, 1, call),
        (_RETURN, 0, 0, _FAIL | errno.EACCES),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    one, zero = ctypes.c_ulong(1), ctypes.c_ulong(0)
    failed = prctl(_SET_NO_NEW_PRIVILEGES, one, zero, zero, zero)
    return not (failed or prctl(_SET_SECCOMP, ctypes.c_ulong(_FILTER_MODE), program, zero, zero))
