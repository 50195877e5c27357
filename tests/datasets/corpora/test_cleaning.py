import pytest

from wekabridge.datasets.corpora.cleaning import clean_text
from wekabridge.datasets.loading import load_corpus
from wekabridge.utils.errors import ChangedWarning

NEWS = "Path: a!b\r\nNewsgroups: sci.space\r\nArticle-I.D.: x.1\r\nSubject: Moon\r\n landing\r\n\r\nNote: it is far."
MULTIPART = """From: a@b.org
Subject: =?utf-8?q?Caf=C3=A9?=
Content-Type: multipart/mixed; boundary=X

--X
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

tr=E8s bi=
en
--X
Content-Type: image/png
Content-Transfer-Encoding: base64

aGVsbG8=
--X--
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NEWS, "Moon landing Note: it is far."),
        (MULTIPART, "Café très bien"),
        ("From: a@b.org\nSubject: =?utf-8?q?Caf=C3=A9?=\n\ntrès", "Café très"),
        ("Content-Type: text/html; charset=wrong\nContent-Transfer-Encoding: base64\n\nPGI+aGk8L2I+", "hi"),
        ("Content-Type: multipart/mixed; boundary=X\nSubject: lost\n\nno parts", "lost no parts"),
        ("HTTP/1.0 200 OK\nServer: x\nContent-Type: text/html\n\n<blink>hello", "hello"),
        ("WWW Alert:  Redirection\nServer: x\nDate: y\n\n<html>hello", "hello"),
        ("From: me@a.org\nSubject: plan\nAlice: hello\nBob: goodbye", "plan Alice: hello Bob: goodbye"),
        ("<html><title>A</title><style>p{}</style><script>x()</script><!-- no --><p>b</p><p>c&eacute;", "A b cé"),
        ("<html><font size=7>W</font>elcome<td>a</td><td>b", "Welcome a b"),
        ("<html><frameset></frameset><noframes><a href=x>plain</a></noframes>", "plain"),
        ("<title>Never closed <body><a href=x>text</a>", "Never closed text"),
        ("<html><!-- never closed> <p>text", "text"),
        ("good<br /><br />film &amp; a<b cast", "good film & a<b cast"),
        ("From: a@b.org\nSubject: jam\nProblem: printer\n\nThanks", "jam Problem: printer Thanks"),
        ("From: a@b.org (A)\nSubject: hi\nDistribution: usa\nLines: 2\n\nwords", "hi words"),
        ("<p>Press <kbd>Enter</kbd> if a &lt; b</p>", "Press Enter if a < b"),
        ("a <b>bold</b> claim", "a bold claim"),
    ],
)
def test_visible_text_is_extracted(text, expected):
    assert clean_text(text).split() == expected.split()


@pytest.mark.parametrize(
    "prose",
    [
        "Note: this is prose.\n\nSo is this.",
        "Date: a sweet fruit.\nFig: another.\n\nBoth grow here.",
        "Subject: the one line",
        "if a<b and c>d, #include <stdio.h> &copy=1 AT&T;",
        "<laughs> I said so",
        "Date: 3 May\nSubject: ticket\nProblem: printer jams on every page\nFix: replaced roller\n\nThanks",
        "From: Ann\nTo: Bob\nReply-To: the office\nContent-Type: memo\nAction: order paper\n\nThanks",
        "Server: down again\nDate: Monday\nCause: a full disk",
        "<b>Rule</b>: if a<b then swap them and carry on sorting",
        "<script> tags must be escaped before you print them",
        "<!-- draft --> when x<y the loop never ends",
        "<html> is the root element, and x<y holds",
        "<title> goes in the head, <br> breaks a line, and <code> sets type",
        "a vector<int> of &notes; and <i> for italics",
    ],
)
def test_prose_is_unchanged(prose):
    assert clean_text(prose) == prose


def test_headers_can_be_kept():
    assert clean_text(NEWS, keep_headers=True).split() == NEWS.split()
    assert clean_text("Server: x\nDate: y\n\n<html>hello", keep_headers=True).split() == [
        "Server:",
        "x",
        "Date:",
        "y",
        "hello",
    ]


def test_cleaning_is_reported_and_can_be_chosen():
    memo, page = "Team: red\nSubject: lunch\n\nAt noon", "<html><p>Soup</p></html>"
    with pytest.warns(ChangedWarning, match="from 1 document. clean='none'"):
        assert load_corpus([memo, page, "nul\0 byte"]).texts == [memo, "Soup", "nul byte"]
    assert load_corpus([memo, page], clean="none").texts == [memo, page]
    assert load_corpus([memo], clean="mail").texts == ["lunch\nAt noon"]
    assert load_corpus(["<blink>Soup"], clean="html").texts == ["Soup"]


def test_id_with_html_suffix_is_not_a_page():
    assert load_corpus(["if a<b then swap"], ids=["sorting.html"]).texts == ["if a<b then swap"]


@pytest.mark.parametrize(
    "text",
    [
        "Content-Type: text/html is wrong here\nSteps: open it\n\nEvery login fails",
        "HTTP/1.1 500 Internal Server Error\nProblem: Every login fails\nSteps: open it",
        "Message-ID: <1@x>\nSteps: open it\n\nEvery login fails",
        '<?xml version="1.0"?><doc>Steps: open it <![CDATA[Every login fails]]></doc>',
    ],
)
def test_prose_next_to_one_generated_field_is_kept(text):
    assert "Steps: open it" in clean_text(text)
    assert "Every login fails" in clean_text(text)
