import pytest

from wekabridge.tables import TableOptions
from wekabridge.tables.reader import TableReader
from wekabridge.utils.errors import AmbiguityError, raise_questions


@pytest.fixture(scope="session")
def open_reader():
    """Open a path, or a file's content as text or bytes."""

    def open_source(source, name="t.csv", like=(), **options):
        content = source.encode() if isinstance(source, str) else source
        if isinstance(content, bytes):
            return TableReader(name, TableOptions(**options), content=content, like=like)
        return TableReader(source, TableOptions(**options), like=like)

    return open_source


@pytest.fixture(scope="session")
def read_columns(open_reader):
    """Return each column's typed values, or raise the reader's questions."""

    def read_source(*arguments, **options):
        reader = open_reader(*arguments, **options)
        table = reader.read()
        raise_questions(reader.questions)
        return {name: table.column(name) for name in table.names}

    return read_source


@pytest.fixture(scope="session")
def read_frame(open_reader):
    """Return the cells as a frame of strings, or raise the reader's questions."""

    def read_source(*arguments, **options):
        reader = open_reader(*arguments, **options)
        frame = reader.read_strings(reader.names)
        raise_questions(reader.questions)
        return frame

    return read_source


@pytest.fixture(scope="session")
def read_cells(read_frame):
    return lambda *arguments, **options: read_frame(*arguments, **options).to_dict(as_series=False)


@pytest.fixture(scope="session")
def get_answers(read_columns):
    """Return the parameters and values that the questions about an ambiguous file offer."""

    def read_source(*arguments, **options):
        with pytest.raises(AmbiguityError) as error_info:
            read_columns(*arguments, **options)
        return error_info.value.answers

    return read_source


@pytest.fixture(scope="session")
def read_with_each_answer(read_columns, get_answers):
    return lambda *arguments: [read_columns(*arguments, **dict([answer])) for answer in get_answers(*arguments)]


@pytest.fixture(scope="session")
def read_first_column_per_answer(read_with_each_answer):
    return lambda source: [next(iter(columns.values())) for columns in read_with_each_answer(source)]
