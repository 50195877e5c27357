"""Removing the headers of mail, news and HTTP responses, and HTML markup, without changing other text."""

import re
from collections.abc import Sequence

from wekabridge.arff.lines import normalize_newlines
from wekabridge.datasets.corpora.encoding import detect_encoding
from wekabridge.datasets.corpora.markup import extract_page_text, is_page, strip_known_tags, strip_markup
from wekabridge.utils.errors import ChangedWarning, ParameterError, format_option
from wekabridge.utils.messages import emit_warning, format_count

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")

# Web crawlers and mailboxes write an extra line before the header fields.
_PREAMBLE = r"(?:(?:HTTP[/ ]\d|From \S+ .*\d\d:\d\d|WWW Alert:|Web Commander/\d).*\n(?:[ \t].*\n)*+)*+"
_HEADER_BLOCK = re.compile(rf"{_PREAMBLE}(?:[A-Za-z][\w.-]*+:.*+(?:\n[ \t]++\S.*+)*+(?:\n|\Z))++", re.ASCII)
# A ticket or a memo may begin with Date: and Subject:, but only software generates these fields.
_GENERATED_FIELD = re.compile(
    r"\n(?:message-id:\s*<|newsgroups:\s*\w+\.|mime-version:\s*\d"
    r"|content-type:\s*(?:text|multipart|application)/[\w.+-]++(?![ \t]+[a-z]+ )"
    r"|content-length:\s*\d|return-path:\s*<|received:\s*from\s+\S+\.|path:\s*\S+!"
    r"|date: \w{3,9}, .* \d\d:\d\d:\d\d gmt(?=\n)"
    r"|http/\d\.\d \d{3}|nntp-posting-host:|from:.*@(?s:.*)\nlines:\s*\d+\n)"
)
_SENDER_FIELD = re.compile(r"\nfrom:.*\w@\w|\ndate:.*\d gmt")
_MAIL_FIELD = re.compile(
    r"\n(?:from|to|cc|bcc|date|sent|subject|sender|server|reply-to|in-reply-to|organization|x-[\w-]+):.*(?:\n[ \t].*)*",
    re.I,
)
# A non-standard field such as "Problem:". Those that software adds contain a hyphen.
_CUSTOM_FIELD = re.compile(
    r"\n(?!(?:from|to|b?cc|date|sent|subject|sender|server|organization|received|references|newsgroups|path|xref|lines"
    r"|keywords|summary|distribution|originator|approved|expires|supersedes|status|connection|etag|location|pragma):)"
    r"[a-z]+:.*(?:\n[ \t].*)*",
    re.I,
)
_SUBJECT = re.compile(r"\nsubject:(.*(?:\n[ \t].*)*)", re.IGNORECASE | re.ASCII)
_HTML_CONTENT_TYPE = re.compile(r"\ncontent-type:\s*text/html")
_MIME_ENCODING_FIELD = re.compile(r"\ncontent-(?:type:\s*multipart/|transfer-encoding:\s*(?:base64|quoted-printable))")


def clean_texts(texts: list[str], mode: str, keep_headers: bool, file_names: Sequence[str] | None) -> None:
    """Apply `clean_text` to `texts` in place, with a warning if the mode is "auto" and any text changes."""
    if mode == "mail" and keep_headers:
        raise ParameterError(
            f"{format_option('clean', mode)} conflicts with {format_option('keep_headers')}.", parameter="keep_headers"
        )
    changed_count = 0
    for index, name in enumerate(file_names or [""] * len(texts)):
        texts[index] = normalize_newlines(texts[index])
        text = texts[index] = texts[index].replace("\0", "").strip()
        if mode != "none":
            is_html = mode == "html" or name.lower().endswith(_PAGE_SUFFIXES)
            texts[index] = clean_text(text, keep_headers, is_html, mode == "mail")
            changed_count += texts[index] != text
    if changed_count and mode == "auto":
        emit_warning(
            f"Headers, HTML tags or entities were cleaned from {format_count(changed_count, 'document')}. "
            f"{format_option('clean', 'none')} keeps them.",
            ChangedWarning,
        )


def clean_text(text: str, keep_headers: bool = False, is_html: bool = False, is_mail: bool = False) -> str:
    """Return the visible text. Of the headers, only the subject is kept unless `keep_headers`."""
    headers, body = split_headers(text, is_mail)
    if not headers:
        return strip_markup(text, is_html).strip()
    lowered = headers.lower()
    subject = match[1].strip() if (match := _SUBJECT.search(headers)) else ""
    if _MIME_ENCODING_FIELD.search(lowered) or "=?" in subject:
        subject, body = _read_mime(text, body)
    else:
        body = _extract_body_text(body, is_html or bool(_HTML_CONTENT_TYPE.search(lowered)))
    return f"{headers.strip() if keep_headers else subject}\n{body.lstrip()}".strip()


def split_headers(text: str, is_mail: bool = False) -> tuple[str, str]:
    """Return the header block, with a newline before each field, and the body. The block is empty for prose."""
    if not (block := _HEADER_BLOCK.match(text)):
        return "", text
    headers, body = "\n" + block[0], text[block.end() :]
    lowered = headers.lower()
    generated_count = len(_GENERATED_FIELD.findall(lowered))
    if is_mail or generated_count > 1:
        return headers, body
    if generated_count or is_page(body):
        # A ticket may quote one generated field and continue with custom fields.
        custom = "".join(_CUSTOM_FIELD.findall(headers))
        return _CUSTOM_FIELD.sub("", headers), f"{custom}\n{body}" if custom else body
    if _SENDER_FIELD.search(lowered) and len(fields := _MAIL_FIELD.findall(headers)) > 1:
        # Pasted or typed mail, in which a line such as "Problem: it jams" belongs to the body.
        return "".join(fields), _MAIL_FIELD.sub("", headers) + body
    return "", text


def _extract_body_text(body: str, is_html: bool) -> str:
    return extract_page_text(body) if "<" in body and (is_html or is_page(body)) else strip_known_tags(body)


def _read_mime(text: str, raw_body: str) -> tuple[str, str]:
    """Return the subject and the text part of an encoded or multipart message, without attachments."""
    from email import message_from_string, policy

    message = message_from_string(text, policy=policy.default)
    subject = str(message["subject"] or "")
    part = message.get_body(("plain", "html"))
    if part is None:  # only attachments, or a malformed message without its declared parts
        return subject, "" if message.is_multipart() else raw_body
    content = str(part.get_payload())
    if str(part["content-transfer-encoding"]).strip().lower() in ("base64", "quoted-printable") and content.isascii():
        data: bytes = part.get_payload(decode=True)  # type: ignore[assignment]
        try:
            content = data.decode(part.get_content_charset("utf-8"))
        except (LookupError, ValueError):  # mail often declares the wrong character set
            content = data.decode(detect_encoding(data), "replace")
    return subject, _extract_body_text(content, part.get_content_subtype() == "html")
