"""A bidirectional LSTM with mean pooling."""

from pydantic import Field, PositiveInt

from aes_lightning.encoders.words.recurrent import MOST_LAYERS, RecurrentEncoder, RecurrentSettings
from aes_lightning.text.languages.codes import ENGLISH


class LSTM(RecurrentEncoder):
    name = "lstm"

    class Settings(RecurrentSettings):
        layers: PositiveInt = Field(le=MOST_LAYERS)

    def __init__(
        self, settings: Settings, words: list[str], vector_size: int, language: str = ENGLISH
    ) -> None:
        super().__init__(settings, words, vector_size, language, skips=[1] * settings.layers)
