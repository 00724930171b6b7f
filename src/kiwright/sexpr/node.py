"""A list in a file. It is parsed when first touched, and keeps its bytes until it is edited."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, NamedTuple, Protocol, TypeVar

from kiwright.sexpr.atoms import ATOM, Value, decode, encode
from kiwright.sexpr.index import Source

_OPENING = re.compile(rb'\(?\s*([^\s()"]*)')
_FIRST_ATOM = re.compile(rb"\s*(%s)" % ATOM.pattern)
_FIRST_INDENT = re.compile(rb"\n([ \t]+)\(")
_HEADS: dict[bytes, str] = {}
_Piece = bytes | memoryview


class Style(NamedTuple):
    newline: bytes = b"\n"
    indent: bytes = b"\t"

    def line(self, depth: int) -> bytes:
        return self.newline + self.indent * depth


class Node:
    """`(head atom ... (child ...) ...)`. Read it freely; change it only through its methods."""

    __slots__ = (
        *("_atoms", "_by_head", "_children", "_depth", "_edited", "_elements", "_end", "_gaps"),
        *("_places", "_source", "_start", "head", "memo", "parent"),
    )

    def __init__(
        self,
        head: str,
        parent: "Node | None" = None,
        source: Source | None = None,
        start: int = 0,
        end: int = 0,
        depth: int = 0,
    ) -> None:
        self.head = head
        self.parent = parent
        # What views have derived from this list. Any edit in or below it clears this.
        self.memo: dict[Any, Any] | None = None
        self._source, self._start, self._end, self._depth = source, start, end, depth
        self._edited = False
        self._atoms: list[str] | None = None
        self._children: list[Node] | None = None
        self._by_head: dict[str, list[Node]] | None = None
        # Set for a new or rearranged list: raw atoms and children in order. `_gaps` then holds the
        # text before each and before the closing parenthesis, or None where the style decides.
        self._elements: list[bytes | Node] | None = None
        self._gaps: list[bytes | None]
        # With them, where `extend` last found each set of heads to end.
        self._places: dict[frozenset[str], int]

    # Reading

    @property
    def atoms(self) -> list[str]:
        """The atoms after the head, as text."""
        if self._atoms is None:
            self._atoms = [decode(token) for token in self._tokens()]
        return self._atoms

    def atom(self, index: int = 0, default: str = "") -> str:
        # The name of a large list is read without looking at its children.
        unread = self._source if index == 0 and self._atoms is None and self._elements is None else None
        if unread and (first := _FIRST_ATOM.match(unread.text, self._body_start(), self._end)):
            return decode(first[1])
        atoms = self.atoms
        return atoms[index] if index < len(atoms) else default

    def children(self, *heads: str) -> list["Node"]:
        """The child lists in order, or those with one of these heads. Never change the result."""
        if self._children is None:
            self._children = self._find_children()
        if not heads:
            return self._children
        if len(heads) > 1 or len(self._children) < 200:
            return [child for child in self._children if child.head in heads]
        if self._by_head is None:
            by_head: dict[str, list[Node]] = {}
            for child in self._children:
                by_head.setdefault(child.head, []).append(child)
            self._by_head = by_head
        return self._by_head.get(heads[0], [])

    def child(self, *heads: str) -> "Node | None":
        if self._children is None and self._elements is not None and self.parent is None:
            # Listing a file's items again after each edit would make a run of edits quadratic.
            return next((one for one in self._elements if isinstance(one, Node) and one.head in heads), None)
        for child in self.children():
            if child.head in heads:
                return child
        return None

    def values(self, head: str) -> list[str]:
        """The atoms of the first child with this head; empty when there is none."""
        child = self.child(head)
        return child.atoms if child else []

    def value(self, head: str, default: str = "") -> str:
        values = self.values(head)
        return values[0] if values else default

    def find(self, *path: str) -> "Node | None":
        """The first list down a path of heads."""
        found: Node | None = self
        for head in path:
            found = found.child(head) if found else None
        return found

    def flag(self, name: str, default: bool = False) -> bool:
        """A switch in any of KiCad's spellings: `name`, `(name)`, `(name yes)`."""
        if child := self.child(name):
            return child.atom(0, "yes") in ("yes", "true")
        return name.encode() in self._tokens() or default

    def walk(self, *heads: str) -> Iterator["Node"]:
        """Every list below this one, or those with one of these heads."""
        for child in self.children():
            if not heads or child.head in heads:
                yield child
            yield from child.walk(*heads)

    def may_hold(self, text: bytes) -> bool:
        """False only when the text is nowhere in this list: a way to skip lists unparsed."""
        source = None if self._edited else self._source
        return source is None or source.data.find(text, self._start, self._end) >= 0

    def texts_holding(self, text: bytes) -> Iterator[bytes]:
        """The bytes of each child that holds the text, which is far quicker than reading the children."""
        source = None if self._edited else self._source
        if source is None:
            return (written for child in self.children() if text in (written := child.to_bytes()))
        data, spans = source.text, source.lists(self._depth + 1, self._start, self._end)
        return (data[start : last + 1] for start, last in spans if data.find(text, start, last) >= 0)

    def elements(self) -> list["bytes | Node"]:
        """Raw atoms and children, in order."""
        return self._split()[0] if self._elements is None else self._elements

    @property
    def origin(self) -> tuple[int, int] | None:
        """Equal for two unedited lists that are the same bytes of the same file."""
        return None if self._edited or self._source is None else (id(self._source), self._start)

    def _find_children(self) -> list["Node"]:
        if self._elements is not None:
            return [element for element in self._elements if isinstance(element, Node)]
        source = self._source
        assert source
        text, depth, opening = source.text, self._depth + 1, _OPENING.match
        children = []
        for start, last in self._spans(source):
            raw = opening(text, start)[1]  # type: ignore[index]
            head = _HEADS.get(raw) or _head(raw)
            children.append(Node(head, self, source, start, last + 1, depth))
        return children

    def _spans(self, source: Source) -> Iterable[tuple[int, int]]:
        """Of its children, as they were read."""
        if source.text.find(b")", self._start, self._end) == self._end - 1:
            return ()
        return source.lists(self._depth + 1, self._start, self._end)

    def _body_start(self) -> int:
        assert self._source
        return _OPENING.match(self._source.text, self._start).end()  # type: ignore[union-attr]

    def _tokens(self) -> list[bytes]:
        if self._elements is not None:
            return [element for element in self._elements if isinstance(element, bytes)]
        assert self._source
        text, position, tokens = self._source.text, self._body_start(), []
        for start, last in self._spans(self._source):
            tokens += ATOM.findall(text, position, start)
            position = last + 1
        return tokens + ATOM.findall(text, position, self._end - 1)

    def _split(self) -> tuple[list["bytes | Node"], list[bytes | None]]:
        assert self._source
        text, data = self._source.text, self._source.data
        elements: list[bytes | Node] = []
        gaps: list[bytes | None] = []
        position = self._body_start()
        for child in [*self.children(), None]:
            stop = child._start if child else self._end - 1
            for token in ATOM.finditer(text, position, stop):
                gaps.append(data[position : token.start()])
                elements.append(token[0])
                position = token.end()
            gaps.append(data[position:stop])
            if child:
                elements.append(child)
                position = child._end
        return elements, gaps

    # Editing

    def set_atom(self, index: int, value: Value) -> None:
        """Replace one atom, or add it when `index` is one past the last."""
        tokens = self._tokens()
        tokens[index : index + 1] = [encode(value)]
        self._set_tokens(tokens)

    def set_atoms(self, *values: Value) -> None:
        self._set_tokens([encode(value) for value in values])

    def set(self, head: str, *values: Value, after: Iterable[str] = ()) -> "Node":
        """Give the child with this head these atoms, adding it (after `after`) when it is missing."""
        child = self.child(head)
        if child is None:
            return self.add(node(head, *values), after=after)
        child.set_atoms(*values)
        return child

    def add(self, child: "Node", after: Iterable[str] = ()) -> "Node":
        self.extend([child], after)
        return child

    def extend(self, children: Iterable["Node"], after: Iterable[str] = ()) -> None:
        """Add lists after the last child whose head is in `after`, or else at the end."""
        heads, added = frozenset(after), list(children)
        if not added:
            return
        places = {} if self._elements is None else self._places
        elements = self._open()
        if heads and heads not in places and (end := _end_of(heads, elements)):
            places[heads] = end
        place = places.get(heads, len(elements))
        self._insert(place, added)
        # Searching again for each of a run of additions would be quadratic.
        for kinds, end in places.items():
            if end > place:
                places[kinds] = end + len(added)
            elif last := _end_of(kinds, added):
                places[kinds] = place + last
        self._places = places

    def add_before(self, sibling: "Node", child: "Node") -> "Node":
        self._insert(self._open().index(sibling), [child])
        return child

    def insert(self, element: "Node | Value", before: Iterable[str] = ()) -> None:
        """Add a list or an atom ahead of the first child whose head is in `before`, or else at the end."""
        anchor, elements = self.child(*before), self._open()
        place = elements.index(anchor) if anchor else len(elements)
        if isinstance(element, Node):
            self._insert(place, [element])
        else:
            elements.insert(place, encode(element))
            self._gaps.insert(place, None)

    def replace(self, old: "Node", new: "Node") -> "Node":
        elements = self._open()
        self._adopt(new)
        elements[elements.index(old)] = new
        old.parent = None
        return new

    def remove(self, *unwanted: "Node | str") -> None:
        """Remove children, given as themselves or by head. A head also removes a bare keyword."""
        names = {name for name in unwanted if isinstance(name, str)}
        doomed: set[bytes | Node] = {item for item in unwanted if isinstance(item, Node)}
        if names:
            doomed.update(self.children(*names), {name.encode() for name in names} & {*self._tokens()})
        if not doomed:
            return
        elements = self._open()
        kept = [index for index, element in enumerate(elements) if element not in doomed]
        for element in doomed:
            if isinstance(element, Node) and element.parent is self:
                element.parent = None
        self._gaps = [self._gaps[index] for index in [*kept, -1]]
        self._elements = [elements[index] for index in kept]

    def copy(self) -> "Node":
        """A free copy, which takes the style of whatever file it is added to."""
        elements = self.elements() if self.children() else self._tokens()
        return _assemble(self.head, [e if isinstance(e, bytes) else e.copy() for e in elements])

    def _set_tokens(self, tokens: list[bytes]) -> None:
        old = self._tokens()
        if tokens == old:
            return
        elements = self._open()
        places = [index for index, element in enumerate(elements) if isinstance(element, bytes)]
        for place, token in zip(places, tokens, strict=False):
            elements[place] = token
        for place in reversed(places[len(tokens) :]):
            del elements[place], self._gaps[place]
        end = places[-1] + 1 if places else 0
        extra = tokens[len(old) :]
        elements[end:end] = extra
        self._gaps[end:end] = [b" "] * len(extra)

    def _insert(self, place: int, children: list["Node"]) -> None:
        elements = self._open()
        for child in children:
            self._adopt(child)
        # Older formats keep small lists on one line: follow the neighbour.
        inline = place > 0 and isinstance(elements[place - 1], Node) and self._gaps[place - 1] == b" "
        gap = b" " if inline and self.parent and not any(c.children() for c in children) else None
        elements[place:place] = children
        self._gaps[place:place] = [gap] * len(children)

    def _adopt(self, child: "Node") -> None:
        if child.parent is not None:
            raise ValueError(f"({child.head}) already belongs to a list: add a copy")
        child.parent = self

    def _open(self) -> list["bytes | Node"]:
        """Prepare this list for a change."""
        lineage = [self]
        while lineage[-1].parent:
            lineage.append(lineage[-1].parent)
        if isinstance(root := lineage[-1], Document):
            if root.frozen:
                raise PermissionError("this document is open for reading only")
            root.edits += 1
        for ancestor in lineage:
            ancestor._edited, ancestor.memo = True, None
        if self._elements is None:
            self._elements, self._gaps = self._split()
        self._atoms = self._children = self._by_head = None
        self._places = {}
        return self._elements

    # Writing

    def to_bytes(self) -> bytes:
        if self._source and not self._edited:
            return self._source.data[self._start : self._end]
        pieces: list[_Piece] = []
        self._write(pieces, Style(), 0)
        return b"".join(pieces)

    def _write(self, pieces: list[_Piece], style: Style, depth: int) -> None:
        if self._source and not self._edited and self._end - self._start < 1000:
            # Copying so little is quicker than making a view of it.
            pieces.append(self._source.data[self._start : self._end])
            return
        view = memoryview(self._source.data if self._source else b"")
        if self._edited and self._source and view[self._start] != ord("("):
            # KiCad saved this list without it, and only that spelling is recognised so.
            pieces.append(b"(")
        if self._elements is None:
            position = self._start
            for child in self.children() if self._edited else ():
                if child._edited:
                    pieces.append(view[position : child._start])
                    child._write(pieces, style, depth + 1)
                    position = child._end
            pieces.append(view[position : self._end])
            return
        pieces.append(view[self._start : self._body_start()] if self._source else b"(" + self.head.encode())
        on_line = 0
        for gap, element in zip(self._gaps, self._elements, strict=False):
            if isinstance(element, bytes):
                # KiCad refuses very long lines, so embedded data keeps a line for each piece.
                usual = style.line(depth + 1) if self.head == "data" else b" "
                pieces += (usual if gap is None else gap, element)
                continue
            # KiCad keeps several points to a line.
            on_line = on_line % 4 + 1 if element.head == "xy" else 0
            pieces.append(gap if gap is not None else b" " if on_line > 1 else style.line(depth + 1))
            element._write(pieces, style, depth + 1)
        closing = self._gaps[-1]
        pieces += (closing if closing is not None else style.line(depth) if self.children() else b"", b")")

    def __repr__(self) -> str:
        return " ".join(self.to_bytes()[:200].decode("utf-8", "replace").split())


class Document(Node):
    """A whole file."""

    __slots__ = ("edits", "frozen", "name", "source")

    def __init__(self, source: Source, frozen: bool = False) -> None:
        start, last = next(source.lists(1, 0, len(source.data)))
        head = _head(_OPENING.match(source.text, start)[1])  # type: ignore[index]
        super().__init__(head, None, source, start, last + 1, 1)
        self.source = source
        self.name = source.name
        self.frozen = frozen
        self.edits = 0

    @property
    def end(self) -> int:
        """The offset just past the root's closing parenthesis, in the bytes that were read."""
        return self._end

    @property
    def style(self) -> Style:
        data = self.source.data
        indent = _FIRST_INDENT.search(data, 0, 4096)
        return Style(b"\r\n" if b"\r\n" in data[:4096] else b"\n", indent[1] if indent else b"\t")

    def to_bytes(self) -> bytes:
        data = self.source.data
        if not self._edited:
            return data
        pieces: list[_Piece] = [data[: self._start]]
        self._write(pieces, self.style, 0)
        return b"".join([*pieces, data[self._end :]])


def _head(raw: bytes) -> str:
    head = raw.decode("utf-8", "replace")
    if len(_HEADS) < 4096:
        _HEADS[raw] = head
    return head


def _end_of(heads: frozenset[str], elements: Sequence[bytes | Node]) -> int:
    """The place after the last list with one of these heads, or 0."""
    for index in reversed(range(len(elements))):
        if isinstance(element := elements[index], Node) and element.head in heads:
            return index + 1
    return 0


def _assemble(head: str, elements: list[bytes | Node]) -> Node:
    built = Node(head)
    built._elements, built._gaps, built._edited = elements, [None] * (len(elements) + 1), True
    built._places = {}
    for element in elements:
        if isinstance(element, Node):
            built._adopt(element)
    return built


def node(head: str, *elements: Value | Node | None) -> Node:
    """A new list. Text is quoted, `Bare` is not, booleans are yes and no, and None is left out."""
    return _assemble(head, [e if isinstance(e, Node) else encode(e) for e in elements if e is not None])


def parse(data: bytes, name: str = "the text") -> Document:
    return Document(Source(data, name))


class _View(Protocol):
    @property
    def node(self) -> Node: ...


_V = TypeVar("_V", bound=_View)
_T = TypeVar("_T")


def memoized(derive: Callable[[_V], _T]) -> Callable[[_V], _T]:
    """Keep what a view derives from its list alone, until that list is edited."""

    @wraps(derive)
    def cached(view: _V) -> _T:
        held = view.node
        if held.memo is None:
            held.memo = {}
        if derive not in held.memo:
            held.memo[derive] = derive(view)
        result: _T = held.memo[derive]
        return result

    return cached
