import pickle
import signal
import subprocess
import sys
from contextlib import chdir

import pytest

import wekabridge as wb
from wekabridge.java import bridge
from wekabridge.java.runtime import find_runtime

pytestmark = pytest.mark.weka

# Print the state of the host at the moment when it would start its reader thread.
STARTUP_PROGRAM = """
import os, sys, threading
from wekabridge.java import host
is_null_input = lambda: os.path.samestat(os.fstat(0), os.stat(os.devnull))
threading.Thread.start = lambda _: sys.exit(f"{'numpy' in sys.modules} {is_null_input()}")
host.main()
"""
# Signal this program's own process group, which includes the host, and print the host's exit status.
SIGNAL_PROGRAM = """
import os, pickle, signal
from wekabridge.java import bridge
bridge.run_task("versions.get_versions")
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: None)
os.killpg(os.getpid(), signal.SIGINT)
bridge._host.send_message(pickle.dumps((".", "versions.get_versions", (), "python")))
print(bridge._host.receive_reply()[0])
os.killpg(os.getpid(), signal.SIGTERM)
print(bridge._host.process.wait(60))
"""


def test_numpy_is_imported_before_a_thread_reads_the_pipe():
    messages = pickle.dumps(sys.path) + pickle.dumps(find_runtime())
    process = subprocess.run([sys.executable, "-c", STARTUP_PROGRAM], input=messages, capture_output=True)
    assert process.stderr.strip() == b"True True"


@pytest.mark.requires_posix
def test_host_ignores_sigint_and_exits_on_sigterm_without_a_crash_log(tmp_path):
    command = [sys.executable, "-c", SIGNAL_PROGRAM]
    output = subprocess.check_output(command, cwd=tmp_path, start_new_session=True, text=True)
    assert output.split() == ["result", str(-signal.SIGTERM)]
    assert list(tmp_path.iterdir()) == []


def test_working_directory_can_be_deleted_after_a_task(tmp_path):
    with chdir(tmp_path):
        wb.kmeans([[1], [2], [9]], 2, seeds=1, engine="bridge")
    tmp_path.rmdir()


def test_host_outlives_its_first_working_directory(tmp_path):
    bridge.stop_host()
    for name in ("first", "second"):
        (directory := tmp_path / name).mkdir()
        with chdir(directory):
            assert wb.kmeans([[0], [1], [9]], 2, 1).assignments.shape == (1, 3)
        directory.rmdir()
