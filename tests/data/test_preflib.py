import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import prism_jax as pj
from prism_jax.data import files

HEADER = "# NUMBER ALTERNATIVES: 3\n# NUMBER VOTERS: 5\n# ALTERNATIVE NAME 1: NA: $1\n"
CLEAN = HEADER + "3: 2,{1,3}\n2: 3\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ballots")

    def read(text, name="x.toi"):
        content = text if isinstance(text, bytes) else text.encode()
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return pj.data.read(folder / name)

    return read


@given(arrays(int, (6, 12), elements=st.integers(0, 5)), st.sampled_from([",", ", ", " ,\t"]))
def test_any_ballots_survive_a_file(read, scores, comma):
    lines, expected = [], np.zeros_like(scores)
    for count, (row, ranks) in enumerate(zip(scores, expected), 1):
        groups = [np.flatnonzero(row == score) for score in sorted(set(row) - {0})]
        for place, group in enumerate(groups, 1):
            ranks[group] = place
        texts = [comma.join(map(str, group + 1)) for group in groups]
        lines.append(f"{count}: " + comma.join(f"{{{t}}}" if "," in t else t for t in texts))
    ballots = read("\n".join(["# NUMBER ALTERNATIVES: 12", *lines]))
    np.testing.assert_array_equal(ballots.ranks, expected)
    assert ballots.counts.tolist() == [1, 2, 3, 4, 5, 6]


@given(st.text("0123:,{} -#\n", max_size=12))
def test_any_line_is_read_or_refused_in_words(read, line):
    try:
        assert read(f"# NUMBER ALTERNATIVES: 3\n1: 1\n{line}").counts.sum() >= 1
    except ValueError as error:
        assert "x.toi, line" in str(error)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), "X.TOI"),
        (CLEAN.replace("\n", "\r"), "x.toi"),
        ("Our election\n\n" + CLEAN.replace("\n", " \n\n"), "x.toi"),
        (CLEAN.replace("# NUMBER ", "#number  "), "x.toi"),
        (CLEAN, "x.toi.gz"),
    ],
)
def test_files_as_people_save_them(read, text, name):
    ballots = read(text, name)
    assert ballots.labels == ("NA: $1", "2", "3")
    assert ballots.ranks.tolist() == [[2, 1, 2], [0, 0, 1]]


def test_the_last_category_is_a_rejection(read):
    assert read(HEADER + "3: {},2,{1,3}\n2: 1,3,{}", "x.cat").ranks.tolist() == [
        [0, 2, 0],
        [1, 0, 2],
    ]
    assert read(HEADER + "5: {1,3}", "x.cat").ranks.tolist() == [[1, 0, 1]]


def test_ids_may_start_at_0(read):
    ballots = read("# NUMBER ALTERNATIVES: 2\n# ALTERNATIVE NAME 0: a\n1: 1,0")
    assert (ballots.labels, ballots.ranks.tolist()) == (("a", "1"), [[2, 1]])


def test_more_ranks_than_a_byte_holds(read):
    for n in 255, 256, 257:
        ballots = read(f"# NUMBER ALTERNATIVES: {n}\n1: " + ",".join(map(str, range(1, n + 1))))
        assert pj.envs.ballots(ballots, 1).q([n - 1]) == 1


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (HEADER + "3: 1\n\n2: 4", "x.soi", "line 6: items must be from 1 to 3"),
        (HEADER + "5: 0", "x.soi", "line 4: items must be from 1 to 3"),
        (HEADER + "5: 1,{2,1}", "x.toi", "line 4: an item is listed twice"),
        (HEADER + "5: 1,{2", "x.toi", "line 4: expected a count"),
        (HEADER + "-5: 1", "x.soi", "line 4: expected a count"),
        (HEADER + "5: 1,2", "x.soc", "line 4: a .soc or .toc ballot must rank all 3"),
        (HEADER + "3: 1,{2,3}\n2: 1,2,3", "x.cat", "line 5: expected 2 categories"),
        (HEADER + "3: 1", "x.soi", "3 voters but NUMBER VOTERS is 5"),
        (HEADER + "# NUMBER VOTERS: 6", "x.soi", "line 4: NUMBER VOTERS was already '5'"),
        ("# NUMBER ALTERNATIVES: 99999999999\n1: 1", "x.soi", "from 1 to 100,000"),
        ("# NUMBER ALTERNATIVES: 2\n" + "9" * 18 + ": 1", "x.soi", "from 1 to 2\\^53 voters"),
        ("# NUMBER ALTERNATIVES: 2\n", "x.soi", "voters, not 0"),
        ("", "x.soi", "not a PrefLib file"),
        (CLEAN.encode("utf-16"), "x.soi", "not UTF-8"),
    ],
)
def test_faults_are_named(read, text, name, message):
    with pytest.raises(ValueError, match=message):
        read(text, name)


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    for name in "x.toi", "x.toi.gz":
        assert read(CLEAN.ljust(1000), name).counts.sum() == 5
        with pytest.raises(ValueError, match="limit of 2 GiB"):
            read(CLEAN.ljust(1001), name)


def test_the_size_limit_is_not_left_to_the_last_gzip_member(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    (path := tmp_path / "x.toi.gz").write_bytes(2 * gzip.compress(b" " * 600))
    with pytest.raises(ValueError, match="limit of 2 GiB"):
        pj.data.read(path)


def test_a_cut_gzip_file_is_named(tmp_path):
    (path := tmp_path / "x.toi.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(ValueError, match="not a whole gzip file"):
        pj.data.read(path)
