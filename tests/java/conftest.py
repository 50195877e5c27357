import pytest

from wekabridge.java import bridge


@pytest.fixture
def fresh_jvm():
    """Stop the JVM before and after the test, since a running JVM does not see changes to environment variables."""
    bridge.stop_host()
    yield
    bridge.stop_host()
