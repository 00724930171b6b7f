"""A board as a Specctra design file, with its rules, and its copper protected."""

import math
from collections.abc import Iterable, Iterator

import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from kiwright import __version__
from kiwright.design.copper import shapes
from kiwright.design.copper.rules import Rules, Subject, ViaSize
from kiwright.design.copper.shapes import Shape
from kiwright.design.pcb.outline import outline
from kiwright.design.specctra import spelling
from kiwright.design.specctra.spelling import microns, quoted
from kiwright.geometry.plane import ORIGIN, Pose
from kiwright.model.board import Track, Via
from kiwright.model.footprint import Footprint, Pad
from kiwright.model.project import Design

# A router rounds to a tenth of a micron, which must not take it inside a clearance.
_MARGIN = 200
_KEEP_OUTS = {("tracks", "vias"): "keepout", ("tracks",): "wire_keepout", ("vias",): "via_keepout"}


def write_dsn(design: Design) -> bytes:
    return _Writer(design).text().encode()


class _Writer:
    def __init__(self, design: Design) -> None:
        self._name, self._board, self._rules = design.project.name, design.board, Rules(design)
        self._layers = {own: quoted(label) for own, label in spelling.layer_labels(self._board).items()}
        self._nets = {own: quoted(label) for own, label in spelling.net_labels(self._board).items()}
        self._parts = spelling.part_labels(self._board)
        self._usual_clearance = self._clearance("")
        # Names by content, and the pins of each net.
        self._padstacks: dict[str, str] = {}
        self._images: dict[str, str] = {}
        self._vias: dict[str, str] = {}
        self._pins: dict[str, list[str]] = {}

    def text(self) -> str:
        placement = [*self._placement()]
        network, wiring = [*self._network()], [*self._wiring()]
        structure = [*self._structure()]
        library = [f"(image {name}\n      {body})" for body, name in self._images.items()]
        stacks = [*((name, body) for body, name in self._padstacks.items()), *self._vias.items()]
        library += [f"(padstack {name} {body} (attach off))" for name, body in stacks]
        sections = {"structure": structure, "placement": placement, "library": library}
        sections |= {"network": network, "wiring": wiring}
        lines = [
            f"(pcb {quoted(self._name + '.dsn')}",
            '  (parser\n    (string_quote ")\n    (space_in_quoted_tokens on)',
            f'    (host_cad "KiCad by kiwright")\n    (host_version "{__version__}")\n  )',
            "  (resolution um 10)\n  (unit um)",
            *("\n    ".join([f"  ({head}", *rows]) + "\n  )" for head, rows in sections.items()),
        ]
        return "\n".join([*lines, ")\n"])

    def _structure(self) -> Iterator[str]:
        board, layers = self._board, self._board.copper_layers
        table = board.node.child("layers")
        kinds = {row.atom(): row.atom(1) for row in (table.children() if table else [])}
        for index, (own, label) in enumerate(self._layers.items()):
            kind = "power" if kinds.get(own) == "power" else "signal"
            yield f"(layer {label} (type {kind}) (property (index {index})))"
        # Specctra has no edge clearance, so the boundary moves in by what the usual clearance lacks.
        inset = max(0, self._rules.edge_clearance(Subject("Track"), "F.Cu") - self._usual_clearance)
        inner = outline(board).buffer(-inset, join_style="mitre") if inset else outline(board)
        for part in shapely.get_parts(inner):
            yield f"(boundary (path pcb 0 {_points(part.exterior)}))"
            yield from (f'(keepout "" (polygon signal 0 {_points(hole)}))' for hole in part.interiors)
        for zone in board.pours:
            if (net := board.net_of(zone)) in self._nets and not zone.is_teardrop:
                for layer in shapes.layers_among(zone.layers, layers):
                    yield from self._areas(f"plane {self._nets[net]}", layer, shapes.zone_area(zone))
        for keep_out in shapes.keep_outs(board):
            head = _KEEP_OUTS.get(tuple(sorted(keep_out.forbids & {"tracks", "vias"})))
            for layer in keep_out.layers if head else ():
                yield from self._areas(f'{head} ""', layer, keep_out.area)
        for piece in shapes.drawn_pieces(board, layers):
            for layer in piece.layers:
                yield from self._areas('keepout ""', layer, _around(piece.shape))
        default = self._via(self._rules.via_size(""))
        yield f"(via {' '.join(dict.fromkeys([default, *self._vias]))})"
        yield self._rule("")

    def _areas(self, heading: str, layer: str, area: BaseGeometry) -> Iterator[str]:
        for part in shapely.get_parts(area):
            if isinstance(part, shapely.Polygon) and not part.is_empty:
                outer, *holes = (
                    f"(polygon {self._layers[layer]} 0 {_points(r)})" for r in shapely.get_rings(part)
                )
                yield f"({heading} {' '.join([outer, *(f'(window {hole})' for hole in holes)])})"

    def _placement(self) -> Iterator[str]:
        places: dict[str, list[str]] = {}
        for label, footprint in self._parts.items():
            body = "\n      ".join(self._image(label, footprint))
            name = quoted(f"{footprint.lib_id}::{len(self._images)}")
            x, y = footprint.pose.at
            pose = f"{microns(x, -y)} {footprint.side} {spelling.part_angle(footprint):.6f}"
            place = f"(place {quoted(label)} {pose} (PN {quoted(footprint.value)}))"
            places.setdefault(self._images.setdefault(body, name), []).append(place)
        for image, rows in places.items():
            yield "\n      ".join([f"(component {image}", *rows]) + ")"

    def _image(self, label: str, footprint: Footprint) -> Iterator[str]:
        """As seen from the front. Each pad's own turn is part of its padstack."""
        layers, is_back = self._board.copper_layers, footprint.side == "back"
        seen = dict(
            zip(layers, (self._layers[one] for one in (layers[::-1] if is_back else layers)), strict=True)
        )
        for pad, pin in zip(
            footprint.pads, spelling.distinct(pad.number for pad in footprint.pads), strict=True
        ):
            x, y = pad.pose.at
            at = (x, y if is_back else -y)
            # A hole, or a pad on no net, is kept clear of by what it demands beyond the usual.
            own = shapes.pad_subject(pad)
            if pad.type == "np_thru_hole" and (hole := shapes.hole_shape(pad)):
                extra = self._rules.hole_clearance(own, Subject("Track"), "F.Cu") - self._usual_clearance
                core = affinity.translate(_in_image(hole.core, pad), *at)
                for layer in seen.values():
                    yield f'(keepout "" {_figure(layer, Shape(core, hole.radius + max(0, extra)), True)})'
            extra = 0 if pad.net else max(0, own.clearance - self._usual_clearance)
            figures = []
            for piece in shapes.pad_pieces(pad, layers):
                shape = Shape(_in_image(piece.shape.core, pad), piece.shape.radius + extra)
                figures += [f"(shape {_figure(seen[layer], shape)})" for layer in piece.layers]
            if figures:
                stack = self._padstacks.setdefault(" ".join(figures), f"Pad_{len(self._padstacks) + 1}")
                yield f"(pin {stack} {quoted(pin)} {microns(*at)})"
                self._pins.setdefault(pad.net, []).append(f"{quoted(label)}-{quoted(pin)}")

    def _network(self) -> Iterator[str]:
        classes: dict[tuple[str, str, str], list[str]] = {}
        for net, label in self._nets.items():
            yield f"(net {label} (pins {' '.join(self._pins.get(net, []))}))"
            key = (self._rules.net_class(net).name, self._via(self._rules.via_size(net)), self._rule(net))
            classes.setdefault(key, []).append(label)
        # Routers keep the name "default" for a class of their own.
        names = spelling.distinct("kicad_default" if name == "Default" else name for name, _, _ in classes)
        for name, ((_, via, rule), nets) in zip(names, classes.items(), strict=True):
            yield f"(class {quoted(name)} {' '.join(nets)} (circuit (use_via {via})) {rule})"

    def _wiring(self) -> Iterator[str]:
        board, layers = self._board, self._board.copper_layers
        for item in (*board.tracks, *board.vias):
            net = self._nets.get(board.net_of(item))
            tail = f"{f'(net {net}) ' if net else ''}(type {'fix' if item.locked else 'protect'})"
            if isinstance(item, Via):
                span = [layers.index(one) for one in shapes.via_layers(item, layers)]
                name = self._via(ViaSize(item.length("size"), item.length("drill")), span)
                yield f"(via {name} {microns(item.pose.at.x, -item.pose.at.y)} {tail})"
            elif isinstance(item, Track) and item.layer in self._layers and item.run_length:
                line = " ".join(microns(x, -y) for x, y in shapes.track_points(item))
                yield f"(wire (path {self._layers[item.layer]} {microns(item.width)} {line}) {tail})"

    def _via(self, size: ViaSize, span: Iterable[int] = ()) -> str:
        labels = [*self._layers.values()]
        indexes = [*span] or [*range(len(labels))]
        name = quoted(spelling.via_name(size, indexes[0], indexes[-1]))
        self._vias[name] = " ".join(f"(shape (circle {labels[i]} {microns(size.diameter)}))" for i in indexes)
        return name

    def _clearance(self, net: str) -> int:
        own, layers = Subject("Track", net), self._board.copper_layers
        diameter, drill = self._rules.via_size(net)
        around_via = self._rules.limit("min_hole_clearance") - (diameter - drill) // 2
        return max(around_via, *(self._rules.clearance(own, Subject("Track"), layer) for layer in layers))

    def _rule(self, net: str) -> str:
        width = max(self._rules.track_width(net, layer).opt for layer in self._board.copper_layers)
        return f"(rule (width {microns(width)}) (clearance {microns(self._clearance(net) + _MARGIN)}))"


def _in_image(core: BaseGeometry, pad: Pad) -> BaseGeometry:
    """About the pad's position, in the axes of its footprint's image."""
    footprint, (x, y) = pad.footprint, pad.position
    turned = shapes.placed(
        shapely.transform(core, lambda xy: xy - (x, y)), Pose(ORIGIN, -footprint.pose.angle)
    )
    return turned if footprint.side == "back" else shapely.transform(turned, lambda xy: xy * (1, -1))


def _figure(layer: str, shape: Shape, as_area: bool = False) -> str:
    core, width = shape.core, microns(2 * shape.radius)
    if isinstance(core, shapely.Point):
        return f"(circle {layer} {width} {microns(core.x, core.y)})"
    if isinstance(core, shapely.LineString) and not as_area:
        return f"(path {layer} {width} {_points(core, flip=False)})"
    # Routers take a pad for convex.
    hull = _around(shape).convex_hull
    if hull.area > 0.9999 * hull.envelope.area:
        return f"(rect {layer} {microns(*hull.bounds)})"
    return f"(polygon {layer} 0 {_points(hull, flip=False)})"


def _around(shape: Shape) -> BaseGeometry:
    """Few corners, none of them inside the true shape."""
    if not shape.radius:
        return shape.core
    return shape.core.buffer(shape.radius / math.cos(math.pi / 24), 6)


def _points(line: BaseGeometry, flip: bool = True) -> str:
    return " ".join(microns(x, -y if flip else y) for x, y in shapely.get_coordinates(line).tolist())
