import pytest


@pytest.fixture
def write_files(tmp_path):
    def write(files):
        """Create a directory from a list of file names, or from a dict of their contents."""
        for name, content in (files if isinstance(files, dict) else dict.fromkeys(files, "some words")).items():
            (path := tmp_path / "my corpus" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "my corpus"

    return write
