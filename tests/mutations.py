"""Shared by the tests: slightly damaged copies of data and of files."""

import copy

from hypothesis import strategies as st

_LEAVES = (
    st.none()
    | st.booleans()
    | st.integers(-3, 12)
    | st.sampled_from([255, 256, 2**31, 2**63, 2**70, -(2**63), 0.5, 1e300, float("nan")])
    | st.sampled_from(["", "?", "8H", "X", "2 2 2 2 2", "over", "swap", "more", "\0", "\ud800"])
    | st.text(max_size=6)
)
_VALUES = _LEAVES | st.lists(_LEAVES, max_size=3) | st.dictionaries(st.text(max_size=4), _LEAVES)


def _places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from _places(data[key])


@st.composite
def mutated_data(draw, data):
    """JSON-like `data` with a value dropped, replaced, or copied from another place."""
    data = copy.deepcopy(data)
    places = list(_places(data))
    owner, key = places[draw(st.integers(0, len(places) - 1))]
    change = draw(st.sampled_from(["drop", "replace", "replace", "copy"]))
    if change == "drop":
        del owner[key]
    elif change == "replace":
        owner[key] = draw(_VALUES)
    else:
        source, its_key = places[draw(st.integers(0, len(places) - 1))]
        owner[key] = copy.deepcopy(source[its_key])
    return data


@st.composite
def mutated_bytes(draw, content, within=None):
    """`content` cut off, or with a few bytes overwritten, put in or left out."""
    at = draw(st.integers(0, (within or len(content)) - 1))
    if draw(st.integers(0, 9)) == 0:
        return content[:at]
    new = draw(st.binary(max_size=3) | st.sampled_from([b"9", b"-", b'"', b"[", b"e9", b"\n"]))
    return content[:at] + new + content[at + draw(st.sampled_from([0, len(new), 1])) :]
