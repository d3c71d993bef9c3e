"""Each preset, when things go well and when they do not. Every case also resumes from any prefix."""

import json

import pytest

from greenroom import MaxTurns, tool
from greenroom.core.log.events import HandedOff, Routed, Said, ToolDone
from greenroom.core.teams.files import preset
from greenroom.core.tools.base import Output, Source, ToolError
from greenroom.core.workspace.files import File
from tests.conftest import finish, sources, until
from tests.engine.prefixes import assert_every_prefix_ends_the_same, remembering, run_once
from tests.scripted import (
    APPROVE,
    RIGHT,
    TASK,
    WRONG,
    Scripted,
    by_prompt,
    call,
    code,
    critique,
    preferring,
    prompt_of,
)

pytestmark = pytest.mark.slow

HIT = Source("On sorting", "https://docs.test/sorting", "Timsort needs 25% fewer comparisons.")
JUNK = Source("On soup", "https://docs.test/soup", "Salt it.")
SORTS = "def builtin(data):\n    return sorted(data)\n\ndef twice(data):\n    return sorted(sorted(data))"
CASES = {"data": "list(range(n))", "calls": ["builtin(data)", "twice(data)"]}


def searching(*hits):
    @tool(repeatable=True)
    def search(query: str) -> Output:
        if not hits:
            raise ToolError("The search service did not answer.")
        return Output("Hits.", sources=hits)

    return search


def researcher(notes="Timsort is thrifty.", cases=CASES):
    return by_prompt(
        {'"queries"': {"queries": ["sorting"]}, '"calls"': cases, "": {"relevant": ["1"], "notes": notes}}
    )


def plan(*steps, first=1):
    return {
        "steps": [
            {"step": number, "do": do, "agent": agent, "needs": needs}
            for number, (agent, do, *needs) in enumerate(steps, first)
        ]
    }


def said(document):
    return [event for event in document.events if isinstance(event, Said)]


@pytest.fixture
def perform(service_with, checker):
    def perform(name, task, model, tools=(), **options):
        service = service_with(model, plugins=[remembering], tools=[run_once(checker), *tools])
        chat = service.new_chat(task)
        chat.send(task, team=preset(name), seed=0, **options)
        finish(chat)
        scripts, model.requests = model.requests, type(model.requests)(list)
        assert_every_prefix_ends_the_same(service, chat)
        model.requests = scripts
        return finish(chat)

    return perform


def test_pair_goes_on_until_the_code_survives_the_testers_inputs(perform):
    fragile = "def double(n):\n    return 2 * n * n // n"
    model = Scripted(
        Coder=by_prompt({"ZeroDivision": code(RIGHT), "": code(fragile)}), Tester=critique("double(0)")
    )
    done = perform("pair", TASK, model)
    assert [message.verdict for message in done.messages] == [None, None, "revise", None, "approve"]
    assert (done.result.status, done.result.code) == ("verified", RIGHT)


def test_pair_stops_when_the_code_stays_wrong(perform):
    done = perform("pair", TASK, Scripted(Coder=code(WRONG), Tester=critique()))
    assert (done.result.status, done.stop_reason) == ("failing", "Stopped: no progress")


def test_react_mends_a_failed_call(perform):
    steps = {
        "42": "It is 42.",
        "failed": call("calculate", expression="6*7"),
        "": call("calculate", expression="6*"),
    }
    done = perform("react", "Six times seven?", Scripted(Agent=by_prompt(steps)))
    assert [event.output.failed for event in done.events if isinstance(event, ToolDone)] == [True, False]
    assert done.result.text == "It is 42."


def test_plan_execute_hands_on_results_and_plans_around_a_failure(perform):
    model = Scripted(
        Planner=by_prompt(
            {
                "Merge these": "Merged.",
                "what is left": plan(("Worker", "Try the back door", 1), first=4),
                "": plan(
                    ("Worker", "Find the key"), ("Worker", "Try the front door"), ("Worker", "Go in", 1, 2)
                ),
            }
        ),
        Worker=by_prompt({"front door": "", "back door": "I am in.", "": "Under the mat."}),
    )
    done = perform("plan-execute", "Get in.", model)
    assert [event.subtask for event in said(done)] == ["", "", "1", "2", "", "4", "answer"]
    assert "Under the mat." in model.prompts("Worker")[-1]
    assert "I am in." in model.prompts("Planner")[-1]
    assert (done.result.text, done.result.notes) == ("Merged.", ())


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("First, think.", "not a list"),
        (plan(("Worker", "Go", 2), ("Worker", "Come", 1)), "cycle"),
        (plan(("Intern", "Go")), "'Intern'"),
        (plan(("Worker", "Go", 7)), "needs '7'"),
        ({"steps": [{"agent": "Worker"}]}, "what to do"),
    ],
)
def test_an_unusable_plan_gives_way_to_a_rule_based_one_and_says_why(play, reply, cause):
    model = Scripted(Planner=by_prompt({"Merge these": "Merged.", "": reply}), Worker="Did it.")
    done = play(model, "Get in.", "plan-execute")
    assert "rule-based" in done.messages[1].notes[0]
    assert cause in done.messages[1].notes[0]
    assert sources(done) == ["user", "Planner", "Worker", "Planner"]


def test_a_figure_that_the_planner_adds_to_its_workers_results_is_flagged(play):
    planner = by_prompt({"Merge these": "It rises 16.3 metres.", "": plan(("Worker", "Look it up"))})
    done = play(Scripted(Planner=planner, Worker="It rises a lot."), "How high is the tide?", "plan-execute")
    assert "16.3" in done.result.notes[0]


def test_replanning_is_bounded_and_the_result_names_what_failed(play):
    model = Scripted(Planner=by_prompt({"Merge these": "Sorry.", "": plan(("Worker", "Go"))}), Worker="")
    done = play(model, "Get in.", "plan-execute")
    assert sum(bool(event.plan) for event in said(done)) == 3
    assert "failed" in done.result.notes[0]


def test_a_plan_for_checked_code_always_has_a_coding_step(play):
    planner = by_prompt({"Merge these": "Merged.", "": plan(("Worker", "Think"))})
    done = play(Scripted(Planner=planner, Worker="Times two.", Coder=code(RIGHT)), TASK, "plan-execute")
    assert (done.result.status, sources(done)[3]) == ("verified", "Coder")


def test_a_manager_sends_work_back_once(perform):
    manager = {
        "Merge these": "Merged.",
        "Review these": {"assessment": "Too vague.", "redo": 2},
        "": plan(("Analyst", "Count"), ("Writer", "Describe")),
    }
    model = Scripted(
        Manager=by_prompt(manager), Analyst="Three.", Writer=by_prompt({"Too vague": "Red.", "": "Nice."})
    )
    done = perform("manager", "Report on the apples.", model)
    assert [event.subtask for event in said(done)][2:] == ["1", "2", "review", "2", "review", "answer"]
    assert "Red." in model.prompts("Manager")[-1]
    assert "only once" in done.messages[-2].notes[0]


def test_reflexion_retries_with_its_lessons_and_is_judged_by_the_checks(perform):
    model = Scripted(
        Actor=by_prompt({"Multiply": code(RIGHT), "": code(WRONG)}), Reflector="Multiply instead."
    )
    done = perform("reflexion", TASK, model)
    assert (sources(done), done.result.status) == (["user", "Actor", "Reflector", "Actor"], "verified")
    assert "got 3" in model.prompts("Reflector")[0]


@pytest.mark.parametrize(
    ("judge", "kept", "reason"),
    [
        (preferring("Third.", "Second."), "Third.", "Attempt 3, the last, was judged best"),
        (preferring("Second."), "Second.", "Attempt 3 was not judged better, so attempt 2 is kept"),
        ('{"better": "B"}', "First.", "Attempt 2 was not judged better, so attempt 1 is kept"),
    ],
)
def test_reflexion_on_prose_goes_on_while_both_orders_prefer_the_new_attempt(perform, judge, kept, reason):
    model = Scripted(
        Actor=by_prompt({"lesson B": "Third.", "lesson A": "Second.", "": "First."}),
        Evaluator=judge,
        Reflector=by_prompt({"First.": "lesson A", "": "lesson B"}),
    )
    done = perform("reflexion", "Write a line.", model)
    assert (done.stop_reason, done.result.text) == (reason, kept)
    assert not any("worse" in note for note in done.result.notes)


@pytest.mark.parametrize(("first", "kept"), [(WRONG, WRONG), (f"{WRONG}\nraise ValueError", RIGHT)])
def test_reflexion_without_checks_delivers_the_code_of_the_attempt_it_keeps(play, first, kept):
    actor = by_prompt({"Multiply": code(RIGHT), "": code(first)})
    done = play(Scripted(Actor=actor, Evaluator="A", Reflector="Multiply."), "Write double(n).", "reflexion")
    assert (done.result.code, done.result.text) == (kept, code(kept))


@pytest.mark.parametrize(
    ("task", "pick", "team", "why"),
    [
        (TASK, "", "code-review", "You gave 1 check."),
        (
            TASK + "".join(f"\nassert double({n}) == {2 * n}" for n in range(3, 7)),
            "",
            "best-of-n",
            "5 checks",
        ),
        (
            "Six times seven?",
            {"kind": "a calculation or an attached file", "reason": "A sum."},
            "react",
            "A sum.",
        ),
        ("Hello?", "No idea.", "Assistant", "named no capability"),
    ],
)
def test_auto_says_where_it_routes_and_why(perform, task, pick, team, why):
    model = Scripted(Selector=by_prompt({"": pick}), Coder=code(RIGHT), Agent="42.", Assistant="Hello.")
    done = perform("auto", task, model)
    (routed,) = [event for event in done.events if isinstance(event, Routed)]
    assert (routed.team.name, done.messages[1].source) == (team, routed.team.names[0])
    assert why in routed.reason
    assert bool(model.requests["Selector"]) == bool(pick)


def test_auto_routes_a_follow_up_afresh(begin):
    picks = [
        json.dumps({"kind": kind}) for kind in ("a question of fact", "a calculation or an attached file")
    ]
    chat = begin(Scripted(Selector=picks, Assistant="Hello.", Agent="42."), "Hello?", "auto")
    finish(chat)
    chat.send("Six times seven?")
    assert sources(finish(chat)) == ["user", "Assistant", "user", "Agent"]


def research_team(report="# Sorting\n\nBoth are quick.", **scripts):
    reviewer = by_prompt({'"inputs"': critique("twice([2, 1])"), "": APPROVE})
    team = {"Researcher": researcher(), "Coder": code(SORTS), "Reviewer": reviewer, "Orchestrator": report}
    return Scripted(**team | scripts)


def test_research_reports_what_ran_and_was_retrieved_and_flags_the_rest(perform):
    prose = (
        "# Sorting\n\nIt needs 25% fewer comparisons and takes 987.6 s; see https://made.up/paper.\n\n"
        "## Table\n| n | time |\n|---|---|\n| 5 | 77 s |\n\n"
        "## References\n- An invented book\n\n## Conclusion\nUse either."
    )
    done = perform("research", "Compare two sorts.", research_team(prose), [searching(HIT, JUNK)])
    report = done.result.text
    (timing,) = [e.output for e in done.events if isinstance(e, ToolDone) and e.tool == "execute_code"]
    assert timing.text.partition("\nThe results")[0].strip() in report
    assert report.count(" ms |") == 8
    assert "The results that came back agree." in report
    assert "timing.png" in timing.files
    assert "25% fewer" in report
    assert "987.6 s [unverified]" in report
    assert "https://made.up/paper [unverified]" in report
    assert HIT.address in report
    assert "Use either." in report
    assert [
        absent for absent in ("77 s", "## Table", "invented book", JUNK.address) if absent in report
    ] == []
    assert (done.result.status, done.result.code) == ("unverified", SORTS)
    assert "987.6 s" in done.result.notes[0]


@pytest.mark.parametrize(
    ("task", "lead"),
    [("Compare two sorts.", "**Measured:** At n = 10000"), ("对比两种排序", "**实测结果**：n = 10000")],
)
def test_a_report_leads_with_the_tables_winner_and_loses_the_models(play, task, lead):
    model = research_team("# Sorting\n\nBoth sort. Twice is faster.\n\n## Conclusion\nTwice wins.")
    done = play(model, task, "research")
    assert done.result.text.startswith(f"# Sorting\n\n{lead}")
    assert "Both sort." in done.result.text
    assert [words for words in ("Twice", "Conclusion") if words in done.result.text] == []
    assert any("comparisons of speed were removed" in note for note in done.result.notes)
    assert "Do not say which is faster" in model.prompts("Orchestrator")[0]


@pytest.mark.parametrize(("tools", "state"), [([searching()], "down"), ([], "off")])
def test_research_delivers_without_search_and_says_so(play, tools, state):
    done = play(research_team(), "对比两种排序的性能", "research", tools=tools)
    assert f"Search is {state}." in done.result.notes[0]
    assert "## 实测耗时" in done.result.text
    assert "## 来源\n\n无" in done.result.text


@pytest.mark.parametrize("data", ["[1, 2]", "n"])
def test_an_input_of_a_fixed_size_or_the_wrong_type_is_replaced(play, data):
    done = play(research_team(Researcher=researcher(cases=CASES | {"data": data})), "Compare.", "research")
    assert "`data = [random.randrange(n) for _ in range(n)]`" in done.result.text
    assert done.result.text.count(" ms |") == 8


def test_research_searches_the_attachments(play):
    done = play(
        research_team(),
        "Compare two sorts.",
        "research",
        files=[File("notes.txt", "Sorting is fun.\n\n" + "Soup.\n\n" * 50_000)],
    )
    assert "`notes.txt`" in done.result.text


@pytest.mark.parametrize(
    "scripts",
    [
        {"Coder": code("def broken(")},
        {"Researcher": researcher(cases={"data": "n", "calls": ["builtin([1])"]})},
        {"Researcher": researcher(cases={"data": "n", "calls": ["builtin(n)"]})},
    ],
)
def test_research_that_measured_nothing_says_so(play, scripts):
    done = play(research_team(**scripts), "Compare two sorts.", "research")
    assert "Nothing was measured." in done.result.text
    assert any("“benchmark” failed" in note for note in done.result.notes)


def test_parallel_research_merges_three_angles_even_when_one_is_silent(perform):
    model = Scripted(
        Basics=researcher("It sorts."), Advocate=researcher("It is fast."), Sceptic="", Synthesiser="In sum."
    )
    done = perform("parallel-research", "Survey Timsort.", model, [searching(HIT)])
    (prompt,) = model.prompts("Synthesiser")
    assert all(words in prompt for words in ("It sorts.", "It is fast.", "“weaknesses” failed"))
    assert done.result.text == f"In sum.\n\n## Sources\n\n1. On sorting: `{HIT.address}`"


@pytest.mark.parametrize(("edit", "final"), [("Add a joke.", "Funny post."), ("", "Plain post.")])
def test_blog_revises_the_draft_with_the_edits_if_there_are_any(perform, edit, final):
    writer = by_prompt(
        {"Add a joke": "Funny post.", "final post": "Plain post.", "": f"A draft.\n{code('x =')}"}
    )
    model = Scripted(Researcher=researcher(), Writer=writer, Editor=edit)
    done = perform("blog", "Blog about Timsort.", model, [searching(HIT)])
    assert (done.result.status, done.result.text.partition("\n")[0]) == ("answered", final)
    assert "thrifty" in model.prompts("Writer")[0]
    assert "A draft." in model.prompts("Writer")[-1]


def mesh_team(host):
    return Scripted(
        Host=by_prompt({"hand over": host, "": "That needs code."}),
        Coder=by_prompt({"hand over": {"to": "Reviewer", "message": "Please look."}, "": code(RIGHT)}),
        Reviewer=by_prompt({"hand over": {"to": "user"}, "": APPROVE}),
    )


@pytest.mark.parametrize(("host", "fallback"), [({"to": "coder"}, False), ({"to": "Reviewer"}, True)])
def test_a_mesh_hands_off_only_along_its_edges(perform, host, fallback):
    model = mesh_team(host)
    done = perform("mesh", TASK, model)
    assert sources(done) == ["user", "Host", "Coder", "Reviewer"]
    assert (done.stop_reason, done.result.status) == ("Handoff to user from Reviewer detected.", "verified")
    assert next(event for event in done.events if isinstance(event, HandedOff)).fallback == fallback
    assert "Please look." in model.prompts("Reviewer")[0]


def test_a_mesh_without_that_termination_waits_for_the_user(begin):
    model = Scripted(
        Host=["@user Which number?", "@Analyst over to you."], Analyst=["Six.", '{"to": "user"}']
    )
    chat = begin(model, "Double it.", preset("mesh").replace(termination=MaxTurns(9)))
    assert finish(chat).state == "waiting"
    chat.send("Three.")
    assert sources(finish(chat)) == ["user", "Host", "user", "Host", "Analyst"]


def test_a_tester_that_ran_nothing_approves_nothing(play):
    done = play(Scripted(Coder=code(RIGHT), Tester="This is broken."), TASK, "pair")
    assert (done.stop_reason, {message.verdict for message in done.messages}) == (
        "Stopped: no progress",
        {None},
    )


def test_auto_routes_before_it_answers_an_address(play):
    done = play(Scripted(Coder=code(RIGHT)), f"@Assistant {TASK}", "auto")
    assert (done.state, done.result.status) == ("ended", "verified")


def test_a_word_from_the_user_does_not_replace_a_crews_result(begin):
    def writer(request):
        if "final post" in prompt_of(request):
            until(lambda: chats)
            chats[0].send("Thanks!")
            return "The post."
        return "You are welcome." if "Thanks!" in prompt_of(request) else "A draft."

    chats = []
    chats.append(begin(Scripted(Researcher=researcher(), Writer=writer, Editor="Shorter."), "Blog.", "blog"))
    done = finish(chats[0])
    assert (done.messages[-1].content, done.result.text[:9]) == ("You are welcome.", "The post.")


def test_an_agent_that_cannot_search_still_sees_an_attached_document(play):
    model = Scripted(Manager=by_prompt({"": plan(("Writer", "Sum it up"))}), Writer="Done.")
    play(model, "Sum it up.", "manager", files=[File("spec.md", "Widgets are blue. " * 10_000)])
    assert "Widgets are blue." in model.prompts("Writer")[0]


def test_a_password_that_the_model_makes_up_stays_in_its_code(play):
    program = 'PASSWORD = "opensesame"\n\ndef login(word):\n    return word == PASSWORD'
    done = play(Scripted(Coder=code(program)), "Write login.\nassert login('opensesame')", "single")
    assert done.result.status == "verified"


def test_when_its_queries_find_nothing_research_searches_for_the_task(play):
    @tool
    def search(query: str) -> Output:
        return Output("Hits.", sources=(HIT,) if query == "Blog about Timsort." else ())

    model = Scripted(Researcher=researcher(), Writer="A post.", Editor="Fine.")
    assert HIT.address in play(model, "Blog about Timsort.", "blog", tools=[search]).result.text


def test_an_agent_on_its_own_may_address_the_user_by_label(play):
    assert play(Scripted(Agent="user: Yes."), "Well?", "react").result.text == "Yes."
