"""Reads AutoGen's participants as agents."""

from typing import Annotated, get_type_hints

from msgspec import Meta
from msgspec.structs import replace

from ..log.team import SELECTOR, USER, Agent, Name, Transfer
from ..models.base import Sampling
from .fields import Component, Fields, Object, Prose, listing

MAX_AGENTS = 20
LONGEST_REPLY = 4096  # AutoGen sets no limit, and Greenroom needs one
ASSISTANT, PROXY, FILTER = "AssistantAgent", "UserProxyAgent", "MessageFilterAgent"
# Agents whose work is in their own code, and the built-in tools and the orders that take its place.
STAND_INS = {
    "CodeExecutorAgent": (("execute_code",), "Run the latest code in the chat, and report what it printed."),
    "MultimodalWebSurfer": (("search", "browse"), "Look up what the team needs, and report what you found."),
}

Names = dict[str, str]  # from each name in the file to its name in Greenroom


def names_of(team: Component, participants: list[Component]) -> Names:
    """Return the participants' names, with a number added to one that Greenroom cannot use."""
    if not 1 <= len(participants) <= MAX_AGENTS:
        raise team.fault("participants", f"A team has 1 to {MAX_AGENTS} participants")
    names: Names = {}
    for participant in participants:
        participant.require_kind(ASSISTANT, PROXY, FILTER, *STAND_INS)
        if (given := participant.need("name", Name)) in names:
            raise participant.fault("name", f"The name {given!r} is used twice")
        taken = {name.casefold() for name in (USER, SELECTOR, *names.values())}
        spellings = given, *(f"{given[:57]}_{number}" for number in range(2, MAX_AGENTS + 3))
        names[given] = next(name for name in spellings if name.casefold() not in taken)
        if names[given] != given:
            team.note("autogen.renamed_agent", given=given, name=names[given])
    return names


def agent_of(name: str, part: Component, names: Names) -> Agent:
    """Return the participant as an agent, whose handoffs still have the file's names for their targets."""
    if part.kind == FILTER:
        part.note("autogen.message_filter_left_out", agent=name)
        part = part.component("wrapped_agent")
        part.require_kind(ASSISTANT, PROXY, *STAND_INS)
    agent = Agent(name, f"You are {name}.", part.take("description", Prose, ""))
    agent = replace(agent, role="human") if part.kind == PROXY else _with_model(agent, part, names)
    part.ignore("name", "metadata", "model_client_stream")
    part.ignore("reflect_on_tool_use", "tool_call_summary_format", "max_tool_iterations")
    part.note_unread(name)
    return agent


def in_team(agent: Agent, names: Names, model: str | None) -> Agent:
    """Give the handoffs Greenroom's names, and the agent the team's model if it has none of its own."""
    transfers = tuple(replace(each, target=names.get(each.target, USER)) for each in agent.transfers)
    return replace(agent, model=agent.model or model, transfers=transfers)


def model_of(client: Component) -> str | None:
    """Return a model client's model. Its other settings, such as its server and key, are only named."""
    name: str | None = client.take("model", Annotated[str, Meta(min_length=1, max_length=300)])
    if name is None:
        client.note("autogen.no_model", kind=client.kind)
    client.ignore("max_retries", "timeout", "model_info", "model_capabilities", "stream_options")
    if client.unread:
        client.note("autogen.client_settings_left_out", settings=listing(client.unread))
    return name


def note_context(part: Component, owner: str) -> None:
    if (context := part.optional("model_context")) and context.kind != "UnboundedChatCompletionContext":
        part.note("autogen.context_left_out", agent=owner, kind=context.kind)
    elif context:
        context.note_unread(owner)


def _with_model(agent: Agent, part: Component, names: Names) -> Agent:
    if part.kind in STAND_INS:
        tools, orders = STAND_INS[part.kind]
        agent = replace(agent, prompt=f"{agent.prompt} {orders}", tools=tools)
        part.note("autogen.model_stands_in", agent=agent.name, tools=" and ".join(tools), kind=part.kind)
    if client := part.component("model_client") if part.kind == ASSISTANT else part.optional("model_client"):
        shapes = get_type_hints(Sampling, include_extras=True)
        given = {key: value for key in shapes if (value := client.take(key, shapes[key])) is not None}
        sampling = Sampling(**{"max_tokens": LONGEST_REPLY} | given)
        agent = replace(agent, model=model_of(client), sampling=sampling)
    if lost := _tools(part):
        part.note("autogen.tools_left_out", agent=agent.name, tools=listing(lost))
    note_context(part, agent.name)
    prompt = part.take("system_message", Prose, "")
    prompt = prompt if prompt.strip() else agent.prompt
    return replace(agent, prompt=prompt, transfers=_transfers(part, names))


def _transfers(part: Component, names: Names) -> tuple[Transfer, ...]:
    transfers: dict[str, Transfer] = {}
    listed = part.take("handoffs", Annotated[list[str | Object], Meta(max_length=100)], [])
    for index, item in enumerate(listed):
        handoff = Fields({"target": item} if isinstance(item, str) else item, f"handoffs[{index}]", part)
        target: str = handoff.need("target", Name)
        tool = handoff.take("name", Annotated[str, Meta(max_length=100)]) or f"transfer_to_{target}".lower()
        if tool in transfers:
            raise handoff.fault("name", f"Two handoffs are called {tool!r}")
        description = handoff.take("description", Prose) or f"Handoff to {target}."
        if (message := handoff.take("message", Prose, "")) == Transfer(target, tool).announcement:
            message = ""
        if target != USER and target not in names:
            part.note("autogen.handoff_to_user", target=target, s=target)
        handoff.note_unread(f"The handoff to {target}")
        transfers[tool] = Transfer(target, tool, description, message)
    return tuple(transfers.values())


def _tools(part: Component) -> list[str]:
    """Return the names of a participant's tools. A workbench that lists none is named by its kind."""
    tools = part.components("tools")
    for bench in part.components("workbench"):
        tools += bench.components("tools") if bench.kind.startswith("Static") else [bench]
    return [tool.take("name", str) or tool.kind for tool in tools]
