"""The JSON metadata that follows WEKA's objects in a model file. The Java tasks do not parse it."""

import json
from typing import Any, NamedTuple, Self

from wekabridge.utils.errors import InputError

MODEL_FORMAT = 2


class ModelMetadata(NamedTuple):
    schema: dict[str, Any] | None = None  # from `Schema.to_json`
    class_type: str | None = None  # "boolean", "integer", "float" or "string", which is also the default

    def to_json(self) -> str:
        return json.dumps({"format": MODEL_FORMAT, **self._asdict()})

    @classmethod
    def from_json(cls, text: str, model_name: str) -> Self:
        """Parse `text`, which is empty if WEKA saved the model. Format 1 has only a vocabulary, and no "format" key."""
        try:
            record = json.loads(text or "{}")
            if "format" not in record:
                return cls(schema=record or None)
            if record["format"] <= MODEL_FORMAT:
                return cls(**{name: record[name] for name in cls._fields if name in record})
        except (ValueError, TypeError):
            raise InputError(f"{model_name} has invalid metadata. Save the model again.") from None
        raise InputError(
            f"{model_name} has model format {record['format']}, but this release reads formats up to {MODEL_FORMAT}. "
            "Upgrade wekabridge."
        )
