# ruff: noqa: RUF001
import json

import pytest
from nltk.stem import LancasterStemmer, PorterStemmer

from wekabridge.datasets.loading import load_corpus
from wekabridge.text import Vocabulary, Weighting, prepare
from wekabridge.text.languages import LANGUAGES, detect_foreign_language
from wekabridge.text.stop_words import STOP_LISTS
from wekabridge.utils.errors import AmbiguityError, LeftOutWarning, ParameterError

PROSE = {
    "german": "Die Kinder sollen in den Garten gehen, wenn das Wetter gut ist. Wir werden die Häuser nicht verkaufen. "
    "Der Zug hat sich auf der Strecke verspätet, und die Leute mussten warten.",
    "french": "Les enfants vont dans le jardin quand il fait beau. Nous ne vendrons pas la maison cette année. "
    "Le train a pris du retard sur la ligne, et les gens ont attendu.",
    "spanish": "Los niños van al jardín cuando hace buen tiempo. No vamos a vender la casa este año. "
    "El tren se retrasó en la línea, y la gente tuvo que esperar por una hora.",
    "turkish": "Hava güzel olduğu için çocuklar bahçeye gitti. Bu yıl evi satmayacağız ama belki sonra satarız. "
    "Tren çok gecikti ve insanlar bir saat kadar bekledi.",
    "russian": "Дети идут в сад, когда погода хорошая. Мы не будем продавать дом в этом году. "
    "Поезд опоздал на час, и все люди ждали его до вечера.",
    "other": "Dzieci idą do ogrodu, kiedy świeci słońce. "
    "Nie będziemy sprzedawać domu. Pociąg się spóźnił, więc czekali.",
}


@pytest.mark.parametrize("language", PROSE)
def test_foreign_language_raises_ambiguity_error(language):
    texts = PROSE[language].split(". ") * 3
    with pytest.raises(AmbiguityError, match=f"language='{language}'.*language='english'"):
        prepare(texts)
    for weighting in (Weighting(language=language), Weighting(language="english"), Weighting("none", stem=False)):
        assert len(prepare(texts, weighting)) == len(texts)


@pytest.mark.parametrize(
    "texts",
    [
        ["die hard", "das boot"],
        ["for (int i = 0; i < n; i++) { de = el[i] + la * en; al = un(de); }"] * 20,
        ["Los Angeles and Las Vegas de la Cruz met van der Berg at the café in El Paso"] * 20,
        ["oil price rose per cent mln dlr vs net loss"] * 20,
    ],
)
def test_english_texts_are_not_detected_as_foreign(texts):
    assert detect_foreign_language(texts) is None


def test_german_stop_words_and_stems():
    documents = prepare(["Die Häuser werden verkauft", "Das Haus sollen wir", "Kinder"], Weighting(language="German"))
    assert documents.vocabulary == ["haus", "kind", "verkauft"]
    assert documents.query_terms("Häusern") == [0]


def test_turkish_distinguishes_dotted_and_dotless_i():
    weighting = Weighting(language="turkish", stem=False)
    assert weighting.count_terms(["IRMAK İZMİR'de I\u0307zmir İÇİN"])[1] == ["izmir", "\u0131rmak"]
    assert Weighting(language="turkish").count_terms(["kitaplar kitap"])[1] == ["kitap"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_removes_its_stop_words(language):
    weighting = Weighting(language=language)
    assert len(weighting.count_terms([" ".join(STOP_LISTS.get(language, ())) + " zzz"])[1]) == 1


@pytest.mark.parametrize(("name", "stemmer"), [("porter", PorterStemmer()), ("lancaster", LancasterStemmer())])
def test_porter_and_lancaster_stemmers_match_nltk(name, stemmer):
    terms = Weighting(stemmer=name).count_terms(["generously maximum"])[1]
    assert terms == [stemmer.stem("generously"), stemmer.stem("maximum")] != ["generous", "maximum"]


@pytest.mark.parametrize(
    ("settings", "parameter"),
    [
        ({"stem": "german"}, "stem"),
        ({"language": "elvish"}, "language"),
        ({"language": "german", "stemmer": "porter"}, "stemmer"),
        ({"stemmer": "x"}, "stemmer"),
    ],
)
def test_weighting_rejects_invalid_settings(raises, settings, parameter):
    with raises(ParameterError, parameter=parameter):
        Weighting(**settings)


def test_default_weighting_equals_format_1_weighting():
    stored = Weighting(stop_words="english", stem=True, scheme="relative-tfidf")
    assert len({stored, Weighting(), Weighting(language="english"), Weighting.from_argument("relative-tfidf")}) == 1
    assert Weighting(scheme="tf", language="german", stem=False).name == "tf+german+unstemmed"


def test_prepare_applies_weighting_to_prepared_documents():
    corpus = load_corpus(["the cats", "the", "a dog"])
    with pytest.warns(LeftOutWarning):
        documents = prepare(corpus)
    tf_documents = prepare(documents, "tf")
    assert tf_documents.counts is documents.counts
    assert tf_documents.weights.toarray().tolist() == [[1, 0], [0, 1]]
    assert prepare(documents, Weighting("none", stem=False)).vocabulary == ["a", "cats", "dog", "the"]
    assert prepare(tf_documents) is tf_documents


def test_vocabulary_from_json_reproduces_corpus_weights():
    documents = prepare("sample", Weighting(("the",), scheme="tfidf-log2"))
    vocabulary = Vocabulary.from_json(json.loads(json.dumps(documents.fitted_vocabulary.to_json())))
    assert (vocabulary.transform_texts(documents.texts) != documents.weights).nnz == 0


def test_turkish_is_detected_without_function_words():
    headlines = ["Merkez Bankas\u0131 faiz oranlar\u0131n\u0131 yüzde beş art\u0131rd\u0131"] * 4
    assert detect_foreign_language(headlines) == "turkish"
