"""One reader serves every JSON file that users bring."""

import pytest

from greenroom.core.errors import InputError
from greenroom.core.json_files import read_json
from greenroom.core.teams.files import read_team


def test_a_team_file_may_have_comments_and_trailing_commas():
    text = """// Mine
    {"name": "a // b", /* two,
    lines */ "agents": [{"name": "Solo", "prompt": "Say \\"/* hi */\\", ]",}, // the only one
    ], /* the end */ }"""
    for encoding in "utf-8-sig", "utf-16":
        team = read_team("mine.json", text.encode(encoding))
        assert (team.name, team.agents[0].prompt) == ("a // b", 'Say "/* hi */", ]')


def test_an_error_keeps_its_place_after_a_comment():
    with pytest.raises(InputError, match=r"mine\.json is not valid JSON.*line 2, column 13"):
        read_json("mine.json", b"/* one\ntwo */ [1,  oops]")
