import json

import pytest

from wekabridge import AmbiguityError, read_arff


def test_convert_reports_ambiguous_dates_and_column_types(cli, tmp_path):
    (tmp_path / "in.csv").write_text("kind;x;day\na;1,5;01/02/2024\nb;;03/04/2024\n")
    result = cli("convert", "in.csv", "out.arff", cwd=tmp_path, fails=True)
    assert isinstance(result.error, AmbiguityError) and "--date-order" in result.stderr
    assert not (tmp_path / "out.arff").exists()

    arguments = "convert", "in.csv", "out.arff", "--date-order", "dmy", "--class", "kind"
    assert "kind    nominal        0  a, b" in cli(*arguments, cwd=tmp_path).stdout
    assert (tmp_path / "out.arff").read_text().endswith("1.5,2024-02-01,a\n?,2024-04-03,b\n")
    output = json.loads(cli(*arguments, "--json", cwd=tmp_path).stdout)
    assert output["attributes"][0] == {"name": "x", "type": "numeric", "missing": 1, "labels": []}


@pytest.mark.parametrize("variant", ["Café", "café.", "cafe\u0301", "\uff43afé"])
def test_label_variants_are_kept_and_reported(cli, tmp_path, variant):
    (tmp_path / "in.csv").write_text(f"n,label\n1,café\n2,café\n3,{variant}\n", encoding="utf-8")
    assert "'label'" in cli("convert", tmp_path / "in.csv", tmp_path / "out.arff").stderr
    assert read_arff(tmp_path / "out.arff").column("label") == ["café", "café", variant]
