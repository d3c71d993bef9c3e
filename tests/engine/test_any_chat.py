"""Random walks over one chat. After each step `verified` is true, and nothing of the user's is lost."""

import re
from contextlib import suppress
from functools import partial
from random import Random

import pytest

from greenroom.core.coding.talk.agreement import start_work
from greenroom.core.coding.trust.answering import answer
from greenroom.core.engine import forks
from greenroom.core.engine.service import Service
from greenroom.core.engine.store import LOCAL
from greenroom.core.errors import InputError, ModelError
from greenroom.core.log.log import last_run, positions_by_run
from greenroom.core.verifiers.base import Outcome, Report, Scrutiny
from greenroom.core.verifiers.project import ProjectVerifier
from greenroom.core.workspace.files import File
from tests.conftest import finish
from tests.engine.test_talk import NAMES, summing
from tests.scripted import APPROVE, RIGHT, WRONG, Scripted, code, critique, wants

HALF = "def half(n):\n    return n // 2"
PROGRAMS = RIGHT, *(f"{RIGHT}{more}\n\n{HALF}" for more in ("", " + 0", " * 1")), WRONG, HALF
CLAIMS = "double(1) == 2", "double(2) == 4", "double(3) == 6", "double(3) == 7", "half(4) == 2"
MODES = "change", "change", "talk", "talk", "explain", "review"
FORKS = "edit", "regenerate", "run_again"
STEPS = *["say"] * 8, *["resume"] * 3, "remove", "end", "answer", "start_work", "restart", *FORKS


def passes(program, check):
    with suppress(AssertionError, NameError):
        exec(re.sub("from doubling .*", "", f"{program}\n{check}"), names := {})
        return all(test() is None for name, test in names.items() if name.startswith("test_"))
    return False


def verify(self, workspace, version, checks, cancel):
    """Stand in for the sandbox, which is too slow for so many runs. Every probe gives 14."""
    program, files = "\n".join(workspace.texts(version).values()), workspace.all_texts(None)
    sources = [check.source for check in checks]
    return Report(tuple(Outcome(each, passes(program, files.get(each, each)), got="14") for each in sources))


def claims_in(*texts):
    return set(re.findall(r"assert (\w+\(\d+\)) == (\d+)", "\n".join(texts)))


class Walk:
    def __init__(self, service_with, seed):
        self.service = service_with(Scripted(**{n: partial(self.reply, n) for n in (*NAMES, "Dispatcher")}))
        self.seed, self.chat = seed, self.service.new_chat("A walk")
        self.sent = []  # each message as logged, its words, and the checks and files beside them

    def pick(self, *options):
        """Each walk has its own favourites, which makes rare combinations common in some walks."""
        weights = [Random(f"{self.seed} {each}").random() ** 2 for each in options]
        return self.random.choices(options, weights)[0]

    def reply(self, agent, request):
        event = self.meanwhile.pop(agent, None) or self.meanwhile.pop("anyone", None)
        if event == "join" and not self.chat.log.run.state.is_talk:
            with suppress(InputError):
                self.say(blanks=1)
        elif event == "stop":
            self.chat.pause()
        return ModelError("down") if event == "fail" else self.replies.get(agent, summing(APPROVE))(request)

    def say(self, blanks=5):
        pick, check, error = self.pick, f"assert {self.pick(*CLAIMS)}", self.pick(0, 0, 1)
        test, program = f"def test_five():\n    assert double(5) == {10 + error}", pick(*PROGRAMS)
        file = f"from doubling import double\n\ndef test_six():\n    assert double(6) == {12 + error}\n"
        more = [check, check, code(test), code(program), code(f"{HALF}\n{check}"), *[""] * blanks]
        words = f"{pick('Write it.', 'Thanks!', 'Is it wise?', 'Critic, why?', '')}\n{pick(*more)}".strip()
        box = {"checks": f"assert {pick(*CLAIMS)}", "adds": pick(True, True, False)}
        attached = pick(File("doubling.py", f"{program}\n"), File("test_doubling.py", file))
        given = pick({}, {}, {}, {}, box, {"files": [attached]}, {"mode": pick(*MODES)})
        print("  say", repr(words), given)
        count = len(self.chat.log.user_messages)
        self.chat.send(words, **given)
        self.record(count, words, given.get("checks", ""), attached.text if "files" in given else "")

    def record(self, number, words, *beside):
        said = self.chat.log.user_messages[number]
        assert set(words.split()) <= set(said.text.split()), "words lost"
        self.sent.append((said, words or said.text, [text for text in beside if text not in said.text]))

    def fork(self, step):
        service, chat, events = self.service, self.chat, self.chat.log.events
        at = events.index(said := self.random.choice(chat.log.messages[-6:]))
        words, mode = self.pick("Again.", code(RIGHT), f"assert {self.pick(*CLAIMS)}"), self.pick(*MODES)
        print("  at", at, said.source, repr(words) if step == "edit" else mode)
        if step == "regenerate":
            self.chat, again = forks.regenerate(service, chat, at, LOCAL), []
        elif step == "edit":
            self.chat = forks.edit(service, chat, at, words, LOCAL)
            again = [(said, words, each[2]) for each in self.sent if each[0] == said]
        else:
            self.chat = forks.run_again(service, chat, at, LOCAL, mode=mode)
            run = next(run for run in positions_by_run(events) if at in run)
            again, at = [each for each in self.sent if events.index(each[0]) in run], run[0]
        self.sent = [each for each in self.sent if events.index(each[0]) < at]
        for number, (_, text, beside) in enumerate(again, -len(again)):
            self.record(number, text, *beside)

    def take(self, step):
        chat = self.chat
        if step in FORKS:
            self.fork(step)
        elif step == "remove" and (checks := chat.log.run.state.checks):
            chat.end()
            chat.send("Not that one.", checks=(), removes=[self.random.choice(checks)], mode="change")
        elif step == "answer":
            count, value = len(chat.log.user_messages), self.pick("14", "15")
            answer(chat, {"double(7)": value})
            self.record(count, f"assert double(7) == {value}")
        elif step == "restart":
            self.service = Service(self.service.store, self.service.resources)
            self.chat = self.service.chat(chat.id)
        else:
            calls = {"resume": chat.resume, "end": chat.end, "start_work": partial(start_work, chat)}
            calls.get(step, self.say)()

    def step(self, number):
        self.random, pick = Random(f"{self.seed}/{number}"), self.pick
        step, program, mode = pick(*STEPS) if self.chat.log.events else "say", pick(*PROGRAMS), pick(*MODES)
        replies = {"Coder": code(program), "Critic": critique("double(7)"), "Dispatcher": wants(mode)}
        self.replies = {name: lambda request, reply=reply: reply for name, reply in replies.items()}
        agent, event = pick(*["anyone"] * 3, *NAMES), pick(None, None, "fail", "stop", "join", "join")
        self.meanwhile = {} if step in FORKS else {agent: event}
        print(step, f"(Coder writes {program!r}, Dispatcher says {mode})", self.meanwhile)
        with suppress(InputError):
            self.take(step)
        if self.chat.log.events:
            self.check(self.chat.log, finish(self.chat).result)

    def check(self, log, result):
        assert log.run.stopped.state != "failed" or log.run.stopped.reason == "down", "internal error"
        files = {file.name: file.text for file in log.run.state.project.attached}
        checks = [files.get(check.source, check.source) for check in log.run.state.checks]
        own = "\n".join(text for name, text in files.items() if not name.startswith("test_"))
        verified = [each for each in (result, result.kept) if each and each.status == "verified"]
        verified += [result.kept or result] if self.service.info(self.chat.id).status == "verified" else []
        for each in verified:
            assert all(passes(f"{own}\n{each.code}", check) for check in checks), "verified, but it fails"
            assert not all(passes(own, check) for check in checks), "verified without a witness"
        for number, (said, words, beside) in enumerate(self.sent):
            assert said in log.messages, "message lost"
            notes = "\n".join(note for m in log.messages[log.messages.index(said) :] for note in m.notes)
            later = claims_in(*(text for each in self.sent[number + 1 :] for text in (each[1], *each[2])))
            for call, value in claims_in(words, *beside) - claims_in(*checks, notes):
                is_replaced = any(call == other and value != new for other, new in later)
                is_removed = call in ("double(5)", "double(6)") and "You removed: test_" in notes
                assert is_replaced or is_removed, "check lost"
        assert last_run(log.events, self.service.resources.registry).state.result() == result, "other result"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_verified_is_true_and_nothing_is_lost(service_with, monkeypatch, seed):
    monkeypatch.setattr(ProjectVerifier, "verify", verify)
    monkeypatch.setattr(ProjectVerifier, "examine", lambda *_: ((), Scrutiny()))
    walk = Walk(service_with, seed)
    for number in range(10):
        walk.step(number)
