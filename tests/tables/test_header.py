import pytest

from wekabridge.utils.errors import AmbiguityError

pytestmark = pytest.mark.filterwarnings("error")


def test_second_header_row_is_ambiguous(read_columns, get_answers):
    text = "id,How do you travel?,Would you cycle?\n,Response,Response\n"
    text += "".join(f"{3000 + row},{('Car', 'Bus')[row % 2]},No\n" for row in range(8))
    assert ("skip_rows", "2") in get_answers(text)
    assert len(read_columns(text, skip_rows="2")["id"]) == 8


def test_increasing_fractions_may_be_names(get_answers):
    assert ("header_row", 1) in get_answers("sample,400.5,401.1,401.6,402.2\na,0.1,0.3,0.2,0.1\nb,0.2,0.1,0.4,0.3\n")


def test_header_row_selects_header(read_cells):
    assert read_cells("1,2\n3,4\n", header_row=0) == {"column1": ["1", "3"], "column2": ["2", "4"]}
    assert read_cells("a,b\nc,d\n1,2\n", header_row=2) == {"c": ["1"], "d": ["2"]}
    assert read_cells(",a\nx,1\n") == {"column1": ["x"], "a": ["1"]}


def test_pandas_default_column_names_are_header(read_frame):
    assert read_frame(",0,1\n0,0.1,0.2\n1,0.3,0.4\n").shape == (2, 3)


def test_survey_question_is_header_unless_rows_are_questions(read_frame, read_cells, raises):
    assert read_frame("How did you hear about us\nfrom a friend at work\nan advert on the radio\n").height == 2
    with raises(AmbiguityError, parameter="header_row", line=1):
        read_cells("Who wrote the first novel?\nWhere is the longest river?\nWhen did the war end?\n")


def test_line_below_comment_is_offered_as_header(get_answers):
    assert ("header_row", 2) in get_answers("# made today, by a script\nx,y\n1,2\n3,4\n")


@pytest.mark.parametrize(
    "text",
    [
        "K1,6,K7,4,K3,9\nK2,12,K8,2,K3,1\nK1,24,K7,3,K4,2\n",
        "cat,4,30\ndog,5,41\ncow,3,28\n",
        "ann,1990\nbob,1985\ncy,2001\n",
        "ann,1,2,3\nbob,3,2,2\ncy,1,1,5\n",
        "work\tSend the draft by noon, please.\nhome\tBuy oats and milk.\nwork\tThe meeting moved.\n",
        "spam\tWin a brand new car today\nham\tAre we still on for lunch\nham\tI will be late again\n",
        "The soup was cold and thin.\t0\nLovely bread.\t1\nWe waited an hour.\t0\n",
        "p,x\ne,y\np,z\n",
        "S001,left\nS002,up\nS003,down\n",
        "2024-01-05,left\n2024-01-06,up\n2024-01-07,down\n",
    ],
)
def test_first_row_that_resembles_data_is_ambiguous(read_first_column_per_answer, text):
    assert list(map(len, read_first_column_per_answer(text))) == [3, 2]


@pytest.mark.parametrize(
    "text",
    [
        "name,city\nann,Oslo\nbob,Rome\n",
        "country,2019,2020\nPeru,1.5,2\nChad,3,4\n",
        "sample,400,410,420\na,0.1,0.2,0.3\nb,0.2,0.3,0.4\n",
        "word,count\nword,5\nother,2\n",
        "x1,x2\n1,2\n3,4\n",
        "who,What did you think of it?\nann,It was far too long\nbob,I liked the end a lot\n",
        "full name\nAnn Lee\nBo Li\n",
        "day\n15 March 2024\n16 March 2024\n",
    ],
)
def test_ordinary_header_needs_no_option(read_columns, text):
    assert list(read_columns(text)) == text.partition("\n")[0].split(",")


def test_reads_r_row_names(read_columns, get_answers):
    text = '"x" "y"\n"r1" 1.5 "a b"\n"r2" 2.5 "c"\n'
    assert ("header_row", 1) in get_answers(text, delimiter="space")
    assert read_columns(text, delimiter="space", header_row=1) == {
        "column1": ["r1", "r2"],
        "x": [1.5, 2.5],
        "y": ["a b", "c"],
    }
