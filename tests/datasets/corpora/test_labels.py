import json

import polars as pl
import pytest

from wekabridge.datasets.loading import load_corpus
from wekabridge.tables import TableOptions
from wekabridge.utils.errors import AmbiguityError, ChangedWarning, LeftOutWarning

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.utils.errors.WekabridgeWarning")

LISTS = [["sport"], ["sport", "money"], ["money", "sport"], ["money"]]


@pytest.mark.parametrize(
    "files",
    [
        {"t.jsonl": "".join(json.dumps({"text": "a b", "labels": labels}) + "\n" for labels in LISTS)},
        {"t.csv": "text,label\n" + "".join(f'a b,"{labels}"\n' for labels in LISTS)},
        {"t.csv": "text,label\n" + "".join(f"a b,{'|'.join(labels)}\n" for labels in LISTS)},
        {"t.txt": "".join(f"__label__{' __label__'.join(labels)} a b\n" for labels in LISTS)},
        None,
    ],
)
def test_several_labels_strategies(raises, write_files, files):
    source = write_files(files) if files else pl.DataFrame({"text": ["a b"] * 4, "labels": LISTS})
    with raises(AmbiguityError, parameter="several_labels"):
        load_corpus(source)
    assert load_corpus(source, several_labels="first").labels == ["sport", "sport", "money", "money"]
    assert load_corpus(source, several_labels="combine").labels == ["sport", "money+sport", "money+sport", "money"]
    assert load_corpus(source, several_labels="skip").labels == ["sport", "money"]
    assert len(set(load_corpus(source, several_labels="keep").labels)) == 4


@pytest.mark.parametrize("codes", ["AA Aa aa", "AaBb AABB aabb", "Aaa AAA", "Co CO"])
def test_codes_stay_distinct(write_files, codes):
    source = write_files({"t.txt": "".join(f"{code}\tsome words\n" for code in codes.split() * 2)})
    assert load_corpus(source).labels == codes.split() * 2


def test_spellings_are_merged_with_warning_unless_exact(write_files):
    source = write_files({"t.csv": "text,label\na b,no\nc d,no\ne f,No\n"})
    with pytest.warns(ChangedWarning, match="'No' as 'no'"):
        assert load_corpus(source).labels == ["no"] * 3
    assert load_corpus(source, exact_labels=True).labels == ["no", "no", "No"]


@pytest.mark.parametrize(("name", "header", "delimiter"), [("t.txt", "", "\t"), ("t.csv", "label,text\n", ",")])
def test_missing_markers_are_not_classes(write_files, name, header, delimiter):
    source = write_files(
        {name: header + "".join(f"{label}{delimiter}a b\n" for label in ("cat", "?", "NA", "N/A", '"NA"', "cat"))}
    )
    with pytest.warns(LeftOutWarning, match="no label: 3"):
        assert load_corpus(source).labels == ["cat", "NA", "cat"]
    assert len(load_corpus(source, table_options=TableOptions(missing="none"))) == 6


TEXTS = ["The team won at last", "A late goal decided it", "Shares fell after lunch", "Profits rose in May"]


def test_unordered_items_are_a_list_and_hierarchy_is_not(raises):
    with raises(AmbiguityError, parameter="several_labels"):
        load_corpus(TEXTS[:2], labels=["comedy|drama", "drama|war"])
    assert load_corpus(TEXTS[:2], labels=(levels := ["news|sport", "news|money"])).labels == levels
