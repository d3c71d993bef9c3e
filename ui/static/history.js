function chatList(root) {
  const [list, find, dialogs] = [$("#chats"), $("#find"), $("#history")];
  const [renaming, outcome] = [$("#renaming"), $("#outcome")];
  const picker = $("[type=file]", dialogs);
  let open, managed, timer;
  let pages = 1;
  let looks = 0;

  async function refresh() {
    const number = ++looks;
    clearTimeout(timer);
    const found = await call("history.recent", { query: find.value, pages }).catch((error) => {
      if (error instanceof Refusal) complain(error);
    });
    if (number !== looks) return;
    if (found) draw(list, found.html);
    for (const link of $$("a", list)) link.ariaCurrent = link.hash === `#chat/${open}` ? "page" : null;
    if (found?.running) timer = setTimeout(refresh, IDLE_MS); // nothing else tells of a run that is not open
  }

  function ask(dialog) {
    dialog.close();
    tell($(".refusal", dialog), "");
    dialog.showModal();
  }

  /** Keeps a dialog up during slow work, and afterwards if there is something to say. */
  async function report(work) {
    $(".told", outcome).replaceChildren();
    $(".working", outcome).hidden = false;
    ask(outcome);
    try {
      const said = await work();
      $(".told", outcome).innerHTML = said;
      if (said) ask(outcome);
      else outcome.close();
    } catch (error) {
      ask(outcome);
      tell($(".refusal", outcome), error.message);
    }
    $(".working", outcome).hidden = true;
  }

  async function take(file) {
    const taken = await call("history.take", { file: await encodeFile(file, Number(picker.dataset.maxBytes)) });
    find.value = "";
    if (taken.id) go(`chat/${taken.id}`);
    else await Promise.all([refresh(), call("teams.list").then(offerTeams)]);
    return taken.report;
  }

  const handlers = {
    async more() {
      const shown = $$("a", list).length;
      pages++;
      await refresh();
      $$("a", list)[shown]?.focus();
    },
    manage(button) {
      managed = button.value;
      $("#new-title").value = $("#new-title").defaultValue = $("span", button.parentElement).textContent;
      ask(renaming);
      $("#new-title").select();
    },
    async rename() {
      const { title } = await call("history.rename", { id: managed, title: $("#new-title").value });
      if (managed === open) $("#title").textContent = title;
      renaming.close();
      await refresh();
    },
    async delete(button) {
      renaming.close();
      if (!(await confirmed(button, $("#new-title").defaultValue))) return;
      if (managed === open) go("chat", { replace: true }); // first, or its feed would report it missing
      await call("history.delete", { id: managed });
      for (const key of unsent.keysOf(managed)) unsent.set(key);
      await refresh();
      (root.checkVisibility() ? $("a", root) : $("#task textarea")).focus();
    },
    skip: () => $$("#task textarea, .views [aria-current]").findLast((each) => each.checkVisibility()).focus(),
    close: (button) => button.closest("dialog").close(),
    choose: () => picker.click(),
    backUp: () =>
      report(async () => {
        const made = await call("history.back_up");
        save(made);
        return made.report;
      }),
  };

  for (const part of [root, dialogs]) {
    handle(part, handlers);
    // On a phone the list is a drawer, which any click that reaches the tab would shut.
    part.addEventListener("click", (event) => event.target.closest("a") || event.stopPropagation());
  }
  find.addEventListener("input", () => {
    pages = 1;
    clearTimeout(timer);
    timer = setTimeout(refresh, 200);
  });
  picker.addEventListener("change", () => {
    const [file] = picker.files;
    picker.value = "";
    if (file) report(() => take(file));
  });

  return {
    refresh(id) {
      open = id;
      return refresh();
    },
  };
}
