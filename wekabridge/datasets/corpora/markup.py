"""Distinguishing HTML from prose that contains "<", and extracting its visible text."""

import re
from html import unescape
from html.entities import html5

_INLINE_TAGS = "b|i|u|em|strong|font|span|big|small|sub|sup|tt"
_OTHER_TAGS = (
    "a|p|br|hr|div|img|ul|ol|li|dl|dt|dd|h[1-6]|table|tr|td|th|pre|code|center|blockquote|html|head|title|body"
)
_OPTIONAL_END_TAGS = {"br", "hr", "img", "p", "li", "dt", "dd", "tr", "td", "th", "meta", "link", "input"}
_ATTRIBUTES = r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?"""

_PAGE_START = re.compile(
    r"\s*<(?:!doctype\s+htm|\?xml\s+version|(?:html|head|body)\b[^<>]*+>(?:\S|\s*<)|title>[^<>]*+<body)", re.I
)
_PAGE_END = re.compile(r"</(?:html|head|title|body)>", re.IGNORECASE)
_KNOWN_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}|{_OTHER_TAGS}|script|style){_ATTRIBUTES}>", re.IGNORECASE)
_ANY_TAG = re.compile(rf"<(/?)([A-Za-z][A-Za-z0-9]*+){_ATTRIBUTES}>")
_TAG_START = re.compile(r"<[A-Za-z/]")
_LINE_BREAK = re.compile(r"<br(?:\s*/>|(?<=\S<br)>|>(?=\S))", re.IGNORECASE)
_TAG_INSIDE_WORD = re.compile(rf"<(?<=\w<)/?(?:{_INLINE_TAGS})\b[^<>]*+>(?=\w)", re.IGNORECASE)
# An HTML parser treats the content of these elements as raw text, including tags, or drops it.
_RAW_TEXT_TAG = re.compile(r"</?(?:title|frameset|noframes|noembed|iframe)\b[^<>]*+>", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z]{2,8}\d{0,2};)")


def is_page(text: str) -> bool:
    """Return whether `text` is a complete page. "<html> is the root element" begins like one, but is prose."""
    return bool(re.match(r"\s*<", text) and (_PAGE_START.match(text) or _PAGE_END.search(text)))


def strip_markup(text: str, is_html: bool) -> str:
    """Remove the tags of a page or a well-formed fragment, and only line breaks such as <br /> from other text."""
    if "<" in text:
        if is_html or is_page(text):
            return extract_page_text(text)
        if not _is_fragment(text):
            text = _LINE_BREAK.sub(" ", text)
        elif text.startswith("<") and text.endswith(">"):
            return extract_page_text(text)
        else:
            text = _ANY_TAG.sub(" ", _TAG_INSIDE_WORD.sub("", text))
    return _replace_entities(text)


def _is_fragment(text: str) -> bool:
    """Return whether every "<" before a letter begins a tag, and every start tag has an end tag."""
    tags = _ANY_TAG.findall(text)
    opened, closed = ({name.lower() for slash, name in tags if slash == kind} for kind in ("", "/"))
    is_balanced = bool(closed) and opened - _OPTIONAL_END_TAGS <= closed <= opened
    return is_balanced and len(tags) == len(_TAG_START.findall(text))


def strip_known_tags(text: str) -> str:
    """Remove HTML tags from a mail body, where they are markup even without an end tag."""
    if "<" in text and _KNOWN_TAG.search(text):
        text = _KNOWN_TAG.sub(" ", _TAG_INSIDE_WORD.sub("", text))
    return _replace_entities(text)


def _replace_entities(text: str) -> str:
    def decode_entity(entity: re.Match[str]) -> str:
        return unescape(entity[0]) if entity[1][0] == "#" or entity[1] in html5 else entity[0]

    return _ENTITY.sub(decode_entity, text) if "&" in text else text


def extract_page_text(page: str) -> str:
    # End an unclosed comment at the next ">", as early browsers did. An HTML5 parser would drop the rest of the page.
    if "<!--" in page and page.rfind("<!--") > (closed := page.rfind("-->")):
        page = page[: closed + 1] + page[closed + 1 :].replace("<!--", "<!")
    if "<![CDATA[" in page:  # text in XML, but a comment in HTML
        page = page.replace("<![CDATA[", " ").replace("]]>", " ")
    text = _parse_text(page := _TAG_INSIDE_WORD.sub("", page))
    return _parse_text(_RAW_TEXT_TAG.sub(" ", page)) if "<" in text and _RAW_TEXT_TAG.search(page) else text


def _parse_text(page: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page.replace("<", " <"))  # so that a tag that the parser drops still separates words
    tree.strip_tags(["script", "style"])
    return tree.root.text() if tree.root else ""
