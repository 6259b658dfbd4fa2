"""The options of `dataset=`."""

from aes_lightning.data.asap import AsapSource
from aes_lightning.data.asap_pooled import PooledAsapSource
from aes_lightning.data.sample import SampleSource
from aes_lightning.data.table import TableSource

AnySource = SampleSource | AsapSource | PooledAsapSource | TableSource
