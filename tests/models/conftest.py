from tests.classification.conftest import plants, plants_file, run_command, run_weka

__all__ = ["plants", "plants_file", "run_command", "run_weka"]
