function chatTab(root) {
  const composer = new Composer($("#composer"));
  const scroller = $(".scroller", root);
  const drawer = $(".drawer", root);
  const sidebar = chatList($("#sidebar"));
  const views = { code: codeView($("#code")), trace: traceView($("#trace")) };
  const steering = new Steering($("#transcript"), () => id, follow);
  let id, feed;

  function setState(state) {
    root.dataset.state = state;
    composer.setState(state);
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
    if (moved) setState(look.state);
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

  async function onChoice(choice) {
    await command("chat.choose", choice);
    composer.invite(); // the buttons are about to go
  }

  async function answer(pairs) {
    await command("chat.answer", { values: Object.fromEntries(pairs) });
    composer.invite(); // the buttons are about to go
  }

  handle(root, {
    async send() {
      const [from, key, message] = [id, unsent.keyOf(composer.form), await composer.read()];
      const sent = await call("chat.send", { id: from, ...message });
      if (from !== id) {
        unsent.set(key);
        return sidebar.refresh(id);
      }
      composer.clear(message);
      if (sent.id === id) return follow();
      unsent.set(sent.id + key, unsent.get(key)); // what is still in the box moves to the new chat
      unsent.set(key);
      go(`chat/${sent.id}`);
    },
    stop: () => command("chat.stop"),
    resume: () => command("chat.resume"),
    step: () => command("chat.resume", { step: true }),
    async accept(form) {
      await command("chat.accept", { proposals: form.elements.proposals.value });
      composer.invite(); // the button is about to go
    },
    answer: (button) => answer([[button.form.dataset.call, button.value]]),
    other: (form) => answer([[form.dataset.call, form.elements.other.value]]),
    confirmAll: (button) => answer($$("form", button.parentNode).map((form) => [form.dataset.call, form.dataset.got])),
    async removeCheck(button) {
      await command("chat.remove_check", { check: button.value });
      composer.fields.checks.focus(); // the button is about to go
    },
    export: async (button) => save(await call("chat.export", { id, format: button.dataset.format })),
    workspace: async () => save(await call("chat.workspace", { id })),
    example(button) {
      composer.setText(button.dataset.task);
      composer.fields.text.focus();
    },
    drawer() {
      drawer.ariaExpanded = "true";
      $("#sidebar a").focus();
    },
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
      feed = id ? new Feed($("#transcript"), id, { scroller, onLook, onRefusal, onChoice }) : null;
    },
  };
}
