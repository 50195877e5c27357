"""Assigning an integer id to each distinct token, without creating a Python object per occurrence."""

from collections import defaultdict
from itertools import count

import numpy as np

_SPACE = 32
_SLOT_BITS = 18
_HASH_MULTIPLIERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_KEY_BYTES = 16  # A cache key is two 64-bit integers: the head and the tail.
# For each token length, the bits of the head and of the tail that belong to the token.
_MASKS = np.array(
    [[(1 << 8 * min(max(size - offset, 0), 8)) - 1 for size in range(_KEY_BYTES + 1)] for offset in (0, 8)], np.uint64
)


class TokenEncoder:
    """A dictionary of token ids, behind a direct-mapped cache that NumPy queries for a whole block at once.

    The key of a short token is its exact bytes, so a cache hit is never false. Longer tokens always miss.
    """

    def __init__(self) -> None:
        self._token_ids: dict[bytes, int] = defaultdict(count().__next__)
        self._cached_heads, self._cached_tails = np.zeros((2, 1 << _SLOT_BITS), np.uint64)
        self._cached_ids = np.zeros(1 << _SLOT_BITS, np.int32)

    @property
    def tokens(self) -> list[str]:
        return b" ".join(self._token_ids).decode().split(" ") if self._token_ids else []

    def encode_block(self, block: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Return the id and the start offset of each space-separated token in `block`."""
        padded = b" " + block + b" " * _KEY_BYTES
        is_space = np.frombuffer(padded, np.uint8) == _SPACE
        starts, ends = np.flatnonzero(is_space[1:] != is_space[:-1]).reshape(-1, 2).T.copy()
        sizes = np.minimum(ends - starts, _KEY_BYTES)
        integers = np.ndarray(len(block), "V16", padded, offset=1, strides=1)[starts].view("<u8")
        heads, tails = integers[::2] & _MASKS[0][sizes], integers[1::2] & _MASKS[1][sizes]
        hashes = heads * _HASH_MULTIPLIERS[0] + tails * _HASH_MULTIPLIERS[1]
        slots = (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        token_ids = self._cached_ids[slots]
        misses = np.flatnonzero(
            (self._cached_heads[slots] != heads) | (self._cached_tails[slots] != tails) | (sizes == _KEY_BYTES)
        )
        spans = zip(starts[misses].tolist(), ends[misses].tolist(), strict=True)
        token_ids[misses] = [self._token_ids[block[start:end]] for start, end in spans]
        updated_slots = slots[misses]  # If a slot is written twice, the last token wins in all three arrays.
        self._cached_heads[updated_slots], self._cached_tails[updated_slots] = heads[misses], tails[misses]
        self._cached_ids[updated_slots] = token_ids[misses]
        return token_ids, starts
