"""What keeps replies and memory within their limits."""

import gc
import weakref

import pytest

from kiwright.model.blobs import FILES
from kiwright.runtime.replies import estimate_tokens
from kiwright.server.snapshot import token_counter


@pytest.mark.parametrize("tool", ["pcb_get_tracks", "pcb_get_pads", "pcb_get_holes", "sch_get_wires"])
def test_a_full_page_uses_most_of_its_tokens_and_no_more(tool, lab):
    lab.copy("pic_programmer")
    session = lab.connect()
    assert "next_cursor" in session.call(tool)
    tokens = token_counter()(session.text)
    assert 1500 < tokens <= 2000 and 0.9 < tokens / estimate_tokens(session.text) < 1.05


def test_old_versions_of_a_board_leave_memory(lab, monkeypatch):
    board, session = lab.copy("ecc83-pp").with_suffix(".kicad_pcb"), lab.connect()
    monkeypatch.setattr("kiwright.runtime.memory._RETIRED_BYTES", 0)
    monkeypatch.setattr("kiwright.runtime.memory._RETIRED_BYTES_A_SECOND", 0)
    gc.disable()
    try:
        first = weakref.ref(FILES.read(board.resolve()).document.source)
        for x in (130, 131, 132):
            session.call("pcb_move_footprint", ref="R1", x=x)
        assert first() is None
    finally:
        gc.enable()
