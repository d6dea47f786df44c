import gzip
import json
from collections import Counter

import make_samples
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import prism_jax as pj

LONG = "case,item,choice\n1,NA,1\n1,null,0\n2,NA,0\n2,1.0,0\n3,null,1\n3,NA,0\n3,=$x$,0\n"
WIDE = "choice,NA,null,1.0,=$x$\nNA,1,1,0,0\nNone,1,0,1,0\nnull,1,1,0,1\n"
ITEMS = {"offered": ["NA", "null", "1.0", "=$x$"]}
LISTED = "choice,one,two,three\nNA,null,NA,\nNone,NA,,1.0\nnull,=$x$,NA,null\n"
SHOWN = {"shown": "one,two,three"}
CHOICES = {
    ("NA", "null"): (1, {"NA": 1}),
    ("1.0", "NA"): (1, {}),
    ("=$x$", "NA", "null"): (1, {"null": 1}),
}
VOTES = "left,right,winner\nx,y,left\ny,x,left\nx,y,left\nx,y,tie\nz,x,both bad\n"
TALLY = {("x", "y"): (4, {"x": 2.5, "y": 1.5}), ("x", "z"): (1, {"x": 0.5, "z": 0.5})}


def content(log):
    """Each set's rounds and its items' wins, by name."""
    names, result = np.array(log.labels)[log.entry_item], {}
    for row in np.flatnonzero(log.rounds):
        own = log.entry_set == row
        wins = {name: count for name, count in zip(names[own], log.wins[own]) if count}
        result[tuple(sorted(names[own]))] = log.rounds[row], wins
    return result


@pytest.fixture
def read(tmp_path):
    def read(text, name="x.csv", **options):
        packed = gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
        (tmp_path / name).write_bytes(packed)
        return pj.data.read(tmp_path / name, **options)

    return read


@given(arrays(int, (9, 4), elements=st.integers(0, 2)), st.booleans(), st.randoms())
def test_a_long_log_keeps_every_round(cells, has_users, random):
    cells[:, 0] = cells[:, 0].clip(1)  # 0 is not shown, 1 is shown and 2 is clicked.
    rows = [(case // 2, case % 2, "abcd"[i], cells[case, i] == 2) for case, i in np.argwhere(cells)]
    random.shuffle(rows)
    frame = pd.DataFrame(rows, columns=["who", "task", "item", "click"])
    frame["visit"] = 2 * frame.who + frame.task
    log = pj.data.read(frame, **{"case": "task", "user": "who"} if has_users else {"case": "visit"})
    expected = {}
    for row in cells:
        shown, clicked = (tuple("abcd"[i] for i in np.flatnonzero(row > x)) for x in (0, 1))
        rounds, wins = expected.get(shown, (0, Counter()))
        expected[shown] = rounds + 1, wins + Counter(clicked)
    assert content(log) == expected
    assert log.copies.sum() == (5 if has_users else 9)
    assert (log.rewards == "independent") == ((cells == 2).sum(1).max() > 1)
    assert log.has_no_choice == ((cells == 2).sum(1).min() == 0)


def head(text, change):
    header, rest = text.split("\n", 1)
    return f"{change(header)}\n{rest}"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (LONG, {}, CHOICES),
        (WIDE, ITEMS, CHOICES),
        ("choice,x,y\nx,1,1\n2,1,1\n", {}, {("x", "y"): (2, {"x": 1, "y": 1})}),
        (LISTED, SHOWN, CHOICES),
        (VOTES, {}, TALLY),
    ],
)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " | "),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "Survey, 2024,,\nChoice\n\n" + text.replace("\n", "\n\n,,\n"),
        lambda text: text.replace("\n", ",,\n"),
        lambda text: text.replace("\n", ",note\n").replace("note", "", 1),
        lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
        lambda text: head(text, lambda h: h.replace("choice", "CHOICE").replace("left", "Left ")),
        lambda text: "".join(f"{i or ''},{line}" for i, line in enumerate(text.splitlines(True))),
    ],
)
def test_files_as_people_save_them(read, text, options, expected, saved):
    for name in "x.csv", "x.tsv.gz":
        assert content(read(saved(text), name, **options)) == expected


def test_no_choice_has_many_spellings(read):
    expected = {("a", "b"): (2, {"b": 1})}
    logs = [
        read("choice,a,b\n2.0,TRUE,yes\n0,1,1\n9,0,0", none=0, skip=9, offered=[*"ab"]),
        read("choice,a,leave,b\nB,1,1,1\n2,1,1,1", none="Leave", offered=["a", "leave", "b"]),
        read("y,id,b,a\n2,7,1,1\n,8,1,1", choice="Y", offered=["a", "b"], none=""),
        read(
            "case,alt,chosen\n1,a,0\n1,b,1\n1,-,0\n2,a,0\n2,b,0\n2,-,1\n3,c,?", none="-", skip="?"
        ),
        pj.data.read(
            pd.DataFrame({"choice": [2, np.nan], "a": [True, True], "b": [1, 1]}),
            none="",
            offered=[*"ab"],
        ),
        read("choice,x,y,z\nB,a,b,0\n0.0,0,b,a\n?,,,", shown=[*"xyz"], none=0, skip="?"),
        read("case,item,choice\n1,a,0\n1,b,1\n2,a,0\n2,b,0\n2,,1", none=""),
        read("case,item,choice\n1,a,0\n1,b,1\n2,a,0\n2,b,0\n2,-1.0,1", none=-1),
        read("left,right,winner\na,b,b\na,b,\na,b,-", none="", skip="-"),
        read("left,right,winner\na,b,b\na,b,0.0\na,b,", none=0, skip=""),
        read(
            "left,right,winner\na,b,right\na,b,Tie (bothbad)\na,b,tie", none="both_bad", skip="tie"
        ),
    ]
    assert [content(log) for log in logs] == [expected] * len(logs)


def test_an_item_may_be_named_none(read):
    for log in (
        read("choice,None,b\nNone,1,1", offered=["None", "b"]),
        read("choice,x,y\nnone,None,b", shown=[*"xy"]),
        read("case,item,choice\n1,None,1\n1,b,0"),
    ):
        assert content(log) == {("None", "b"): (1, {"None": 1})}


def test_a_log_says_which_columns_it_read(read):
    log = read(",left,right,winner,Worker,prompt\n0,a,b,tie,7,hi\n1,a,b,tie,7,ho")
    assert log.copies.tolist() == [1]
    assert log.columns == (
        "Columns: first = left; second = right; winner; user = Worker. Not used: prompt."
    )


def test_many_batches_and_long_sets(read):
    rng = np.random.default_rng(0)
    offered = np.ones((120, 70), int)  # As digits, 70 items are far past 64 bits.
    offered[np.arange(120), rng.integers(1, 70, 120)] = 0
    frame = pd.DataFrame(offered).add_prefix("i")
    text = frame.assign(choice="i0").to_csv(index=False)
    log = read(text, offered=frame.columns)
    sets, counts = np.unique(offered, axis=0, return_counts=True)
    assert dict(zip(map(tuple, log.offered.toarray()), log.rounds)) == dict(
        zip(map(tuple, sets), counts)
    )
    with pytest.raises(ValueError, match="line 123: column 'choice' has 'x'"):
        read(text + "\n" + "1," * 70 + "x", offered=frame.columns)


def test_accents_and_spaces_have_one_spelling(read):
    log = read("left,right,winner\nCaf\xe9 1,b,left\nCafe\u0301\xa01,b,left")
    assert log.labels == ("b", "Caf\xe9 1")
    ballots = read("# NUMBER ALTERNATIVES: 1\n# ALTERNATIVE NAME 1: e\u0301\xa01\n1: 1", "x.soi")
    assert ballots.labels == ("\xe9 1",)
    assert content(read(LONG.replace("2,NA", "\uff12,NA"))) == CHOICES


def test_items_named_by_numbers_are_not_positions(read):
    assert content(read("choice,2,1\n1,1,1", offered=[2, 1])) == {("1", "2"): (1, {"1": 1})}


def test_votes_in_every_layout(read):
    arena = {"models": ["x", "y", "z"], "X": [[0, 1], [0, 2]], "Y": [[2, 1, 1, 0], [0, 0, 0, 1]]}
    header, *rows = (line.split(",") for line in VOTES.splitlines())
    logs = [
        read(json.dumps(arena), "x.json"),
        read(json.dumps([dict(zip(header, row)) for row in rows]), "x.json"),
        read("a,b,wins_a,wins_b,ties,both_bad\nx,y,2,0,0,0\ny,x,1,0,1,0\nx,z,0,0,0,1\nq,x,0,0,0,0"),
        read("model_a,model_b,winner,count\nx,y,X,2\nx,y,y,1\nx,y,Draw,1\nx,z,neither,1"),
        read("\n".join(json.dumps(dict(zip(header, row))) for row in rows), "x.jsonl"),
        read("a,b,a_wins,b_wins,draw,neither\nx,y,2,1,1,0\nx,z,0,0,0,1"),
        read(VOTES.replace(",left\n", ",Model_A\n")),
    ]
    assert [content(log) for log in logs] == [TALLY] * len(logs)
    assert logs[2].labels == ("x", "y", "z")


def test_winners_are_all_names_or_all_sides(read):
    by_name = read("left,right,winner\nB,A,A\nC,A,C")
    by_side = read("left,right,winner\nB,A,B\nC,D,A\nD,A,right")
    assert content(by_name) == {("A", "B"): (1, {"A": 1}), ("A", "C"): (1, {"C": 1})}
    assert content(by_side)["A", "B"] == (1, {"A": 1})


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Title\n\n" + LONG + "4,a", {}, "line 11: it has 2 fields but the header has 3"),
        (WIDE + "NA,1,1,0,0,1", {}, "line 5: it has 6 fields"),
        ('case,item,choice\n1,"a\nb",1\n\n1,c,2', {}, "line 5: column 'choice' has '2'"),
        (LONG + '4,"a,1\n4,b,0', {}, "line 9: unexpected end of data"),
        (LONG + "1,NA,0", {}, "line 9: case '1' shows 'NA' twice"),
        (LONG + "4,,0", {}, "line 9: column 'item' is empty"),
        (LONG + "4,na,0", {}, "line 9: 'na' and 'NA' look like one item"),
        (LONG, {"none": "nothing"}, "no item is 'nothing'"),
        (LONG + "4,None,1\n4,NA,1", {"none": "None"}, "line 9: case '4' chose both"),
        ("case,item,choice,count\n1,a,1,2\n1,b,0,3", {}, "line 3: case '1' has two counts"),
        ("case,item,choice,Item\n1,a,1,b", {}, "line 1: both 'item' .column 2. and 'Item'"),
        ("choice,a,b,urban\n1,1,1,1\n2,1,1,0", {}, "'urban' is never chosen.*offered="),
        ("choice,a,b\n1,1,1", {"offered": ["a", "choice"], "choice": "choice"}, "named twice"),
        (LONG, {"user": ["case", "item"]}, "user must name a column"),
        ("left,right,winner,N\nx,y,x,30", {}, "line 1: column 'N' may count the votes"),
        (VOTES + "x,y,1", {"skip": -1}, "line 7: the winner '1' must be"),
        (LISTED + "1.0,NA,null,", SHOWN, "line 5: '1.0' is chosen but not shown"),
        (LISTED + "2,NA,null,", SHOWN, "line 5: column 'choice' has '2'"),
        (LISTED + "NA,NA,NA,", SHOWN, "line 5: an item is shown twice"),
        (LISTED + "none,,,", SHOWN, "line 5: no item is shown"),
        (LISTED, {}, "line 2: column 'one' has 'null'.*shown="),
        ("choice,a,a\n1,1,1", {}, "distinct names"),
        ("choice,a,b\n0,1,1", {}, "line 2: column 'choice' has '0'.*none=.*skip="),
        ("choice,a,b\n2,1,0", {}, "line 2: 'b' is chosen but not offered"),
        ("choice,a,b\nnone,0,0", {}, "line 2: no item is offered"),
        ("choice,a,b\n,1,1", {}, "line 2: column 'choice' has ''.*none=.*skip="),
        (LONG + "4,\uff2eA.,0", {}, "line 9: .* and 'NA' look like one item"),
        ("choice,a,price\n1,1,3.5", {}, "line 2: column 'price' has '3.5'.*offered="),
        ('choice,a,count\n1,1,"1,000"', {}, "line 2: column 'count' has '1,000'"),
        ("choice,a,count\n1,1,-1", {}, "line 2: column 'count' has '-1'"),
        ("choice,a,count\n1,1,0", {}, "from 1 to 2\\^53 choices, not 0"),
        ("choice,a,b\n", {}, "a header but no rows"),
        ("", {}, "found no header"),
        (LONG, {"item": "product"}, "found no header.*item=product"),
        (LONG, {"item": "item", "winner": "choice"}, "no layout has"),
        (VOTES + "x,y,1", {}, "line 7: the winner '1' must be"),
        (VOTES + "x,x,tie", {}, "line 7: 'x' is compared with itself"),
        (VOTES, {"none": "both_bda"}, "no vote is 'both_bda'"),
        ("left,right,winner\nB,A,A", {}, "line 2: the winner 'A' is also an item's name"),
    ],
)
def test_faults_are_named(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[0, -1]], [[1, 1]], "row 0: X must be from 0 to 1"),
        ([0], [[1, 1]], "row 0: X must hold two"),
        ([[0, 1]], [[1]], "row 0: Y must hold 2, 3 or 4"),
        ([[0, 1]], [[1, 0.5]], "row 0: column 'second_wins' has '0.5'"),
        ([[0, 1]], [[1, [2]]], "row 0: column 'second_wins' has"),
        ([[0, 1]], [], "X as long as Y"),
    ],
)
def test_faults_in_json_are_named(read, x, y, message):
    with pytest.raises(ValueError, match=message):
        read(json.dumps({"models": ["a", "b"], "X": x, "Y": y}), "x.json")


def test_a_frame_names_its_row_and_keeps_case():
    frame = pd.DataFrame({"left": ["a", "A"], "right": "b", "winner": ["a", "A"]}, ["p", "q"])
    assert content(pj.data.read(frame))["A", "b"] == (1, {"A": 1})
    with pytest.raises(ValueError, match="row q: column 'winner' is empty"):
        pj.data.read(frame.assign(winner=["a", None]))
    with pytest.raises(TypeError, match="unknown column role 'winer'"):
        pj.data.read(frame, winer="winner")


def test_the_samples_are_what_their_script_makes(tmp_path):
    make_samples.main(tmp_path)
    for name in "ballots", "choices", "votes":
        text = pj.data.sample(name).read_text()
        assert text == (tmp_path / pj.data.sample(name).name).read_text()
        assert "Synthetic" in text.splitlines()[0]
