function memoryTab(root) {
  const query = $("#query");
  if (!query) return { show() {} }; // memory is off
  const ask = (action, args) => call(`memory.${action}`, { cli: $("#whose").value === "cli", ...args });
  const idOf = (control) => Number(control.closest(".lesson").dataset.id);
  let searches = 0;
  let typing;

  async function search() {
    const number = ++searches;
    const found = await ask("search", { query: query.value });
    if (number !== searches) return;
    const edits = $$(".lesson.open", root);
    draw($("#lessons"), found.html);
    for (const edit of edits.filter((each) => !each.isConnected)) {
      const redrawn = $(`.lesson[data-id="${edit.dataset.id}"]`);
      if (redrawn) redrawn.replaceWith(edit);
      else $("#lessons").prepend(edit);
    }
    draw($("#forget"), found.forget);
    $("#whose").hidden = !found.local;
  }
  const show = () => search().catch(complain);

  function close(lesson) {
    lesson.reset();
    tell($(".refusal", lesson), "");
    lesson.classList.remove("open");
    $("[data-do=edit]", lesson).focus();
  }

  query.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(show, 250);
  });
  $("#whose").addEventListener("change", show);
  $("#lessons").addEventListener("restored", ({ target }) => target.classList.add("open"));
  onEscape(root, ".lesson.open", close);
  handle(root, {
    async note(form) {
      await ask("note", { text: form.elements.text.value });
      form.reset();
      query.value = "";
      await search();
    },
    edit({ form }) {
      form.classList.add("open");
      form.elements.text.focus();
    },
    cancel: ({ form }) => close(form),
    async save(form) {
      const { value, defaultValue: was } = form.elements.text;
      await ask("edit", { id: idOf(form), text: value, was });
      form.reset();
      form.classList.remove("open");
      drawn.delete($("#lessons"));
      await search();
      const redrawn = $(`.lesson[data-id="${idOf(form)}"]`);
      if (redrawn) close(redrawn);
      rescueFocus($("h1", root));
    },
    async delete(button) {
      if (!(await confirmed(button, $(".wording", button.form).textContent))) return;
      const place = $$(".lesson", root).indexOf(button.form);
      await ask("delete", { id: idOf(button) });
      button.form.reset();
      await search();
      rescueFocus($$("[data-do=edit]", root).slice(0, place + 1).at(-1) ?? $("h1", root));
    },
    async forget(button) {
      if (!(await confirmed(button))) return;
      const ids = button.value ? button.value.split(",").map(Number) : null;
      await ask("forget", { ids });
      $$(".lesson", root).filter((lesson) => ids?.includes(idOf(lesson)) ?? true).forEach(close);
      await search();
      rescueFocus($("h1", root));
    },
    export: async () => save(await ask("export")),
  });
  return { show };
}
