from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.core.models.wire.event_stream import read_events

seeded = settings(derandomize=True, database=None, deadline=None)
lines = st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=12)
cuts = st.lists(st.integers(0, 300), max_size=20)


def in_chunks(data, places):
    return [data[start:stop] for start, stop in pairwise([0, *sorted(places), None])]


@seeded
@given(
    events=st.lists(st.lists(lines, min_size=1, max_size=3), max_size=5),
    newline=st.sampled_from(["\n", "\r\n"]),
    other=st.sampled_from(["", ": ping\n", ":\n\n", "event: message\nid: 7\n", "\n\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    places=cuts,
)
@pytest.mark.slow
def test_any_events_survive_any_framing_and_any_chunks(events, newline, other, mark, places):
    stream = mark + "".join(other + "".join(f"data: {line}\n" for line in event) + "\n" for event in events)
    chunks = in_chunks(stream.replace("\n", newline).encode(), places)
    assert list(read_events(chunks)) == ["\n".join(event) for event in events]


@seeded
@given(st.lists(st.sampled_from([b"data:", b"\n", b"\r", b" ", b":"]) | st.binary(max_size=4)), cuts)
def test_any_bytes_read_the_same_however_they_arrive(pieces, places):
    data = b"".join(pieces)
    assert list(read_events(in_chunks(data, places))) == list(read_events([data]))
