"""A bidirectional LSTM with mean pooling."""

from pydantic import Field, PositiveInt

from aes_lightning.encoders.words.recurrent import MOST_LAYERS, RecurrentEncoder, RecurrentSettings


class LSTM(RecurrentEncoder):
    name = "lstm"

    class Settings(RecurrentSettings):
        layers: PositiveInt = Field(le=MOST_LAYERS)

    def __init__(self, settings: Settings, words: list[str], vector_size: int) -> None:
        super().__init__(settings, words, vector_size, skips=[1] * settings.layers)
