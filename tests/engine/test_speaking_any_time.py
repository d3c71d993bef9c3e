"""The user can speak while a run waits or is stopped, and the model that they chose is the one called."""

import dataclasses

import pytest
from msgspec.structs import replace

from greenroom import Agent, InputError, MaxTurns, Team
from greenroom.core.coding.lineage import lineage
from greenroom.core.engine import forks
from greenroom.core.engine.imported import as_imported
from greenroom.core.log.events import Said, Stopped
from greenroom.core.teams.files import preset
from greenroom.core.workspace.files import File
from greenroom.ui.render.export import FORMATS
from greenroom.ui.render.trace import timelines
from tests.conftest import finish, sources, until
from tests.scripted import RIGHT, TASK, Scripted, code

AGENTS = Agent("Ann", "You are Ann."), Agent("Bo", "You are Bo.")
PAIR = Team("two", AGENTS, termination=MaxTurns(2))
BY_HAND = PAIR.replace(policy="manual", name="by hand")


def endings(chat):
    return [
        event.reason for event in chat.log.events if isinstance(event, Stopped) and event.state == "ended"
    ]


def waiting(begin):
    chat = begin(Scripted(Ann="A.", Bo="B."), "Talk.", BY_HAND)
    assert finish(chat).state == "waiting"
    return chat


def stopped(begin, model, task="Talk.", team=PAIR):
    chat = begin(model, task, team)
    until(lambda: any(live.pieces and live.text.endswith("...") for live in chat.live))
    chat.pause()
    assert finish(chat).state == "paused"
    return chat


def test_another_team_ends_the_waiting_run_and_starts_the_next(begin):
    (chat := waiting(begin)).send("Go on.", team=PAIR)
    assert sources(finish(chat)) == ["user", "user", "Ann", "Bo"]
    assert endings(chat) == ["The user ended the run", "Maximum number of turns 2 reached."]


def test_files_are_taken_while_a_run_waits(begin):
    (chat := waiting(begin)).send("See this.", files=[File("notes.txt", "Hello")])
    finish(chat)
    assert chat.log.run.state.attachments == {"notes.txt": b"Hello"}


@pytest.mark.parametrize("changes", [{"text": " "}, {"mode": "dance"}, {"model": "unknown"}])
def test_a_message_that_is_refused_leaves_the_run_waiting(begin, changes):
    chat = waiting(begin)
    with pytest.raises(InputError):
        chat.send(**{"text": "Go on.", "team": PAIR} | changes)
    assert finish(chat).state == "waiting"


def test_a_run_can_be_ended_while_it_waits_or_works(begin):
    for chat in waiting(begin), begin(Scripted(Ann="Well..."), "Talk.", PAIR):
        chat.end()
        chat.end()
        assert (endings(chat), chat.resumable) == (["The user ended the run"], False)


def test_questions_after_stop_keep_resume(begin, service_with):
    model = Scripted(Ann="A.", Bo=["Well...", "Because.", "Yes.", "B."])
    chat = stopped(begin, model)
    for question in "@Bo why?", "@Bo really?":
        chat.send(question)
        assert (finish(chat).state, chat.resumable) == ("ended", True)
    service = service_with(model)
    assert not service.copy_of(as_imported(chat.log.events, service.resources), "From a file").resumable

    (chat := service.chat(chat.id)).resume()
    done = finish(chat)
    assert [each.content for each in done.messages[-2:]] == ["Yes.", "B."]
    assert (done.stop_reason, chat.resumable) == ("Maximum number of turns 2 reached.", False)
    assert len(timelines(done.events)) == 3
    assert all(write(done) for write in FORMATS.values())
    last = max(at for at, event in enumerate(done.events) if isinstance(event, Said))
    assert finish(forks.regenerate(service, chat, last, "local")).stop_reason == done.stop_reason


def test_code_that_was_stopped_is_finished_after_a_question_about_it(begin):
    model = Scripted(
        Coder=["Well...", code(RIGHT)], Critic=["Nothing yet.", '{"inputs": [], "findings": ""}']
    )
    chat = stopped(begin, model, TASK, preset("code-review"))
    chat.send("@Critic what do you think?")
    finish(chat)
    chat.resume()
    assert finish(chat).result.status == "verified"
    [offered] = [each for each in lineage(chat.log.events, chat.log.run.registry) if each.best]
    assert (offered.author, offered.files) == ("Coder", {"solution.py": RIGHT})


def test_new_work_after_stop_takes_the_place_of_the_old(begin):
    chat = stopped(begin, Scripted(Ann="A.", Bo=["Well...", "B."]))
    chat.send("Talk of something else.")
    assert (finish(chat).state, chat.resumable) == ("ended", False)


def test_the_chosen_model_is_called_until_another_is_chosen(service_with):
    models = {name: Scripted(Ann="A.", Bo="B.") for name in (None, "big", "tiny")}
    for name, model in models.items():
        model.status = replace(model.status, name=name or "default")
    service = service_with(None)
    service.resources = dataclasses.replace(service.resources, model=models.get, model_menu=("big", "tiny"))

    def last_model(chat):
        finish(chat)
        return chat.log.messages[-1].model

    (chat := service.new_chat("Talk")).send("Talk.", team=PAIR, model="big")
    assert last_model(chat) == "big"
    first = chat.log.events.index(chat.log.messages[1])
    chat.send("Again.", team=BY_HAND)
    finish(chat)
    chat.resume("Ann")
    assert last_model(chat) == "big"
    chat.resume("Bo", model="tiny")
    assert last_model(chat) == "tiny"
    assert last_model(forks.regenerate(service, chat, first, "local")) == "tiny"
    assert last_model(fork := forks.edit(service, chat, 1, "Argue.", "local")) == "tiny"
    assert (fork.title.endswith(" Argue."), models[None].requests) == (True, {})
    chat.send("Once more.", team=PAIR, model="")
    assert last_model(chat) == "default"


def test_a_check_can_be_sent_with_no_text(begin):
    chat = begin(model := Scripted(Coder=code(RIGHT)), "Write double(n).", "single")
    assert finish(chat).result.status == "unverified"
    asked = len(model.requests["Coder"])
    chat.send("", checks="assert double(3) == 6")
    done = finish(chat)
    assert (done.result.status, done.checks) == ("verified", ("assert double(3) == 6",))
    assert len(model.requests["Coder"]) == asked
