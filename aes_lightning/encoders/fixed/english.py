"""The features that only English has. Saved weights depend on these staying as they are."""

import re

LOWER_CASE_I = re.compile(r"\bi\b")
CONNECTIVES = {
    "adding": "also additionally besides furthermore moreover similarly likewise another",
    "contrasting": "although but despite however instead nevertheless though whereas while yet",
    "reasoning": "because consequently hence since therefore thus unless if so",
    "ordering": "first firstly second secondly third finally lastly next overall conclusion",
    "illustrating": "example instance such according especially specifically including",
}
KIND_OF = {word: kind for kind, words in CONNECTIVES.items() for word in words.split()}
LINKING = ("root_distinct_connectives", *(f"root_{kind}_share" for kind in CONNECTIVES))
# The common words are over half of an English essay, and far fewer in any other language.
LEAST_COMMON_SHARE = 0.25
