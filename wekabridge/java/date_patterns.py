"""Properties of Java's SimpleDateFormat patterns."""

import re


def strip_literals(pattern: str) -> str:
    return re.sub("'[^']*'", "", pattern)


def has_zone(pattern: str) -> bool:
    return bool(re.search("[zZX]", strip_literals(pattern)))
