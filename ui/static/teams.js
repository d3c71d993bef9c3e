/** Puts the visitor's teams into the menus of Chat and Compare. A choice follows its team to a new name. */
function offerTeams({ menu, arms }, [oldName, newName] = []) {
  const follow = (name) => (name === oldName ? newName : name);
  for (const select of $$("select.menu:has([data-choice])")) {
    const [chosen] = select.selectedOptions;
    const wasSaved = Boolean(chosen.closest(".saved"));
    $(".saved", select)?.remove();
    select.insertAdjacentHTML("beforeend", menu);
    if (menu.trim()) select.lastElementChild.classList.add("saved");
    const saved = $$(".saved option", select).find((option) => option.value === follow(chosen.value));
    if (saved && chosen.matches(".own")) chosen.remove(); // a chat opened before its team was in the menu
    if (!saved && wasSaved && select.closest("#chat:not([data-state=new])")) {
      chosen.classList.add("own"); // an open chat keeps its copy of a deleted team
      select.add(chosen);
    }
    const now = saved ?? (select.contains(chosen) ? chosen : select.options[0]);
    select.value = now.value;
    if (now.value !== chosen.value) unsent.keep(select);
    if (wasSaved && now.dataset.choice !== chosen.dataset.choice) select.dispatchEvent(new Event("change"));
  }
  const ticked = $$("#own-arms :checked").map((box) => follow(box.value));
  draw($("#own-arms"), arms);
  for (const box of $$("#own-arms input")) box.checked = ticked.includes(box.value);
}

/** Routes: #teams and #teams/NAME. */
function teamsTab(root) {
  const [list, editor] = [$("#team-list"), $("#team-editor")];
  const draftOf = (team) => unsent.get(`team ${team}`);
  const keepDraft = (team, draft) => unsent.set(`team ${team}`, structuredClone(draft));
  const routeOf = (team) => `teams/${encodeURIComponent(team)}`;
  let name, form, version; // the version is the saved team's that the form began from
  let news = "";
  let edits = 0;

  async function refresh(renaming) {
    const listed = await call("teams.list");
    draw(list, listed.html);
    offerTeams(listed, renaming);
    for (const card of $$("[data-team]", list)) $(".badge", card).hidden = !draftOf(card.dataset.team);
  }

  function markChanged(changed) {
    keepDraft(name, changed ? { team: form.draft.team, version } : undefined);
    form.form.classList.toggle("changed", changed);
  }

  async function open(wanted) {
    name = wanted;
    editor.replaceChildren();
    const saved = await call("teams.open", { name });
    if (name !== wanted) return;
    editor.innerHTML = saved.html;
    const left = draftOf(name);
    const draft = left ? new Draft(structuredClone(left.team)) : Draft.of(saved.team);
    ({ version } = left ?? saved);
    form = new TeamForm($("form", editor), draft, () => {
      edits++;
      markChanged(true);
    });
    markChanged(Boolean(left));
    $(".news", editor).innerHTML = news;
    news = "";
    if (!document.activeElement.matches("[role=tab]")) $("h1", editor).focus();
  }

  /** An action on the team as the form shows it. */
  async function submit(action, args) {
    const editing = form; // another may be open by the time of the reply
    try {
      const reply = await call(action, { ...args, team: editing.read() });
      if (reply.fault) editing.blame(reply.fault);
      return reply;
    } catch (error) {
      tell($(".refusal", editing.form), error.message);
      return null;
    }
  }

  async function store() {
    const [was, sent, editing] = [name, edits, form];
    const saved = await submit("teams.save", { name, version });
    if (!saved) return false;
    keepDraft(was);
    if (edits !== sent) keepDraft(saved.name, { team: editing.draft.team, version: saved.version }); // typed while it was on its way
    if (name === was) {
      $("h1", editor).textContent = name = saved.name;
      ({ version } = saved);
      markChanged(edits !== sent);
      if (name !== was && !root.hidden) go(routeOf(name), { replace: true });
    }
    await refresh([was, saved.name]);
    return true;
  }

  async function openAdded(added) {
    if (!added) return;
    news = added.html ?? "";
    await refresh();
    go(routeOf(added.name));
  }

  list.addEventListener("change", async ({ target: picker }) => {
    try {
      tell($("#import-refusal"), "");
      const file = await encodeFile(picker.files[0], Number(picker.dataset.maxBytes));
      await openAdded(await call("teams.upload", { file }));
    } catch (error) {
      tell($("#import-refusal"), error.message);
    }
    picker.value = "";
  });

  handle(root, {
    pick: () => $("[type=file]", list).click(),
    new: async () => openAdded(await call("teams.new")),
    duplicate: async () => openAdded(await submit("teams.duplicate")),
    save: store,
    async export() {
      const file = await submit("teams.export");
      if (file) save(file);
    },
    async use() {
      if (form.form.matches(".changed") && !(await store())) return;
      const menu = $("#composer select.menu");
      go("chat");
      menu.value = name;
      for (const type of ["input", "change"]) menu.dispatchEvent(new Event(type));
    },
    async discard(button) {
      if (!(await confirmed(button))) return;
      keepDraft(name);
      await open(name);
    },
    async delete(button) {
      if (!(await confirmed(button, name))) return;
      await call("teams.delete", { name });
      keepDraft(name);
      go("teams", { replace: true });
    },
  });

  return {
    async show(route = "") {
      const fromEditor = editor.contains(document.activeElement);
      list.hidden = Boolean(route);
      editor.hidden = !route;
      try {
        const wanted = decodeURIComponent(route);
        if (!wanted) {
          name = undefined;
          editor.replaceChildren();
          await refresh();
          if (fromEditor) $("h1", list).focus();
        } else if (wanted !== name) await open(wanted);
      } catch (error) {
        complain(error);
        if (route) go("teams", { replace: true });
      }
    },
  };
}
