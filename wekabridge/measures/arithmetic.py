"""Scalar functions for the compiled loops.

Calls to the C library's exp, log and atan prevent a loop from being vectorised, and their last bit differs between
platforms. These are power series, accurate to a few ULPs and identical on every platform.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numba import extending

from wekabridge.utils.jit import jit_helper

SIGNIFICANT_DIGITS = 12
# Constants, because Numba would compile a power function for them.
DIGITS_LIMIT, _MIN_WITH_EXACT_SCALE = 10.0**SIGNIFICANT_DIGITS, 10.0 ** (SIGNIFICANT_DIGITS - 23)

force_inline = jit_helper(forceinline=True)
_intrinsic: Any = extending.intrinsic  # Callers omit the typing context, which type checkers cannot infer.

_LN2_HIGH = math.ldexp(round(math.ldexp(math.log(2), 32)), -32)
_LN2_LOW = float(Fraction("0.693147180559945309417232121458176568") - Fraction(_LN2_HIGH))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13))
_ATANH_SERIES = tuple(1 / (2 * n + 1) for n in range(10))
_ATAN_SERIES = tuple((-1) ** n / (2 * n + 1) for n in range(19))

# Powers of ten, each as the nearest float and the residual of that float.
_MAX_EXPONENT = 300
_EXACT_POWERS_OF_TEN = [Fraction(10) ** power for power in range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)]
_POWERS_OF_TEN = np.array([float(power_of_ten) for power_of_ten in _EXACT_POWERS_OF_TEN])
_POWER_RESIDUALS = np.array(
    [float(power_of_ten - Fraction(float(power_of_ten))) for power_of_ten in _EXACT_POWERS_OF_TEN]
)


@_intrinsic
def _fma(_context: Any, a: Any, b: Any, c: Any) -> Any:
    return a(a, b, c), lambda _context, builder, _signature, arguments: builder.fma(*arguments)


@_intrinsic
def evaluate_polynomial(_context: Any, x: Any, coefficients: Any) -> Any:
    """Apply Horner's rule to a tuple, lowest power first. It is unrolled, as an inner loop prevents vectorisation."""

    def generate_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        *lower_coefficients, total = (builder.extract_value(arguments[1], power) for power in range(len(coefficients)))
        for coefficient in reversed(lower_coefficients):
            total = builder.fma(total, arguments[0], coefficient)
        return total

    return x(x, coefficients), generate_code


@force_inline
def exp_negative(x: float) -> float:
    """Return exp(-x) for x >= 0."""
    x = min(x, 600.0)
    exponent = np.rint(x * (1 / math.log(2)))
    reduced = (exponent * _LN2_HIGH - x) + exponent * _LN2_LOW
    return evaluate_polynomial(reduced, _EXP_SERIES) * np.int64((1023 - np.int32(exponent)) << 52).view(np.float64)


@force_inline
def log(x: float) -> float:
    """Return ln(x) for x > 0. The result is finite at 0, so that 0 * log(0) is 0."""
    bits = np.float64(x).view(np.int64)
    binary_exponent = (bits - _SQRT_HALF_BITS) >> 52
    reduced = np.int64(bits - (binary_exponent << 52)).view(np.float64)
    z = (reduced - 1) / (reduced + 1)
    return np.int32(binary_exponent) * math.log(2) + 2 * z * evaluate_polynomial(z * z, _ATANH_SERIES)


@force_inline
def atan_of_ratio(small: float, large: float) -> float:
    """Return atan(small / large) for 0 <= small <= large."""
    is_shifted = small > (math.sqrt(2) - 1) * large
    z = (small - large if is_shifted else small) / (small + large if is_shifted else large)
    return (math.pi / 4 if is_shifted else 0.0) + z * evaluate_polynomial(z * z, _ATAN_SERIES)


@force_inline
def has_exact_scale(value: float) -> bool:
    """Return whether the power of ten that scales `value` for rounding is exactly representable as a float."""
    return (abs(value) < DIGITS_LIMIT) & ((abs(value) >= _MIN_WITH_EXACT_SCALE) | (value == 0))


@force_inline
def round_with_exact_scale(value: float) -> float:
    """Round like `round_significant`, but without table lookups, which are slow in a vectorised loop."""
    magnitude, scale, limit = abs(value), 1.0, DIGITS_LIMIT
    magnitude, scale = (magnitude * 1e16, scale * 1e16) if magnitude < limit / 1e16 else (magnitude, scale)
    magnitude, scale = (magnitude * 1e8, scale * 1e8) if magnitude < limit / 1e8 else (magnitude, scale)
    magnitude, scale = (magnitude * 1e4, scale * 1e4) if magnitude < limit / 1e4 else (magnitude, scale)
    magnitude, scale = (magnitude * 1e2, scale * 1e2) if magnitude < limit / 1e2 else (magnitude, scale)
    scale = scale * 1e1 if magnitude < limit / 1e1 else scale
    return np.rint(value * scale) / scale + 0.0


@force_inline
def round_significant(value: float) -> float:
    """Return the float nearest to `value` at SIGNIFICANT_DIGITS digits, and never -0.0."""
    magnitude = abs(value)
    binary_exponent: Any = (np.float64(magnitude).view(np.int64) >> 52) - 1023
    # 78913 / 2**18 approximates log10(2).
    decimal_exponent = max(min((binary_exponent * 78913) >> 18, _MAX_EXPONENT - 1), SIGNIFICANT_DIGITS - _MAX_EXPONENT)
    decimal_exponent += magnitude >= _POWERS_OF_TEN[np.uint64(_MAX_EXPONENT + decimal_exponent + 1)]
    unit_index = np.uint64(_MAX_EXPONENT + decimal_exponent - (SIGNIFICANT_DIGITS - 1))
    digits = np.rint(value * _POWERS_OF_TEN[np.uint64(2 * _MAX_EXPONENT) - unit_index])
    return _fma(digits, _POWERS_OF_TEN[unit_index], digits * _POWER_RESIDUALS[unit_index]) + 0.0


@force_inline
def round_value(value: float) -> float:
    """Round one value exactly as `round_block` does."""
    return round_with_exact_scale(value) if has_exact_scale(value) else round_significant(value)
