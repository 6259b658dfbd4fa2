"""Naming a column, what is said of one, and the quotes of valid CSV."""

import csv
import io
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aes_lightning.errors import ChoiceError, InputError
from aes_lightning.intake.columns import named_column
from aes_lightning.io.rows import Table, column_letter
from aes_lightning.web.messages import in_field
from tests.io.making import ONE, TWO, reading
from tests.tables import triples, typed

TABLE = Table("a.csv", "line", ["Essay text", "Points", "Points", "A", "Rater 12", "Class"], [])


@pytest.mark.parametrize(
    ("name", "column"),
    [("essay", 0), ("B", 1), ("b", 1), ("C", 2), ("points (c)", 2), ("A", 3), ("E", 4), ("cl", 5)],
)
def test_a_column_by_its_name_letter_or_beginning(name, column):
    assert named_column(TABLE, name) == column


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Points", "B is 'Points', C is 'Points'. Name one by its letter"),
        ("c", "C is 'Points', F is 'Class'"),
        ("Rater 1", r"no column 'Rater 1'.*'Points \(B\)', 'Points \(C\)'"),
        ("G", "no column 'G'"),
        (" ", "no column"),
    ],
)
def test_a_name_that_fits_two_columns_or_none(name, message):
    with pytest.raises(InputError, match=message):
        named_column(TABLE, name)


def test_letters_past_z():
    assert list(map(column_letter, (25, 26, 51, 701, 702))) == ["Z", "AA", "AZ", "ZZ", "AAA"]


def test_a_letter_is_no_grade(tmp_path, caplog):
    caplog.set_level("INFO", "aes_lightning")
    path = typed(tmp_path, "Wer,Aufsatz,Note\nAnn,One.,C\nBo,Two.,B\n")
    assert [text for _, text, _ in triples(path, text="B", score="C")] == ["One.", "Two."]
    assert "taking 'C' for the column 'Note'" in caplog.text


def test_a_choice_carries_its_facts_and_is_worded_by_whoever_shows_it(caplog):
    caplog.set_level("INFO", "aes_lightning")
    with pytest.raises(ChoiceError) as raised:
        reading("a.csv", "Year 8\nid,one,two\n1,A,B\n")
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.choice == ("text", ("id", "one", "two"))
    assert str(error).endswith("Name one with --text (in training, dataset.text).")
    assert error.worded(in_field).endswith('Name one in the field "Essay column".')
    assert not caplog.records


def test_an_essay_has_its_name_and_cells():
    [essay], _ = reading("a.csv", "Surname,First name,Essay,Note,Note\nLee,Ann,Yes.,a,b\n")
    assert essay.name == "Ann Lee"
    assert list(essay.origin.cells.items())[2:] == [
        ("Essay", "Yes."),
        ("Note (D)", "a"),
        ("Note (E)", "b"),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'essay\n"One_x000D_\nTwo_x000d_Three_x000D__x000A_Four"'),
        ("a.jsonl", '{"essay": "One_x000D_\\nTwo_x000D_Three_x000D_\\r\\nFour"}'),
    ],
)
def test_an_escaped_return_is_a_line_break(name, text):
    assert reading(name, text)[0][0].text == "One\nTwo\nThree\nFour"


PIECES = st.sampled_from([*'"",,;\t|\n\n 12', "5,000", ",2\n", "\n3,", "word"])


@given(
    texts=st.lists(st.lists(PIECES, max_size=12).map("".join), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;|"),
)
def test_valid_csv_is_never_refused_for_its_quotes(texts, delimiter):
    essays = [f"A{text}z" for text in texts]
    rows = [["id", "essay", "score"], *([n, essay, 2] for n, essay in enumerate(essays))]
    csv.writer(content := io.StringIO(), delimiter=delimiter).writerows(rows)
    assert [essay.text for essay in reading("a.csv", content.getvalue())[0]] == essays


def test_quotes_that_may_join_rows_are_reported():
    essays, notes = reading("a.csv", 'id,essay,score\n1,"Open,2\n2,Next,1\n3,Shut",3\n')
    assert len(essays) == 1
    assert "the quotes make one row of lines 2 to 4" in notes


def test_a_quoted_tsv_whose_lines_look_like_rows():
    text = f'id\tessay\tscore\n1\t"A\t2\nB\tC"\t3\n2\t"{TWO}"\t1\n'
    assert [essay.text for essay in reading("a.tsv", text)[0]] == ["A\t2\nB\tC", TWO]


def test_a_question_in_every_row_is_no_essay():
    rows = (f'{ONE[:80]},"{TWO[n:]}"' for n in range(4))
    essays, _ = reading("a.csv", "\n".join(["Asked,Written", *rows]))
    assert essays[0].text == TWO
