"""The POSIX `cksum` checksum, which batch scripts can compute on any machine."""

import zlib
from pathlib import Path

_BIT_REVERSAL_TABLE = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def compute_checksum(path: Path) -> str:
    """Return "CRC:SIZE". zlib computes the same CRC, but with the bits reversed and without the size appended."""
    crc, size = 0xFFFFFFFF, 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 18):
            crc, size = zlib.crc32(block.translate(_BIT_REVERSAL_TABLE), crc), size + len(block)
    crc = zlib.crc32(size.to_bytes((size.bit_length() + 7) // 8, "little").translate(_BIT_REVERSAL_TABLE), crc)
    return f"{int(f'{crc:032b}'[::-1], 2)}:{size}"
