"""Write an experiment as a directory of scripts for bash, GNU parallel or Slurm, and score their outputs."""

from wekabridge.batch.collection import BatchResults, Problem, collect
from wekabridge.batch.writing import Batch, write_batch

__all__ = ["Batch", "BatchResults", "Problem", "collect", "write_batch"]
