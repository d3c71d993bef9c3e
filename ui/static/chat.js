function chatTab(root) {
  const composer = new Composer($("#composer"));
  const scroller = $(".scroller", root);
  const drawer = $(".drawer", root);
  const sidebar = chatList($("#sidebar"));
  const views = { code: codeView($("#code")), trace: traceView($("#trace")) };
  const steering = new Steering($("#transcript"), () => id, () => composer.model);
  let id, feed;

  function setState(state, resumable = false) {
    root.dataset.state = state;
    composer.setState(state, resumable);
  }

  function showView(chat, wanted) {
    root.dataset.view = chat && Object.hasOwn(views, wanted) ? wanted : "";
    for (const link of $$(".views a", root)) {
      link.href = ["#chat", chat, link.dataset.view].filter(Boolean).join("/");
      link.ariaCurrent = link.dataset.view === root.dataset.view ? "page" : null;
    }
    for (const [name, view] of Object.entries(views)) {
      $(`#${name}`).hidden = name !== root.dataset.view;
      if (name === root.dataset.view) view.show(chat);
      else view.hide();
    }
  }

  function onLook(look) {
    if (look.options) {
      $("#title").textContent = look.title;
      composer.setOptions(look.options);
      draw($("#parent"), look.parent);
    }
    $("#usage").textContent = look.usage;
    $("#workspace").hidden = !look.files;
    draw($("#standing-checks"), look.checks);
    steering.offer();
    const moved = look.state !== root.dataset.state;
    if (moved || look.events) setState(look.state, look.resumable);
    if (look.team) composer.showRunningTeam(look.team);
    composer.setModel(look.model, look.state === "running");
    if (!moved && !look.events) return;
    // Only the latest run's card is the result; earlier ones are history.
    $("#result")?.removeAttribute("id");
    if (look.state === "ended") $$(".result", root).at(-1)?.setAttribute("id", "result");
    if (moved || look.options || look.state === "ended") sidebar.refresh(id);
  }

  function onRefusal(refusal) {
    toast(refusal.message);
    go("chat", { replace: true });
  }

  function follow() {
    scroller.scrollTop = scroller.scrollHeight;
    feed?.poll.now();
  }

  async function command(action, args) {
    await call(action, { id, ...args });
    follow();
  }

  /** For a button that starts the agents, and is about to go. */
  async function proceed(action, args) {
    await command(action, { model: composer.model, ...args });
    composer.invite();
  }

  /** For a button that acts on the change as this page has seen it. The tests may run meanwhile. */
  async function decide(action, args) {
    setTimeout(follow, BUSY_MS);
    toast((await call(action, { id, ...args }).finally(follow)).said ?? "", { isBad: false });
    composer.invite();
  }

  /** What is in the box, less any example that a click put there. */
  function ownText() {
    return $$("[data-task]", root).reduce((text, { dataset }) => text.replace(dataset.task, ""), composer.fields.text.value).trimEnd();
  }

  async function send(more) {
    const [from, key, message] = [id, unsent.keyOf(composer.form), await composer.read()];
    const sent = await call("chat.send", { id: from, ...message, ...more });
    if (from !== id) {
      unsent.set(key);
      return sidebar.refresh(id);
    }
    composer.clear(message);
    if (sent.id === id) return follow();
    unsent.set(sent.id + key, unsent.get(key)); // what is still in the box moves to the new chat
    unsent.set(key);
    go(`chat/${sent.id}`);
  }

  handle(root, {
    send: () => send(),
    stop: () => command("chat.stop"),
    end: () => command("chat.end"),
    resume: () => command("chat.resume", { model: composer.model }),
    step: () => command("chat.resume", { model: composer.model, step: true }),
    choose: (button) => proceed("chat.choose", { option: button.value, question: button.dataset.question, seen: feed.seen }),
    startWork: () => send({ agreed_at: feed.seen - 1 }).then(() => composer.invite()),
    accept: (button) => decide("chat.accept", { at: feed.seen - 1, apply: button.value === "apply" }),
    apply: () => decide("chat.apply", { at: feed.seen - 1 }),
    undo: () => decide("chat.undo"),
    answer(form) {
      const valueIn = (question) => $(".field", question).value.trim() || $(":checked", question)?.value;
      const answers = $$("fieldset", form).map((question) => [question.dataset.call, valueIn(question)]);
      const values = Object.fromEntries(answers.filter(([, value]) => value));
      if (!Object.keys(values).length) throw new Refusal(_("Choose at least one value."));
      return proceed("chat.answer", { values });
    },
    async removeCheck(button) {
      await command("chat.remove_check", { check: button.value });
      composer.fields.checks.focus(); // the button is about to go
    },
    export: async (button) => save(await call("chat.export", { id, format: button.dataset.format })),
    workspace: async () => save(await call("chat.workspace", { id })),
    example(button) {
      composer.project.drop();
      composer.setText([ownText(), button.dataset.task].filter(Boolean).join("\n\n"));
      composer.fields.text.focus();
    },
    chooseProject() {
      composer.setText(ownText());
      composer.chooseProject();
    },
    drawer() {
      drawer.ariaExpanded = "true";
      $("#sidebar a").focus();
    },
  });

  // A typed value overrides the chosen one, so choosing one empties the field.
  root.addEventListener("click", ({ target }) => {
    if (!target.matches(".asked [type=radio]")) return;
    unsent.keep(Object.assign($(".field", target.closest("fieldset")), { value: "" }));
  });

  const closeDrawer = () => (drawer.ariaExpanded = "false");
  root.addEventListener("click", (event) => drawer.contains(event.target) || closeDrawer());
  $(".room", root).addEventListener("focusin", closeDrawer);
  onEscape(root, "#sidebar", () => drawer.focus());

  return {
    show(wanted = "", view = "") {
      sidebar.refresh(wanted);
      showView(wanted, view);
      if (wanted) closeDrawer();
      if (!document.activeElement.matches("[role=tab]")) composer.invite(); // the arrow keys may be walking the tabs
      if (wanted === id) return follow();
      root.dataset.chat = id = wanted;
      feed?.poll.end();
      $("#transcript").replaceChildren();
      draw($("#standing-checks"), "");
      composer.open(!id);
      setState(id ? "ended" : "new");
      feed = id ? new Feed($("#transcript"), id, { scroller, onLook, onRefusal }) : null;
    },
  };
}
