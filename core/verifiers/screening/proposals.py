"""Lists the tests that a version adds, changes or removes, each with its outcome before and after."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ...workspace.languages.cases import Case
from ..base import ProposedTest, TestStatus
from .files import Files
from .source import Part, Source
from .split import Split

_SOURCE_LENGTH, _ERROR_LENGTH = 4000, 500
_PARAMETERS = re.compile(r"\[.*\]$| \(line \d+\).*|/.*")


class Results(NamedTuple):
    """What one run of the tests showed."""

    cases: Sequence[Case]
    error: str = ""  # why it did not run to its end


def proposals(
    files: Files, split: Split, judged: Results, before: Results, after: Results
) -> tuple[ProposedTest, ...]:
    """Compare the runs of `split.judged`, `split.tests_only` and `split.whole`."""
    now = {case.key: case.status for case in after.cases}
    is_same = all(now.get(case.key) == case.status for case in judged.cases) and after.error == judged.error
    users, theirs = files.after(split.judged), files.after(split.whole)
    changes = [
        _FileChange(Source(path, users.data(path)), Source(path, theirs.data(path)), path in users.paths)
        for path in split.held_back
        if not (is_same and path in split.manifests)
    ]
    tests = [test for change in changes for test in change.tests(judged, before, after)]
    explained = {case.key for change in changes for case in change.cases_of_its_tests(judged, after)}
    affected = [case for case in _differences(judged, before, after, tests) if case.key not in explained]
    # A change to the user's tests accounts for what else ends differently. Additions alone should not.
    has_cause = any(change.alters_support for change in changes) or any(test.changes_yours for test in tests)
    known = {case.key for case in judged.cases}
    for change in changes:
        others = {each.path for each in changes} - {change.path}
        own = [case for case in affected if case.file not in others]
        is_suspect = not has_cause and any(case.key in known for case in own)
        keys = {case.key for case in own}
        status, error = _outcome([case for case in after.cases if case.key in keys])
        if after.error and not judged.error:
            status, error = "failed", after.error[:_ERROR_LENGTH]
        hides_a_failure = status == "failed" and all(test.after != "failed" for test in tests)
        is_listed = any(test.file == change.path for test in tests)
        if change.alters_support or is_suspect or hides_a_failure or not is_listed:
            earlier = _outcome([case for case in before.cases if case.key in keys])[0]
            status = status if change.path in theirs.paths or status == "failed" else "removed"
            is_yours = change.alters_support or is_suspect
            diff = _diff(change.old.data.decode(errors="replace"), change.new.data.decode(errors="replace"))
            tests.append(ProposedTest(change.path, earlier, status, is_yours, change.path, diff, error))
    return tuple(tests)


def _differences(
    judged: Results, before: Results, after: Results, tests: list[ProposedTest]
) -> Iterator[Case]:
    """Yield the tests that end differently once the version's own tests are in place."""
    # A changed table of parameters makes new names, which only `before` has run on the user's code.
    was = {case.key: case.status for case in (*before.cases, *judged.cases)}
    yield from (case for case in after.cases if was.get(case.key, "passed") != case.status)
    if all(test.after != "failed" for test in tests):  # a failure may end the run early
        ran = {case.key for case in after.cases}
        yield from (case for case in judged.cases if case.key not in ran)


class _FileChange:
    def __init__(self, old: Source, new: Source, existed: bool) -> None:
        self.old, self.new, self.path = old, new, new.path
        was, now = _tests_by_name(old), _tests_by_name(new)
        self._names = was | now
        self._changed = {
            name: (was.get(name, []), now.get(name, []))
            for name in self._names
            if [part.meaning for part in was.get(name, [])] != [part.meaning for part in now.get(name, [])]
        }
        self.alters_support = existed and (_alters_support(old, new) if old.language else not self._changed)

    def tests(self, judged: Results, before: Results, after: Results) -> Iterator[ProposedTest]:
        found = [cases_by_test(self.path, self._names, each.cases) for each in (judged, before, after)]
        for name, (old, new) in self._changed.items():
            yours, earlier, later = (each[name] for each in found)
            old_text, text = "\n".join(map(self.old.text, old)), "\n".join(map(self.new.text, new))
            source = _diff(old_text, text) if old else text[:_SOURCE_LENGTH]
            # Each set of parameters is a test of its own, as it is in the runner's report.
            labels = dict.fromkeys(case.label for case in (later if new else yours))
            for label in labels or [f"{self.path}::{name}"]:
                first = _outcome([case for case in earlier if case.label == label], before, self.path)[0]
                last, error = _outcome([case for case in later if case.label == label], after, self.path)
                if not new:
                    first, last, error = _outcome(yours)[0], "removed", ""
                yield ProposedTest(label, first, last, bool(old), self.path, source, error)
                source = ""  # the first set of parameters shows it
            for case in yours if labels and new else ():
                if case.label not in labels:
                    yield ProposedTest(case.label, "not run", "removed", True, self.path)

    def cases_of_its_tests(self, *runs: Results) -> Iterator[Case]:
        for run in runs:
            found = cases_by_test(self.path, self._names, run.cases)
            yield from (case for name in self._changed for case in found[name])


def cases_by_test(path: str, names: Iterable[str], cases: Iterable[Case]) -> dict[str, list[Case]]:
    """Group a file's cases by the test, named as in its source, that each comes from."""
    by_words, found = {_words(name): name for name in names}, defaultdict(list)
    for case in cases:
        if _may_come_from(case, path):
            spellings = (_words(case.name), _words(_PARAMETERS.sub("", case.name.rpartition(path)[2])))
            endings = (words[start:] for words in spellings for start in range(len(words)))
            found[next((by_words[each] for each in endings if each in by_words), "")].append(case)
    return found


def _may_come_from(case: Case, path: str) -> bool:
    file = PurePosixPath(path)
    if file.suffix == ".go":  # which reports a package, and no file
        return case.group.endswith(file.parent.name)
    module = file.parent.name if file.stem == "mod" else file.stem  # cargo reports a crate's first file
    return case.file in (path, "") or (file.suffix == ".rs" and module in _words(case.name))


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s.:>]+", name))


def _tests_by_name(source: Source) -> dict[str, list[Part]]:
    tests = defaultdict(list)
    for part in (*source.tests, *source.examples):
        if part.meaning:
            tests[part.name].append(part)
    return dict(tests)


def _alters_support(old: Source, new: Source) -> bool:
    """Whether anything beside the tests was changed, removed or bound again. Additions are not."""

    def support(source: Source) -> Counter[tuple[str, str]]:
        others = (part for part in source.parts if part.kind == "other" and part.meaning != "pass")
        found = Counter((part.name, part.meaning) for part in others)
        for part in source.parts:
            if part.kind == "group":  # its heading
                found[part.name, re.split(r" : (?=def|@|\w+ =|pass|async|⏎)| \{ ", part.meaning)[0]] += 1
        return found

    def imported(source: Source) -> set[str]:
        imports = " ".join(part.meaning for part in source.parts if part.kind == "import")
        return set(re.findall(r"\w+", imports))

    was, now = support(old), support(new)
    bound = {name for name, _ in was if name} | imported(old)
    return bool(was - now or imported(old) - imported(new)) or any(name in bound for name, _ in now - was)


def _outcome(cases: Sequence[Case], run: Results | None = None, path: str = "") -> tuple[TestStatus, str]:
    """Return the status of some cases, and the first error. Tests of a file that did not load have failed."""
    if run and not cases:
        unloaded = (case for case in run.cases if case.is_load and case.status != "passed")
        cases = [case for case in unloaded if case.file in (path, "")]
        if run.error and not cases:
            return "failed", run.error[:_ERROR_LENGTH]
    statuses: tuple[TestStatus, ...] = ("failed", "passed", "skipped")
    for status in statuses:
        if case := next((case for case in cases if case.status == status), None):
            return status, case.error[:_ERROR_LENGTH]
    return "not run", ""


def _diff(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))
    return "\n".join(lines[2:])[:_SOURCE_LENGTH]
