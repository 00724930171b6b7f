"""The lossless file layer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiwright.base.errors import InvalidFile, LimitExceeded
from kiwright.sexpr import Bare, node, parse

texts = st.text(st.sampled_from('ab ()"\\\n\r\t#é板') | st.characters(exclude_characters="\0", codec="utf-8"))
heads = st.from_regex("[a-z_]{1,6}", fullmatch=True)
trees = st.recursive(
    st.tuples(heads, st.lists(texts, max_size=3), st.just([])),
    lambda inner: st.tuples(heads, st.lists(texts, max_size=2), st.lists(inner, max_size=4)),
    max_leaves=12,
)


def build(tree):
    head, atoms, children = tree
    return node(head, *atoms, *map(build, children))


def unbuild(held):
    return held.head, held.atoms, [unbuild(child) for child in held.children()]


@given(trees)
def test_what_is_written_is_read_back(tree):
    assert unbuild(parse(build(tree).to_bytes())) == tree


@given(trees, texts, st.data())
def test_an_edit_changes_one_list_and_its_reversal_restores_every_byte(tree, text, data):
    original = build(tree).to_bytes().replace(b"\n", data.draw(st.sampled_from([b"\n", b"\r\n", b" \n"])))
    document = parse(original)
    target = data.draw(st.sampled_from([document, *document.walk()]))
    added = target.add(node("added", text))
    assert unbuild(parse(document.to_bytes())) == unbuild(document) != tree
    target.remove(added)
    assert document.to_bytes() == original


@given(st.lists(st.tuples(st.text("abc", max_size=3), st.sampled_from(["", "a", "ab", "c", None]))))
def test_each_addition_follows_the_last_of_the_kinds_named(edits):
    document, expected = parse(b"(file (a) (b))"), ["a", "b"]
    for added, after in edits:
        if after is None:
            document.remove(*added)
            expected = [head for head in expected if head not in added]
            continue
        document.extend(map(node, added), after)
        place = max((n + 1 for n, head in enumerate(expected) if head in after), default=len(expected))
        expected[place:place] = added
    assert [child.head for child in parse(document.to_bytes()).children()] == expected


@given(trees, st.data())
def test_a_truncated_file_is_never_half_read(tree, data):
    whole = build(tree).to_bytes()
    with pytest.raises(InvalidFile):
        parse(whole[: data.draw(st.integers(0, len(whole) - 1))])


def test_spelling_spacing_and_line_ends_stay():
    document = parse(b'(a\r\n  (n 1.50  -0)\r\n# a (comment\r\n  (b "x")\r\n)\r\n')
    document.child("n").set_atom(1, 2)
    document.add(node("c", node("d", Bare("yes"))))
    expected = b'(a\r\n  (n 1.50  2)\r\n# a (comment\r\n  (b "x")\r\n  (c\r\n    (d yes)\r\n  )\r\n)\r\n'
    assert document.to_bytes() == expected


def test_a_keyword_that_is_not_one_is_quoted():
    assert parse(node("a", Bare("x) (y")).to_bytes()).atoms == ["x) (y"]


def test_deep_nesting_is_refused():
    with pytest.raises(LimitExceeded):
        parse(b"(a" * 100_000 + b")" * 100_000)
