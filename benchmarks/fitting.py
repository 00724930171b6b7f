"""Fits the examples of tests/examples/ to another design, so that each asks the same of every design."""

import json
import os
import re
from collections import Counter
from functools import cached_property

import harness  # noqa: F401

# isort: split
from test_examples import EXAMPLES

from kiwright.design.copper.writer import NetTable
from kiwright.geometry.plane import Point
from kiwright.model.board import Board
from kiwright.runtime.registry import TOOLS
from kiwright.runtime.tiers import Tier
from kiwright.sexpr import Bare, node, parse
from support.client import step

SMALL = "ecc83-pp"
_PIN = re.compile(r"([A-Z]{1,2}[0-9]{1,3})(?:\.([0-9]+))?")
_NEW_PARTS = ("sch_build_circuit", "pcb_add_footprint")
_UNITS = {"pic_programmer": ["U2A", "U2B"], "vme-wren": ["J15A", "J15B"]}
# The parts of the coupon: each pad's net, place and size.
_COUPON = {
    "XA1": [("OPEN_P", 5, 5, 1), ("OPEN_N", 5, 7, 1), ("SKEW_P", 5, 15, 1), ("SKEW_N", 5, 20, 1)],
    "XB1": [("OPEN_P", 45, 5, 1), ("OPEN_N", 45, 7, 1), ("SKEW_P", 45, 15, 1), ("SKEW_N", 44, 20, 1)],
    "XC1": [("LINE", 5, 28, 1), ("LINE", 45, 28, 1), ("HEAT", 25, 36, 5)],
}


class Fitter:
    """An example's parts become four resistors of one sheet, and its nets a routed net of the first."""

    def __init__(self, session, project):
        self._project = project
        sheets = {row["sheet"]: row for row in session.rows("sch_get_sheets")}
        placed = {row["ref"]: row for row in session.rows("pcb_get_footprints") if not row.get("locked")}
        parts = session.rows("sch_get_components")
        resistors = [
            one
            for one in parts
            if re.fullmatch(r"R\d+", one["ref"])
            and one["ref"] in placed
            and sheets[one["sheet"]].get("uses", 1) == 1
        ]
        self.sheet = Counter(one["sheet"] for one in resistors).most_common(1)[0][0]
        refs = [one["ref"] for one in resistors if one["sheet"] == self.sheet]
        self.net = self._routed_net(session, refs)
        own = next(pad for pad in self.net["pads"] if pad.partition(".")[0] in refs).partition(".")[0]
        self.refs = [own, *(ref for ref in refs if ref != own)][:4]
        self.at = [placed[own]["x"], placed[own]["y"]]
        tracks = (one for one in session.rows("pcb_get_tracks", net=self.net["name"]) if "mid" not in one)
        self.track = max(tracks, key=lambda one: Point(*one["start"]).minus(Point(*one["end"])).x ** 2)
        self.via = session.call("pcb_get_vias", limit=1)["items"][0]
        self.ground = session.rows("pcb_get_zones", net="GND")
        self.zone = max(self.ground, key=lambda one: one.get("area_mm2", 0))
        self.board = session.call("summarize_board")
        self.last_sheet = [*sheets][-1]

    @staticmethod
    def _routed_net(session, refs):
        nets = session.rows("pcb_get_nets")
        return next(
            net
            for net in nets
            if len(net.get("pads", [])) in (2, 3)
            and any(pad.partition(".")[0] in refs for pad in net["pads"])
            and session.call("pcb_get_tracks", net=net["name"])["total"]
        )

    def example(self, name):
        """Its `files`, `before` and `args`."""
        example = self._own_examples().get(name)
        if example is None:
            example = self._fitted(name)
        if example.pop("coupon", False):
            example["files"] = {self._project.with_suffix(".kicad_pcb").name: self._coupon_file}
        return example

    def _fitted(self, name):
        example, required = EXAMPLES[name], TOOLS[name].schema.get("required", [])
        arguments = {key: one for key, one in example.get("args", {}).items() if key != "project"}
        if TOOLS[name].tier is Tier.READ:
            # With no filter, a read gives its longest reply.
            kept = [*required, "fab", "verify", "constraints"]
            arguments = {key: one for key, one in arguments.items() if key in kept or "$from" in str(one)}
            needs_steps = "$from" in str(arguments) or "name" in arguments or name.endswith("_custom")
            example = example if needs_steps else {}
        if name == "parts_assign_number":
            arguments["force"] = True
        if name in _NEW_PARTS:
            arguments = json.loads(re.sub(r'"(?=[RD][0-9])', '"NEW', json.dumps(arguments)))
        files = {
            file.replace(SMALL, self._project.stem): text for file, text in example.get("files", {}).items()
        }
        return {"files": files} | self._fill({"before": example.get("before", []), "args": arguments}, "", {})

    def _fill(self, value, key, refs):
        if isinstance(value, dict):
            return {self._fill(name, "", refs): self._fill(one, name, refs) for name, one in value.items()}
        if isinstance(value, list):
            return [self._fill(one, key, refs) for one in value]
        if not isinstance(value, str):
            return value
        if value == "R*":
            return self.refs
        if value.startswith("Net-(") or value == "D+":
            return self.net["name"]
        if key in ("sheet", "order") and value != "Filter":
            return self.sheet
        if pin := key not in ("size", "paper", "footprint", "name", "number") and _PIN.fullmatch(value):
            ref = refs.setdefault(pin[1], self.refs[len(refs) % len(self.refs)])
            return f"{ref}.{2 - int(pin[2]) % 2}" if pin[2] else ref
        return value.replace(SMALL, self._project.stem)

    def _own_examples(self):
        """For the tools whose example leans on places or parts of its own design."""
        (x, y), (left, top), (first, second, *_) = self.at, self.board["top_left"], self.refs
        net, pads, track, via, sheet = self.net["name"], self.net["pads"], self.track, self.via, self.sheet
        start, end = track["start"], track["end"]
        bulge = [(start[0] + end[0]) / 2, (start[1] + end[1]) / 2 + 0.01]
        along = {"net": net, "layer": track["layer"], "ignore_clearance": True}
        larger = {"diameter": via["size"] + 0.1, "drill": via["drill"] + 0.1}
        poured = {layer for zone in self.ground for layer in zone["layers"]}
        pour = step("pcb_add_zone", net="GND", layers="B.Cu" if "F.Cu" in poured else "F.Cu")
        stub = step("pcb_add_track", points=[[left, top - 5], [left + 2, top - 5]], **along)
        found = [stub, {"id": "drc", **step("run_drc", type="track_dangling")}]
        waiver = {"findings": {"$from": "drc.items.0.id"}, "reason": "A stub"}
        waived = [*found, {"id": "waiver", **step("rules_add_exclusion", **waiver)}]
        path = " ".join(str(round(one * 10_000)) for one in (start[0], -start[1], end[0], -end[1]))
        wire = f'(net "{net}" (wire (path {track["layer"]} {round(track["width"] * 9_000)} {path})))'
        loose = step("sch_disconnect_pins", pins=[f"{first}.1", f"{second}.1"])
        spare = [
            step(
                "sch_add_symbol",
                symbol="Device:R",
                ref=f"NEW{n}",
                at=[7.62 * n, 5.08 + 2.54 * n],
                sheet=sheet,
            )
            for n in (1, 2)
        ]
        spare = [step("kicad_invoke", steps=spare)]
        to_sheet = [*spare, step("sch_add_sheet", name="Filter")]
        lines = [[5.08, 7.62], [10.16, 7.62]], [[7.62, 5.08], [7.62, 10.16]]
        crossing = [step("kicad_invoke", steps=[step("sch_add_wire", points=one) for one in lines])]
        reads = ("pcb_get_airwires", "pcb_get_statistics", "pcb_get_net_lengths", "pcb_get_zones")
        edits = [
            one
            for n in range(1, 7)
            for one in (
                step("pcb_move_footprint", ref=first, x=x + n / 100),
                step("pcb_add_via", at=[left + 2 * n, top - 5], net=net, ignore_clearance=True),
            )
        ]
        arguments = {
            "calc_ir_drop": {"net": net, "source": pads[0], "loads": {pads[1]: 0.1}},
            "export_board_svg": {"layers": ["F.Cu", "F.SilkS"]},
            "pcb_add_arc_track": {"start": start, "mid": bulge, "end": end, **along},
            "pcb_add_cutout": {"center": self.at, "diameter": 2},
            "pcb_add_mounting_holes": {"at": self.at, "size": "M2"},
            "pcb_add_track": {"points": [start, end], **along},
            "pcb_add_via": {"at": [via["x"], via["y"]], "net": via["net"], "ignore_clearance": True},
            "pcb_add_zone": {"net": "GND", "layers": "F.Cu", "outline": [[x - 5, y - 5], [x + 5, y + 5]]},
            "pcb_clean_tracks": {},
            "pcb_edit_zone": {"zone": self.zone["id"], "pads": "none", "override_lock": True},
            "pcb_get_region": {"region": [[x - 10, y - 10], [x + 10, y + 10]]},
            "pcb_measure_path": {"start": pads[0], "end": pads[1]},
            "pcb_set_layers": {"copper": len(self.board["copper_layers"]) + 2},
            "pcb_set_track_width": {"nets": net, "width": track["width"] + 0.02, "where_it_fits": True},
            "pcb_set_via_size": {"nets": via["net"], "where_it_fits": True, **larger},
            "pcb_update_footprints": {"override_lock": True},
            "sch_lay_out": {"sheet": sheet},
            "sch_swap_units": {"units": _UNITS.get(self._project.stem)},
            "sch_get_sheet_pins": {"sheet": self.last_sheet},
            "sim_assign_model": {"refs": first, "model": "D", "pins": {"1": "A", "2": "K"}},
        }
        on_coupon = {
            "pcb_add_thermal_vias": {"pads": "XC1"},
            "pcb_edit_pads": {"refs": "XC1", "pads": [{"number": 1, "size": 1.8}]},
            "pcb_get_pairs": {},
            "pcb_route_pair": {"pair": "OPEN"},
            "pcb_set_pad_net": {"pads": "XC1.3", "net": "GND"},
            "pcb_set_track_layer": {"nets": "LINE", "layer": "B.Cu"},
            "pcb_tune_length": {"nets": "LINE", "length": 45},
            "pcb_tune_skew": {"pairs": "SKEW"},
        }
        return (
            {name: {"args": given} for name, given in arguments.items()}
            | {name: {"args": given, "coupon": True} for name, given in on_coupon.items()}
            | {
                "pcb_get_groups": {"before": [step("pcb_group_items", ids=self.refs)]},
                "pcb_stitch_zones": {"before": [pour] * (len(poured) < 2), "args": {"pitch": 8}},
                "pcb_fill_zones": {"before": [step("pcb_unfill_zones")]},
                "pcb_import_specctra_session": {
                    "files": {"routed.ses": f"(session s (routes (resolution um 10) (network_out {wire})))"},
                    "args": {"file": "routed.ses"},
                },
                "rules_add_exclusion": {"before": found, "args": waiver},
                "rules_remove_exclusion": {"before": waived, "args": {"ids": {"$from": "waiver.ids"}}},
                "sch_align_symbols": {"before": spare, "args": {"refs": ["NEW1", "NEW2"], "edge": "row"}},
                "sch_move_to_sheet": {"before": to_sheet, "args": {"refs": "NEW1", "sheet": "Filter"}},
                "sch_add_junction": {"before": crossing, "args": {"at": [7.62, 7.62]}},
                "sch_connect_pins": {"before": [loose], "args": {"pins": loose["args"]["pins"]}},
                "verify_plan": {"before": [step("pcb_move_footprint", ref=first, x=130)]},
                "long session": {"before": [*map(step, reads), *edits], "tool": "pcb_get_airwires"},
            }
        )

    @cached_property
    def _coupon_file(self):
        """Made by a fork, so that no later server inherits the memory."""
        file = self._project.parent.parent.with_name("coupon.kicad_pcb")
        if not (pid := os.fork()):
            try:
                file.write_bytes(self._with_coupon())
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        return file

    def _with_coupon(self):
        """The board with a small one beside it, which has what not every design has: pairs, and room."""
        board = Board(parse(self._project.with_suffix(".kicad_pcb").read_bytes()))
        left, top = self.board["top_left"][0] + self.board["size"][0] + 10, self.board["top_left"][1]
        nets, ends = NetTable(board), {}
        corners = node("start", left, top), node("end", left + 50, top + 42)
        items = [node("gr_rect", *corners, node("width", 0.1), node("layer", "Edge.Cuts"))]
        for ref, pads in _COUPON.items():
            heading = node("layer", "F.Cu"), node("at", left, top), node("property", "Reference", ref)
            items.append(part := node("footprint", "Coupon", *heading, node("attr", Bare("board_only"))))
            for number, (net, x, y, size) in enumerate(pads, 1):
                shape = node("at", x, y), node("size", size, size), node("layers", "F.Cu", "F.Mask")
                part.add(node("pad", str(number), Bare("smd"), Bare("rect"), *shape, nets.node(net, True)))
                ends.setdefault(net, []).append((left + x, top + y))
        for net in ("SKEW_P", "SKEW_N", "LINE"):
            course = node("start", *ends[net][0]), node("end", *ends[net][1]), node("width", 0.3)
            items.append(node("segment", *course, node("layer", "F.Cu"), nets.node(net)))
        board.node.extend(items, after=["footprint"])
        return board.node.to_bytes()
