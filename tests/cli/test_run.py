import pytest

import wekabridge as wb


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    ["--seeds 100", "--random-state 0", "--whole-vocabulary", "--sigma 1", "--class x", "--keep-headers", "--no-stem"],
)
def test_resuming_rejects_experiment_settings(cli, tmp_path, options):
    error = cli("run", "--out", tmp_path, *options.split(), fails=True).error
    assert isinstance(error, wb.ParameterError) and error.parameter == "corpus"


@pytest.mark.parametrize("options", ["--queries 2 --query a", "--query a --whole-vocabulary"])
def test_query_options_are_mutually_exclusive(cli, tmp_path, options):
    error = cli("run", "sample", "--out", tmp_path, *options.split(), fails=True).error
    assert isinstance(error, wb.ParameterError) and error.parameter == "queries"
