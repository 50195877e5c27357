"""Small synthetic corpora with the names of the papers' corpora, so that the tests need no external data."""

import random

import pytest

from wekabridge.reproduction.keyword_pools import PRINTED_KEYWORDS

BACKGROUND_WORDS = "garden river window candle basket ladder pencil mirror saddle kettle lantern meadow".split()  # noqa: SIM905
CLASSES = ["north", "south", "east"]


def generate_documents(keywords, document_count, classes):
    """Yield (label, text). The first keyword is frequent. Each other keyword is rare, and most likely in one class."""
    rng = random.Random(0)
    for document_index in range(document_count):
        class_index = document_index % len(classes)
        words = rng.choices(BACKGROUND_WORDS[class_index : class_index + 8], k=rng.randint(3, 12))
        for index, keyword in enumerate(keywords):
            if rng.random() < (0.3 if index == 0 else 0.06 if index % len(classes) == class_index else 0.015):
                words += [keyword] * rng.randint(1, 3)
        yield classes[class_index], " ".join(words)


@pytest.fixture(scope="session")
def data_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    for name in ("20newsgroups", "classic4"):
        for index, (label, text) in enumerate(generate_documents(PRINTED_KEYWORDS[name][:12], 240, CLASSES)):
            (directory / name / label).mkdir(parents=True, exist_ok=True)
            (directory / name / label / f"{index}.txt").write_text(text)
    (directory / "tweets.txt").write_text("\n".join(text for _, text in generate_documents([], 60, ["any"])))
    (directory / "webkb4").mkdir()
    lines = [f"{label}\t{text}" for label, text in generate_documents(PRINTED_KEYWORDS["webkb"], 90, CLASSES)]
    for split, split_lines in (("train", lines[:60]), ("test", lines[60:])):
        (directory / f"webkb4/webkb-{split}-stemmed.txt").write_text("\n".join(split_lines))
    return directory
