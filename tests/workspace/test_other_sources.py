"""Edits to sources in other languages, in every form of reply. EDIT_SEEDS=2000 tries more of them."""

import os
import random
import re
from collections import Counter
from typing import NamedTuple

import pytest

from greenroom.core.workspace.edits.outcome import EditError
from tests.workspace.replies import merged, search
from tests.workspace.sources import SOURCES

SEEDS = int(os.environ.get("EDIT_SEEDS", "100"))
MARKED = re.compile(r"«(\S+)\n(.*?)»\n", re.DOTALL)
FUNCTIONS = [(path, name) for path, source in SOURCES.items() for name, _ in MARKED.findall(source)]


def plain(path):
    return MARKED.sub(r"\2", SOURCES[path])


class Fix(NamedTuple):
    """A number in one function changes."""

    path: str
    name: str
    old: str  # the function, with its comments and attributes
    rng: random.Random

    @property
    def new(self):
        return re.sub(r"\b1\d\b", "4711", self.old)

    @property
    def after(self):
        return plain(self.path).replace(self.old, self.new)


def whole_file(fix):
    return fix.after


def whole_file_less_a_statement(fix):
    return fix.after.replace("done()\n", "")


def with_its_comments(fix):
    return fix.new


def from_its_header(fix):
    return fix.new[re.search(rf"(?m)^.*\b{fix.name.rpartition('.')[2]} ?[(<=]", fix.new).start() :]


def without_another_function(fix):
    return fix.after.replace(fix.rng.choice(MARKED.findall(SOURCES[fix.path]))[1], "")


def search_and_replace(fix):
    return search(fix.old.rstrip(), fix.new.rstrip())


FORMS = [
    whole_file,
    whole_file_less_a_statement,
    with_its_comments,
    from_its_header,
    without_another_function,
    search_and_replace,
]


def test_an_edit_changes_what_it_addresses_and_not_a_byte_more_or_is_refused():
    accepted, wrong = Counter(), []
    for seed in range(SEEDS):
        rng = random.Random(seed)
        path, name = rng.choice(FUNCTIONS)
        fix = Fix(path, name, dict(MARKED.findall(SOURCES[path]))[name], rng)
        for form in FORMS:
            try:
                after = merged(plain(path), form(fix).rstrip("\n"), path)
            except EditError:
                continue
            accepted[form.__name__] += 1
            if after != (form(fix) if form is whole_file_less_a_statement else fix.after):
                wrong.append((seed, path, name, form.__name__))
    print(dict(accepted))
    assert not wrong
    assert min(accepted[form.__name__] for form in FORMS) >= 0.75 * SEEDS


@pytest.mark.parametrize(("path", "name"), FUNCTIONS)
def test_a_deletion_takes_the_function_with_its_own_comments_and_attributes(path, name):
    expected = plain(path).replace(dict(MARKED.findall(SOURCES[path]))[name], "")
    after = merged(plain(path), f"// delete: {name}", path)
    assert list(filter(None, after.split("\n"))) == list(filter(None, expected.split("\n")))
