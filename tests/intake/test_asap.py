from collections import Counter

import pytest

from aes_lightning import InputError
from aes_lightning.intake.corpora.asap import AsapSource, read_asap
from aes_lightning.text.cleaning import clean
from aes_lightning.training.task import load_task

HEADER = "essay_id\tessay_set\tessay\tdomain1_score"
ROWS = [
    '1\t3\t"Never closed, at the café.\t1',
    '2\t3\t"He said ""go"", so we went."\t3',
    '3\t1\tThey have "quiet rooms"\t12',
]
TEXTS = ['"Never closed, at the café.', 'He said "go", so we went.', 'They have "quiet rooms"']


def test_the_real_file(shared):
    essays = {e.id: e for e in read_asap(shared / "data/asap/training_set_rel3.tsv").essays}
    assert len(essays) == 12_978
    assert essays["10534"].scores == (1,)
    sizes = Counter(essay.prompt for essay in essays.values())
    assert [sizes[p] for p in "12345678"] == [1783, 1800, 1726, 1772, 1805, 1800, 1569, 723]
    assert essays["1"].extras == {"rater1_domain1": "4", "rater2_domain1": "4"}


def test_the_published_folds(shared):
    folder = shared / "data/asap"
    source = AsapSource(name="asap", path=folder / "training_set_rel3.tsv", folds=folder)
    task = load_task(source, ["3"], fold=0)
    assert [len(task.split.train), len(task.split.dev), len(task.split.test)] == [1035, 345, 346]
    assert {e.id for e in task.split.test} <= set(
        (folder / "fold_0/test_ids.txt").read_text().split()
    )
    assert str(task.traits[0].scale) == "0 to 3"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("top", [[HEADER], ["ASAP\t\t", "", HEADER.upper(), "\t\t\t"]])
def test_a_line_is_an_essay_however_the_file_was_saved(tmp_path, encoding, line_end, top):
    (tmp_path / "a.tsv").write_bytes(line_end.join([*top, *ROWS, ""]).encode(encoding))
    essays = read_asap(tmp_path / "a.tsv").essays
    assert [clean(essay.text) for essay in essays] == TEXTS
    assert [essay.scores for essay in essays] == [(1,), (3,), (12,)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("4\t3\tToo good.\t4", "line 5: domain1_score is 4; set 3 is scored 0 to 3"),
        ("4\t3\tNo score.\t", "line 5: domain1_score is empty"),
        ("4\t3\tA code.\tOT", "line 5: domain1_score is 'OT'"),
        ("4\t9\tNo such set.\t1", "line 5: essay_set is '9'"),
        ("4\t3\tA tab\t2\t1", "line 5 has 5 fields"),
        ("4\t3\tCut sh", "line 5 has 3 fields"),
        ("1\t3\tAgain.\t1", "line 5: essay_id 1 is there twice"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (tmp_path / "a.tsv").write_text("\n".join([HEADER, *ROWS, row]), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read_asap(tmp_path / "a.tsv")


def test_a_missing_or_wrong_file_says_where_asap_is(tmp_path):
    (tmp_path / "other.csv").write_text("id,essay\n1,Hello")
    for path in (None, tmp_path / "absent.tsv", tmp_path, tmp_path / "other.csv"):
        with pytest.raises(InputError, match=r"kaggle\.com/c/asap-aes"):
            AsapSource(name="asap", path=path).read()
