"""The options of `embedding=`: where an encoder's word vectors come from."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    PositiveInt,
    SerializationInfo,
    ValidationInfo,
    field_serializer,
    field_validator,
)

from aes_lightning.data.source import UserPath
from aes_lightning.files import content_hash
from aes_lightning.schema import Schema


class Embedding(Schema):
    name: str
    size: PositiveInt
    min_count: PositiveInt
    trainable: bool


class Word2VecEmbedding(Embedding):
    name: Literal["word2vec"]
    window: PositiveInt
    epochs: PositiveInt
    text: Literal["train", "all"]


class RandomEmbedding(Embedding):
    name: Literal["random"]


class FileEmbedding(Embedding):
    name: Literal["file"]
    path: UserPath
    content: str = Field(default="", validate_default=True)
    """The file's hash, which is filled in."""

    @field_validator("path", mode="before")
    @classmethod
    def _is_given(cls, path: Any) -> Any:
        if path is None:
            raise ValueError("embedding=file needs embedding.path=FILE")
        return path

    @field_validator("path")
    @classmethod
    def _can_be_read(cls, path: Path) -> Path:
        content_hash(path)
        return path

    @field_validator("content")
    @classmethod
    def _of_the_file(cls, _: str, info: ValidationInfo) -> str:
        return content_hash(info.data["path"]) if "path" in info.data else ""

    @field_serializer("path")
    def _has_no_bearing(self, path: Path, info: SerializationInfo) -> str | None:
        """A run's identity is its settings without defaults, and a file may move."""
        return None if info.exclude_defaults else str(path)


class GensimEmbedding(Embedding):
    name: Literal["gensim"]
    model: str = Field(pattern=r"^\w[\w.-]*$")


EmbeddingSettings = Annotated[
    Word2VecEmbedding | RandomEmbedding | FileEmbedding | GensimEmbedding,
    Field(discriminator="name"),
]
