import pytest

from wekabridge.text.tokenization import tokenize_text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Blood-air, PR8_x 1.5", "blood air pr8 x 1 5"),
        ("see HTTP://a.org/b?c=d, (www.e.com/f) and ftp://g end", "see and end"),
        ("ask josé.b+c@mail.example.org or <x!y@z.uucp> now", "ask or now"),
        ("awww.so sweet @user 5@3.50", "awww so sweet user 5 3 50"),
        ("Café cafe\u0301 ΣΟΦΟΣ Москва हिन्दी 東京", "café café σοφος москва हिन्दी 東京"),
        ("rock—paper\u00a0it\u2019s co\u00adop \ufb01ne ❤\ufe0flove", "rock paper it s coop fine love"),
        ("见http://a.cn/b。好", "见 好"),
        ("\ud800 lone", "lone"),
    ],
)
def test_tokenize_text(text, words):
    assert tokenize_text(text) == words.split()
