"""One transaction, which has a method for each thing that is read or written."""

from aes_lightning.workbench.store.margins import Margins
from aes_lightning.workbench.store.submissions import Submissions


class Transaction(Submissions, Margins):
    """The store at one moment. `Store.reading` and `Store.writing` give one."""
