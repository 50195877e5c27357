"""Parse the common subset of ARFF header syntax. WEKA's loader parses the rest."""

import re
from collections.abc import Iterator
from itertools import chain

from wekabridge.arff import dates
from wekabridge.arff.quoting import VALUE_PATTERN, UnsupportedSyntaxError, unquote_value
from wekabridge.arff.table import Attribute

# liac-arff's header parser is not used: it misreads escaped and quoted names, and takes hours on some label lists.
_LINE_END = r"[ \t]*+(?:%.*)?$"
_DATA_LINE = re.compile(rf"\n[ \t]*+(?i:@data){_LINE_END}", re.M)
_HEADER_LINE = re.compile(
    rf"""^[ \t]*+(?:
        (?i:@attribute)[ \t]++({VALUE_PATTERN})(?:
            [ \t]++((?i:numeric|real|integer|string))
          | [ \t]*+(\{{(?:[ \t,]++|{VALUE_PATTERN})*+\}})
          | [ \t]++((?i:date))(?:[ \t]++({VALUE_PATTERN}))?
        ){_LINE_END}
      | (?i:@relation)[ \t]++({VALUE_PATTERN}){_LINE_END}
      | %.* | (.+)
    )""",
    re.M | re.X,
)
_find_values = re.compile(VALUE_PATTERN).findall


def split_header(blocks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Return the text up to the end of the @data line, and the remaining blocks."""
    header_blocks: list[str] = []
    for block in blocks:
        if match := _DATA_LINE.search("\n" + block):
            return "".join([*header_blocks, block[: match.end()]]), chain([block[match.end() :]], blocks)
        if not header_blocks and not block.lstrip().startswith(("@", "%")):
            break
        header_blocks.append(block)
    raise UnsupportedSyntaxError("no @data line")


def parse_header(text: str) -> tuple[str, list[Attribute]]:
    """Return the relation name and the attributes."""
    relation, attributes = None, []
    for name, kind, label_list, date_keyword, pattern, relation_name, unmatched in _HEADER_LINE.findall(text)[:-1]:
        if unmatched.strip(" \t") or (name and relation is None) or (relation_name and relation is not None):
            raise UnsupportedSyntaxError(unmatched)
        if kind:
            attributes.append(Attribute(unquote_value(name), "string" if kind.lower() == "string" else "numeric"))
        elif label_list:
            labels = tuple(map(unquote_value, _find_values(label_list)))
            if len(set(labels)) < len(labels):
                raise UnsupportedSyntaxError(label_list)
            attributes.append(Attribute(unquote_value(name), "nominal", labels))
        elif date_keyword:
            if not dates.get_codec(date_format := unquote_value(pattern) if pattern else dates.ISO_SECONDS):
                raise UnsupportedSyntaxError(pattern)
            attributes.append(Attribute(unquote_value(name), "date", date_format=date_format))
        elif relation_name:
            relation = unquote_value(relation_name)
    if relation is None or not attributes or len({attribute.name for attribute in attributes}) < len(attributes):
        raise UnsupportedSyntaxError("no relation, no attributes, or a duplicate attribute name")
    return relation, attributes
