"""Inside a container: close the kernel's keyrings, which Podman leaves open.

They belong to a user and outlast a container, so a test run could leave the inputs there for a
trial to print. Like warden.py, with which it is sent, this must run on a bare Python 3.8.
"""

from __future__ import annotations

import ctypes
import errno
import os
import struct

# Each processor's mark in seccomp, and its number for add_key. request_key and keyctl follow it.
_PROCESSORS = {
    "x86_64": (0xC000003E, 248),
    "aarch64": (0xC00000B7, 217),
    "ppc64le": (0xC0000015, 269),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL, _PROCESSOR = 0, 4  # where seccomp has them
_ALLOW, _REFUSE = 0x7FFF0000, 0x50000 | errno.ENOSYS
_X32 = 0x40000000
_SET_SECCOMP, _FILTER = 22, 2
_FIND_KEYRING, _OF_THREAD = 0, -1


def close_keyrings() -> bool:
    """For this process and all that it starts. Returns False if they stay open."""
    if os.uname().machine not in _PROCESSORS:
        return True
    processor, add_key = _PROCESSORS[os.uname().machine]
    steps = [  # the two numbers in the middle are the steps to skip if so, and if not
        (_LOAD, 0, 0, _PROCESSOR),
        (_IF_EQUAL, 0, 5, processor),  # calls for 32 bits have other numbers, so none is allowed
        (_LOAD, 0, 0, _CALL),
        (_IF_AT_LEAST, 3, 0, _X32),
        (_IF_AT_LEAST, 1, 0, add_key + 3),
        (_IF_AT_LEAST, 1, 0, add_key),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _REFUSE),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_SET_SECCOMP, _FILTER, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)
    # An emulator takes no filter, and may have no keyrings either, so only the result counts.
    found = libc.syscall(add_key + 2, _FIND_KEYRING, _OF_THREAD, 0)
    return bool(found < 0) and ctypes.get_errno() in (errno.ENOSYS, errno.EPERM)
