"""Discovery of WEKA packages and their jars. It is read-only, whereas WEKA's package manager writes to WEKA_HOME."""

import os
import re
import zipfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from wekabridge.utils.errors import ParameterError

# This class is in weka.jar, but it loads its algorithms from the package by reflection.
SNOWBALL_STEMMER, SNOWBALL_PACKAGE = "weka.core.stemmers.SnowballStemmer", "snowball-stemmers"


def get_packages_directory() -> Path:
    return Path(os.environ.get("WEKA_HOME") or Path("~/wekafiles").expanduser()).absolute() / "packages"


def list_enabled_packages() -> tuple[Path, ...]:
    """Return the directories of the installed packages that are not disabled in WEKA's package manager."""
    # doNotLoad.ser is a serialized set of names. Java writes each as "t", its 16-bit length and its UTF-8 bytes.
    disabled = b"".join(path.read_bytes() for path in get_packages_directory().glob("doNotLoad.ser"))
    names = sorted(os.fsencode(path.parent.name) for path in get_packages_directory().glob("*/Description.props"))
    enabled = (name for name in names if b"t" + len(name).to_bytes(2) + name not in disabled)
    return tuple(get_packages_directory() / os.fsdecode(name) for name in enabled)


def list_package_jars(package: Path) -> list[Path]:
    return sorted(package.glob("*.jar")) + sorted(package.glob("lib/**/*.jar"))


def resolve_jars(path: Path) -> list[Path]:
    """Validate one value of the `jars` parameter, a jar or a package directory, and return its jars."""
    jars = list_package_jars(path) if path.is_dir() else [path]
    if not jars or not list_classes(jars[0]):
        cause = "contains no Java classes" if path.exists() else "does not exist"
        raise ParameterError(
            f"{path} {cause}. Specify a jar, or the directory of an unpacked WEKA package.", parameter="jars"
        )
    if os.pathsep in str(path.absolute()):
        raise ParameterError(
            f"Java cannot load {path}, because its path contains {os.pathsep!r}. Move it.", parameter="jars"
        )
    return [jar.absolute() for jar in jars]


def list_classes(jar: Path) -> frozenset[str]:
    """Return the qualified names of the top-level classes in `jar`, or none if it is unreadable."""
    try:
        return _read_class_names(jar, jar.stat().st_mtime_ns)
    except (OSError, zipfile.BadZipFile):
        return frozenset()


@lru_cache(maxsize=256)
def _read_class_names(jar: Path, _mtime: int) -> frozenset[str]:
    with zipfile.ZipFile(jar) as archive:
        entries = [name for name in archive.namelist() if name.endswith(".class") and "$" not in name]
    return frozenset(name.removesuffix(".class").replace("/", ".") for name in entries)


def find_class_names(value: object) -> set[str]:
    """Return every possible class name in a scheme specification, a serialized model, or nested sequences of them."""
    if isinstance(value, list | tuple):
        return set().union(*map(find_class_names, value))
    if isinstance(value, bytes):  # A class descriptor is "r", the name's 16-bit length and the name.
        return {name[: length[0]].decode() for length, name in re.findall(rb"(?s)r\0(.)(\w+\.[\w.]+)", value)}
    is_specification = isinstance(value, str) and re.match(r"[\w.]+(\s|$)", value)  # Not a path or JSON.
    return set(re.findall(r"\b[A-Za-z][\w.]*\w", str(value))) if is_specification else set()


def find_required_packages(class_names: set[str], packages: Iterable[Path]) -> list[Path]:
    """Return the `packages` that contain one of `class_names`, which may be unqualified, and their dependencies."""
    by_name = {package.name: package for package in packages}
    suffixes = tuple(f".{name}".lower() for name in class_names)
    required = [
        package
        for package in by_name.values()
        if any(f".{name}".lower().endswith(suffixes) for jar in package.glob("*.jar") for name in list_classes(jar))
        or (package.name == SNOWBALL_PACKAGE and f".{SNOWBALL_STEMMER}".lower().endswith(suffixes))
    ]
    for package in required:  # The list grows during the iteration, which resolves transitive dependencies.
        description = (package / "Description.props").read_text("latin-1").replace("\\\n", "")
        for line in re.findall(r"^Depends\s*[=:](.*)", description, re.M):
            required += [
                by_name[name] for name in re.findall(r"[\w.-]+", line) if by_name.get(name) not in (None, *required)
            ]
    return required
