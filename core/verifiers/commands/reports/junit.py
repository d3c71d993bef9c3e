"""A JUnit file that the command wrote."""

from xml.etree import ElementTree

from ....workspace.languages.cases import Case, Status, Suite


def read_junit(data: bytes) -> list[Suite]:
    if b"<testsuite" not in data[:2000]:
        return []
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError):
        return [Suite("junit")]
    cases = []
    for test in root.iter("testcase"):  # not by suite: Node puts some in none
        faults = [*test.findall("failure"), *test.findall("error")]
        status: Status = "failed" if faults else "passed" if test.find("skipped") is None else "skipped"
        details = "\n".join(fault.text or "" for fault in faults)
        error = next((message for fault in faults if (message := fault.get("message"))), details)
        name = ".".join(filter(None, (test.get("classname"), test.get("name"))))
        java_file = test.get("classname", "").partition("$")[0].replace(".", "/") + ".java"
        cases.append(Case(name, status, test.get("file", java_file), 0, error, details))
    return [Suite("junit", cases, complete=True)]
