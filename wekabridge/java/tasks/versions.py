"""The versions of WEKA and Java in the running JVM."""

from jpype import JClass


def get_versions() -> dict[str, str]:
    return {
        "weka": str(JClass("weka.core.Version").VERSION),
        "java": str(JClass("java.lang.System").getProperty("java.version")),
    }
