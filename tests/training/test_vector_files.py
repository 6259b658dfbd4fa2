"""Word vectors from people's files, and by name."""

import gzip
import hashlib
import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
from gensim import downloader
from gensim.models import KeyedVectors

import aes_lightning
from aes_lightning import InputError
from aes_lightning.experiments.resuming import describe_run
from aes_lightning.training.embeddings import downloaded, word_vectors
from aes_lightning.training.embeddings.vector_file import read_vectors
from aes_lightning.training.settings.composition import compose_settings
from aes_lightning.training.settings.schema import Settings
from aes_lightning.training.ways_in import task_of
from tests.running import train_tiny, untrained

INPUTS = Path(__file__).parents[1] / "inputs"
RIGHT = {"library": [0.4, 0.5, -0.6], ",": [0.7, 0.8, 0.9]}
TEXT = "the 0.1 -0.2 0.3\nlibrary 0.4 0.5 -0.6\n, 0.7 0.8 0.9\n"


def binary(between=b"\n"):
    rows = {"the": [0.1, -0.2, 0.3], **RIGHT}.items()
    return b"3 3\n" + b"".join(
        b"%s %s%s" % (w.encode(), np.array(v, "<f4").tobytes(), between) for w, v in rows
    )


def read(tmp_path, content, words=RIGHT, size=3):
    (tmp_path / "v").write_bytes(content if isinstance(content, bytes) else content.encode())
    found = read_vectors(tmp_path / "v", words, size)
    return {word: vector.astype(float).round(6).tolist() for word, vector in found.items()}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "content",
    [
        *(path.read_bytes() for path in sorted(INPUTS.glob("vectors-*.txt"))),
        binary(),
        binary(between=b""),
        TEXT.replace(" ", "\t").encode(),
        TEXT.replace(" ", "  ").replace("\n", "\r\n\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        f"3 3\n{TEXT}".encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        f"4 3\nnew été 1 2 3\n{TEXT}".encode(),
        f"4 3\ncafé 1 2 3\n{TEXT}".encode("cp1252"),
        f"Library 1 1 1\nlibrary 66 0 0 0\n  1 1 1\n\x85 1 1 1\n{TEXT}".encode(),
        f"1,000 1 1 1\n{TEXT}, 2 2 2".encode(),
        TEXT.replace("library", "Library").encode(),
    ],
    ids=lambda content: hashlib.sha1(content).hexdigest()[:6],
)
def test_each_way_of_saving_gives_the_wanted_rows(tmp_path, content, pack):
    assert read(tmp_path, pack(content)) == RIGHT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("the 0.1 0.2\n", "line 1 has 2 numbers after its word, and embedding.size is 3"),
        ("the 0.1 0.2 0.3 0.4\n", "line 1 has 4 numbers after its word"),
        ("3 50\n", "line 1 says that the vectors are 50 wide"),
        (f"{TEXT}unwanted 0.1 0.", "line 4 has 2 numbers"),
        (f"{TEXT}\nunwanted 0.1 0.2 0.3 0.4", "line 5 has 4 numbers"),
        (TEXT.replace("0.5", "0.5x"), "line 2: '0.5x' is not a number"),
        (TEXT.replace("0.5", "nan"), "line 2 has a value that is not finite"),
        (TEXT.replace(".", ","), "line 1"),
        ("\n", "has no vectors"),
        (binary()[:-5], "vector 3 of 3: the file is damaged or cut short"),
        (binary().replace(b"3 3", b"2 3"), "goes on after the 2 vectors"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "is damaged or cut short"),
        (b"PK\x03\x04", "is a ZIP archive"),
        (b"\x80\x04\x95\x00", "is not a file of word vectors"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_line_that_may_have_a_value_too_many_is_warned_of(tmp_path, caplog):
    assert "library" not in read(tmp_path, TEXT.replace("library", "library 0"))
    assert "line 2 is read as the word 'library 0'" in caplog.text


def test_a_file_with_fewer_rows_than_its_header_counts_is_warned_of(tmp_path, caplog):
    assert read(tmp_path, f"400 3\n{TEXT}") == RIGHT
    assert "has 3 vectors, and its header says 400" in caplog.text


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_file_of_several_blocks_from_gensim_is_read_as_it_was_written(tmp_path, is_binary):
    written = KeyedVectors(100)
    written.add_vectors(
        [f"é{n}" for n in range(3000)], np.random.default_rng(0).normal(size=(3000, 100))
    )
    written.save_word2vec_format(tmp_path / "v", binary=is_binary)
    found = read_vectors(tmp_path / "v", written, 100)
    assert np.array_equal([found[word] for word in written.index_to_key], written.vectors)


@pytest.mark.parametrize("size", [100, 300])
def test_real_glove_lines_are_read_as_gensim_reads_them(shared, size):
    path = shared / f"data/glove/glove.6B.{size}d.sample.txt.gz"
    theirs = KeyedVectors.load_word2vec_format(path, no_header=True)
    ours = read_vectors(path, theirs, size)
    assert np.array_equal([ours[word] for word in theirs.index_to_key], theirs.vectors)


def from_file(path):
    return ["+model=ffn_fixed", "embedding=file", f"embedding.path={path}", "embedding.size=3"]


def test_a_run_keeps_a_files_vectors_fixed_and_says_how_many_it_found(tmp_path, caplog):
    caplog.set_level(logging.INFO, "aes_lightning")
    run = train_tiny(tmp_path / "run", *from_file(INPUTS / "vectors-header.txt"))
    bag = aes_lightning.load(run).model.encoder.inner
    assert bag.embedding.weight[bag.rows["library"]].tolist() == pytest.approx(RIGHT["library"])
    assert f"has 3 of the vocabulary's {len(bag.rows):,} words" in caplog.text


def test_a_run_is_identified_by_a_files_content_and_not_its_path(tmp_path):
    task = task_of(compose_settings([]))

    def identity(name, content):
        (tmp_path / name).write_text(content)
        settings = compose_settings(from_file(tmp_path / name))
        assert Settings(**settings.model_dump(mode="json")) == settings
        run = describe_run(settings, task)
        assert str(tmp_path) not in run.model_dump_json()
        return run.id

    first = identity("a.txt", TEXT)
    assert identity("moved (2), é.txt", TEXT) == first != identity("a.txt", f"{TEXT}a 1 2 3")


@pytest.mark.parametrize(
    "embedding", [["embedding=random"], from_file(INPUTS / "vectors-header.txt")]
)
def test_the_vocabulary_is_of_training_essays_only(tmp_path, embedding):
    settings = compose_settings(["+model=ffn_fixed", *embedding, "embedding.min_count=1"])
    task = task_of(settings)
    words = untrained(settings)[0].network.encoder.inner.rows
    text = " ".join(essay.text for essay in task.split.train).lower()
    assert all(word in text for word in words if word.isalpha())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """gensim's real downloader, with a folder in place of its hosts."""
    name, served = "glove-wiki-gigaword-3", tmp_path / "served"
    (served / name).mkdir(parents=True)
    (served / name / "__init__.py").write_text("raise SystemExit('downloaded code was run')")
    (served / name / f"{name}.gz").write_bytes(packed := gzip.compress(TEXT.encode()))
    entry = {"file_name": f"{name}.gz", "checksum": hashlib.md5(packed).hexdigest(), "parts": 1}
    (served / "list.json").write_text(json.dumps({"models": {name: entry}, "corpora": {}}))
    listing = ((served / "list.json").as_uri(), "utf-8")
    monkeypatch.setattr(downloader._load_info, "__defaults__", listing)
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", served.as_uri())
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "gensim-data"))
    return served


def test_glove_is_downloaded_once_at_the_presets_size(mirror, capsys):
    paper = compose_settings(["+model=ffn_fixed", "embedding=glove"]).embedding
    assert (paper.model, paper.trainable) == ("glove-wiki-gigaword-200", False)
    settings = compose_settings(["+model=ffn_fixed", "embedding=glove", "embedding.size=3"])
    for _ in range(2):
        words, vectors, _ = word_vectors(settings.embedding, ["a library"] * 2, [], None)
        assert vectors[words.index("library")].tolist() == pytest.approx(RIGHT["library"])
        shutil.rmtree(mirror, ignore_errors=True)
    assert capsys.readouterr().out == ""


def test_a_download_that_cannot_be_made_says_why(mirror):
    with pytest.raises(InputError, match=r"no vectors 'glove'\. It has: glove-wiki-gigaword-3\."):
        downloaded("glove")
    shutil.rmtree(mirror)
    with pytest.raises(InputError, match=r"Cannot download .* use embedding=file"):
        downloaded("glove-wiki-gigaword-3")
