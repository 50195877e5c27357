"""`resources` and limits.sh.j2 compute the same CPU and memory limits in a container or a Slurm job."""

import os
import subprocess
from pathlib import Path

import pytest

from wekabridge import batch
from wekabridge.utils import resources

MB = 1 << 20
CGROUP_V2 = "0::/job/step"
CGROUP_V1 = "4:memory:/job/step\n3:cpuset:/other\n2:cpu,cpuacct:/job/step\n0::/"
# test id -> (/proc/self/cgroup, cgroup files, environment variables, expected cores, expected megabytes)
TEST_CASES = {
    "cgroup v2, limit on parent": (
        CGROUP_V2,
        {
            "job/cpu.max": "50000 100000",
            "job/step/cpu.max": "max 100000",
            "job/step/memory.max": "max",
            "job/memory.max": 900 * MB,
            "job/memory.current": 500 * MB,
            "job/memory.stat": f"anon 1\nactive_file {100 * MB}\ninactive_file {200 * MB}",
        },
        {},
        1,
        700,
    ),
    "cgroup v1, limit on parent": (
        CGROUP_V1,
        {
            "cpu/job/cpu.cfs_quota_us": 100000,
            "cpu/job/cpu.cfs_period_us": 100000,
            "memory/job/step/memory.limit_in_bytes": 9223372036854771712,
            "memory/job/memory.limit_in_bytes": 900 * MB,
            "memory/job/memory.usage_in_bytes": 500 * MB,
            "memory/job/memory.stat": f"inactive_file 1\ntotal_inactive_file {200 * MB}",
        },
        {},
        1,
        600,
    ),
    "container that mounts only its own cgroup": (
        CGROUP_V1,
        {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000, "memory/memory.limit_in_bytes": 800 * MB},
        {"OMP_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1"},
        None,
        800,
    ),
    "fractional CPU quota is rounded up": (CGROUP_V2, {"cpu.max": "150000 100000", "memory.max": 500 * MB}, {}, 2, 500),
    "Slurm, memory per node": ("", {}, {"SLURM_CPUS_PER_TASK": "1", "SLURM_MEM_PER_NODE": "1500"}, 1, 1500),
    "Slurm, memory per CPU": ("", {}, {"SLURM_CPUS_ON_NODE": "2", "SLURM_MEM_PER_CPU": "750"}, 2, 1500),
}


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="these limits exist only on Linux")
@pytest.mark.parametrize(("cgroups", "files", "environment", "cores", "megabytes"), TEST_CASES.values(), ids=TEST_CASES)
def test_script_and_python_compute_same_limits(tmp_path, monkeypatch, cgroups, files, environment, cores, megabytes):
    for name, text in (files | {"membership": cgroups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    cores = min(cores or os.cpu_count(), len(os.sched_getaffinity(0)))

    script = (Path(batch.__file__).parent / "templates/limits.sh.j2").read_text().replace("{{ memory_mb }}", "100")
    script = script.replace("/proc/self/cgroup", f"{tmp_path}/membership").replace("/sys/fs/cgroup", str(tmp_path))
    output = subprocess.check_output(["bash", "-uc", script + "print_limits"], text=True)
    assert output == f"{cores} {megabytes // 100}\n"

    monkeypatch.setattr(resources, "_CGROUP_MEMBERSHIP_FILE", tmp_path / "membership")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    process_memory = 0 if files else resources.psutil.Process().memory_info().rss
    assert resources.get_job_count() == cores
    assert resources.get_available_memory() == pytest.approx(max(0, megabytes * MB - process_memory), abs=20 * MB)
