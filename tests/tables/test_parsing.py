import cProfile
import re

import pytest

from wekabridge.arff import Attribute

pytestmark = pytest.mark.filterwarnings("error")


def test_wide_table_needs_no_polars_query_per_column(open_reader):
    like = [Attribute(f"c{n}", "nominal", ("a", "b")) if n % 2 else Attribute(f"c{n}") for n in range(1000)]
    text = ",".join(attribute.name for attribute in like) + "\n" + (",".join(["1.5", "b"] * 500) + "\n") * 3
    with cProfile.Profile() as profile:
        reader = open_reader(text, like=like)
        frames = reader.read().to_polars(), reader.read_strings(reader.names)
    assert [frame.row(2) for frame in frames] == [(1.5, "b") * 500, ("1.5", "b") * 500]
    calls = {str(entry.code): entry.callcount for entry in profile.getstats() if "PySeries" in str(entry.code)}
    # Building a DataFrame names and measures item column.
    assert calls and not [
        name for name, count in calls.items() if count > 250 and not re.search("name|len|clone|dtype", name)
    ]
