/** Routes: #compare, #compare/benchmark, #compare/ID and #compare/ID/TASK/ARM. */
function compareTab(root) {
  const forms = { comparison: $("#comparison-form"), benchmark: $("#benchmark-form") };
  let id, first, poll;
  let feeds = [];

  function hide() {
    poll?.end();
    feeds.forEach((feed) => feed.poll.end());
    feeds = [];
    for (const part of $("#trial").children) draw(part, ""); // nothing keeps them up to date now
  }

  async function showSetup(kind) {
    for (const [name, form] of Object.entries(forms)) form.hidden = name !== kind;
    $$("#setup .tabs a").forEach((link, index) => (link.ariaCurrent = Object.keys(forms)[index] === kind ? "page" : null));
    draw($("#stored"), "");
    rescueFocus($("#setup h1"));
    const stored = await call("compare.recent", { kind });
    if (!forms[kind].hidden) draw($("#stored"), stored.html);
  }

  function showTrial(task, arm) {
    first = 0;
    const look = async (ended) => {
      const trial = await call("compare.watch", { id, task, first });
      if (ended()) return false;
      const redrawn = [draw($("#trial-head"), trial.head), draw($("#scores"), trial.scores)];
      if (draw($("#sides"), trial.sides)) $$(".pane", root)[arm]?.focus();
      if (redrawn.includes(true)) rescueFocus($("#trial-title"));
      trial.chats.forEach((chat, side) => {
        const pane = $$(".pane", root)[side];
        pane.parentElement.classList.toggle("wrong", trial.wrong[side]);
        Object.assign($(".to-trace", pane.parentElement), { hidden: !chat, href: `#chat/${chat}/trace` });
        if (chat) feeds[side] ??= new Feed(pane, chat, { scroller: pane });
      });
      return trial.running;
    };
    const onRefusal = (refusal) => {
      toast(refusal.message);
      go("compare", { replace: true });
    };
    poll = new Poll(look, onRefusal, 500);
  }

  async function command(action) {
    await call(action, { id });
    poll.now();
    setTimeout(() => feeds.forEach((feed) => feed.poll.now()), 300); // by then its chats have followed suit
  }

  for (const team of $$(".team", root)) {
    const menu = $("select", team);
    const describe = () => {
      const { description, notice } = JSON.parse(menu.selectedOptions[0].dataset.choice);
      $(".about", team).textContent = description;
      $(".outreach span", team).textContent = notice;
    };
    menu.addEventListener("change", describe);
    menu.form.addEventListener("restored", describe);
    describe();
  }

  handle(root, {
    example({ form, dataset }) {
      form.elements.text.value = dataset.task;
      form.elements.concealed.value = dataset.hidden;
      for (const name of ["text", "concealed"]) unsent.keep(form.elements[name]);
    },
    async compare(form) {
      const { text, checks, concealed, left, right, project, test } = Object.fromEntries(new FormData(form));
      const reading = [...form.elements.files.files].map((file) => encodeFile(file, Number(form.dataset.maxBytes)));
      const files = await Promise.all(reading);
      const started = await call("compare.compare", { text, checks, hidden: concealed, arms: [left, right], files, project, test });
      go(`compare/${started.id}`);
    },
    async benchmark(form) {
      const { suite, file, limit } = form.elements;
      const own = suite.value === "file";
      if (own && !file.files.length) throw new Refusal(_("Choose a file of tasks, or the built-in suite."));
      const started = await call("compare.benchmark", {
        arms: new FormData(form).getAll("arms"),
        limit: limit.valueAsNumber || null,
        file: own ? await encodeFile(file.files[0], Number(form.dataset.maxBytes)) : null,
      });
      go(`compare/${started.id}`);
    },
    stop: () => command("compare.stop"),
    resume: () => command("compare.resume"),
    async delete(button) {
      if (!(await confirmed(button, $("#trial-title").textContent))) return;
      hide(); // first, or its feeds would report their chats missing
      await call("compare.delete", { id }).finally(() => go("compare", { replace: true }));
    },
    export: async (button) => save(await call("compare.export", { id, format: button.dataset.format })),
    turn(button) {
      first = Number(button.dataset.first);
      poll.now();
    },
  });

  return {
    hide,
    show(wanted = "comparison", task, arm) {
      hide();
      id = Object.hasOwn(forms, wanted) ? null : wanted;
      $("#setup").hidden = Boolean(id);
      $("#trial").hidden = !id;
      if (id) showTrial(task ? Number(task) : null, arm);
      else showSetup(wanted).catch(complain);
    },
  };
}
