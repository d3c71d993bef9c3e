/** The box at the foot of a chat, with its checks, attachments and options. */
class Composer {
  static LIMITS = ["turns", "tokens", "seconds"];
  static PROMPTS = {
    new: _("Ask a question, or describe a task"),
    running: _("Join in, or address someone with @"),
    waiting: _("The team is waiting for you"),
    resumable: _("Resume the run, or start another"),
    ended: _("Follow up, or ask for a change"),
  };
  #files = [];
  #teamModels = [];
  #knowsTeam = false; // false until the first look at a chat has said which team it has

  constructor(form) {
    this.form = form;
    this.fields = form.elements;
    this.project = new ProjectChoice(form);
    const { text, team } = this.fields;
    const picker = $("[type=file]", form);

    text.addEventListener("input", () => this.#fit());
    text.addEventListener("keydown", (event) => {
      // A phone has no Shift+Enter, and an input method uses Enter to pick its characters.
      const composing = event.isComposing || event.keyCode === 229;
      if (event.key !== "Enter" || event.shiftKey || composing || matchMedia("(pointer: coarse)").matches) return;
      event.preventDefault();
      form.requestSubmit();
    });
    team.addEventListener("input", () => unsent.update(form, Composer.#without(["policy", ...Composer.LIMITS])));
    team.addEventListener("change", () => this.#showTeam(team.value));
    form.addEventListener("change", () => this.#announceModels());
    picker.addEventListener("change", () => {
      this.#attach(picker.files);
      picker.value = "";
    });
    form.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    form.addEventListener("drop", (event) => {
      if (event.dataTransfer.files.length) event.preventDefault();
      this.#attach(event.dataTransfer.files);
    });
    form.addEventListener("invalid", () => this.#unfold($("[aria-controls=options-panel]", form), true), { capture: true });
    addEventListener("beforeunload", () => this.#keepShown());
    handle(form, {
      attach: () => picker.click(),
      detach: (chip) => {
        this.#setFiles(this.#files.filter((file) => file.name !== chip.textContent));
        rescueFocus($("#attached .chip, .tools [data-do=attach]", form));
      },
      panel: (button) => this.#unfold(button, button.ariaExpanded !== "true"),
    });
    onEscape(form, ".panel", (panel) => {
      const button = $(`[aria-controls=${panel.id}]`, form);
      this.#unfold(button, false);
      button.focus();
    });
  }

  static #without(names) {
    return Object.fromEntries(names.map((name) => [name, undefined]));
  }

  /** Shows what was left in the box of the chat that is now open, over the default team. */
  open(isNew) {
    const { text, checks, mode, model, step, team } = this.fields;
    text.value = checks.value = mode.value = model.value = "";
    step.checked = false;
    tell($(".refusal", this.form), "");
    $$("option.own", this.form).forEach((option) => option.remove());
    this.project.reset({ isNew });
    this.setOptions(JSON.parse(team.options[0].dataset.choice));
    this.#knowsTeam = isNew;
    this.#showFiles();
  }

  /** Not on a phone, where the focus would raise the keyboard. */
  invite() {
    if (matchMedia("(pointer: fine)").matches) this.fields.text.focus();
  }

  /** The model for every agent, or "" for the team's own. Null leaves the chat's choice as it is. */
  get model() {
    return this.#knowsTeam ? this.fields.model.value : null;
  }

  /** Shows the chat's model, unless the user has chosen another for what comes next. */
  setModel(name, isRunning) {
    const chosen = unsent.of(this.form).model;
    if (chosen === name) unsent.update(this.form, { model: undefined });
    this.fields.model.value = isRunning ? name : (chosen ?? name);
    this.#announceModels();
  }

  /** Only a message changes the team, so a run that a button took up still has its own. */
  showRunningTeam(name) {
    if (this.fields.team.value === name) return;
    unsent.update(this.form, Composer.#without(["team", "policy", ...Composer.LIMITS]));
    this.#showTeam(name);
  }

  #announceModels() {
    showModels(this.fields.model.value ? [this.fields.model.value] : this.#teamModels);
  }

  chooseProject() {
    unsent.update(this.form, { project: this.fields.project.value || undefined });
    this.project.reset({ isNew: !this.project.isChosen });
    if (this.project.isChosen) this.fields.text.focus();
    else this.#unfold($("[aria-controls=project-panel]", this.form), true);
    this.fields.text.placeholder = _("What goes wrong, and what should happen?");
  }

  setState(state, resumable) {
    const hadFocus = [$("#stop"), $("#end"), $("#one-turn"), $("#resume")].includes(document.activeElement);
    this.fields.text.placeholder = Composer.PROMPTS[state];
    this.fields.team.disabled = this.fields.mode.disabled = this.fields.model.disabled = state === "running"; // a message joins this run
    $("#stop").hidden = state !== "running";
    $("#one-turn").hidden = $("#resume").hidden = !resumable || ["running", "waiting"].includes(state);
    $("#end").hidden = !["waiting", "resumable"].includes(state);
    const heir = { running: $("#stop"), resumable: $("#resume") }[state];
    if (hadFocus && heir) heir.focus();
    else if (hadFocus) this.invite();
    this.#fit();
  }

  setText(text) {
    this.fields.text.value = text;
    unsent.update(this.form, { text: text || undefined });
    this.#fit();
  }

  /** Shows the chat's own options, and over them what the user has changed and not sent. */
  setOptions(options) {
    this.#knowsTeam = true;
    this.#showOptions(options);
    const chosen = unsent.of(this.form).team;
    if (chosen && chosen !== options.team) this.#showTeam(chosen);
    unsent.restore(this.form);
    this.#announceModels();
    this.#fit();
  }

  /** A team that has been deleted stays chosen, so that Send is refused and does not run another. */
  #showTeam(team) {
    const option = [...this.fields.team.options].find((each) => each.value === team);
    this.#showOptions(option ? JSON.parse(option.dataset.choice) : { team, notice: "", description: "" });
  }

  /** A chat from the command line may have a team that is not on the menu. */
  #showOptions(options) {
    const { team, policy } = this.fields;
    if (![...team.options].some((option) => option.value === options.team)) {
      const own = Object.assign(new Option(options.team), { className: "own" });
      own.dataset.choice = JSON.stringify(options);
      team.add(own);
    }
    team.value = options.team;
    this.#teamModels = options.models ?? [];
    policy.value = options.policy ?? "";
    policy.parentElement.hidden = !options.policy;
    for (const limit of Composer.LIMITS) this.fields[limit].value = options[limit] ?? "";
    $(".outreach span", this.form).textContent = options.notice;
    const welcomes = $$(".welcome");
    const shown = welcomes.find((welcome) => welcome.dataset.team === options.team) ?? welcomes.at(-1);
    $("p", welcomes.at(-1)).textContent = options.description;
    for (const welcome of welcomes) welcome.hidden = welcome !== shown;
  }

  /** The team and its limits. Null leaves the chat's as they are. */
  get options() {
    const { team, policy } = this.fields;
    if (!this.#knowsTeam && !unsent.of(this.form).team) return null;
    const limits = Composer.LIMITS.map((limit) => [limit, this.fields[limit].valueAsNumber || null]);
    return { team: team.value, policy: policy.value || null, ...Object.fromEntries(limits) };
  }

  async read() {
    const { text, checks, step, mode } = this.fields;
    const { maxBytes, maxUpload } = this.form.dataset;
    const encode = (file) => encodeFile(file, Number(/\.zip$/i.test(file.name) ? maxUpload : maxBytes));
    const key = unsent.of(this.form).key ?? crypto.getRandomValues(new Uint32Array(2)).join();
    unsent.update(this.form, { key }); // the same for every try at one message, so that the server posts it once
    return {
      key,
      text: text.value,
      checks: checks.value,
      adds: true,
      mode: mode.value || null,
      model: this.model,
      step: step.checked,
      options: this.options,
      files: await Promise.all(this.#files.map(encode)),
      ...(await this.project.read()),
    };
  }

  /** Empties the box of what was sent. Step stays, and so does what was typed while it was on its way. */
  clear(sent) {
    const { text, checks, mode, step } = this.fields;
    unsent.set(unsent.keyOf(this.form));
    unsent.update(this.form, { step: step.checked || undefined });
    checks.value = mode.value = "";
    this.setText(text.value.replace(sent.text, ""));
    this.project.reset();
    this.#showFiles();
    for (const button of $$("[data-do=panel]", this.form)) this.#unfold(button, false);
    rescueFocus($("#send"));
  }

  /** Another tab on this chat may have replaced or sent the stored draft. */
  #keepShown() {
    for (const field of [this.fields.text, this.fields.checks]) if (field.value) unsent.keep(field);
    if (this.#files.length) this.#setFiles(this.#files);
  }

  #unfold(button, open) {
    button.ariaExpanded = String(open);
    const panel = $(`#${button.getAttribute("aria-controls")}`);
    panel.hidden = !open;
    if (open) ($(":not([hidden]) > .field", panel) ?? $("button", panel)).focus();
  }

  #attach(files) {
    this.#setFiles([...new Map([...this.#files, ...files].map((file) => [file.name, file])).values()]);
  }

  #setFiles(files) {
    unsent.update(this.form, { files: files.length ? files : undefined });
    this.#showFiles();
  }

  #showFiles() {
    this.#files = unsent.of(this.form).files ?? [];
    const chips = this.#files.map(({ name }) => {
      const chip = document.createElement("button");
      chip.dataset.do = "detach";
      return Object.assign(chip, { type: "button", className: "chip", textContent: name, ariaLabel: _("Remove {name}", { name }) });
    });
    $("#attached").replaceChildren(...chips);
  }

  #fit() {
    const { style, value } = this.fields.text;
    style.height = "";
    if (value) style.height = `${this.fields.text.scrollHeight}px`;
  }
}
