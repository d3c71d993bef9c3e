/** The project that goes with a task: one of the server's folders, or a folder from the visitor's disk. */
class ProjectChoice {
  // The server drops these too, but sending them would take minutes.
  static UNSENT = /(^|\/)(\.git|\.venv|venv|node_modules|__pycache__|\.tox|\.mypy_cache)\//;
  #files = []; // each with its path, which a stored File does not keep

  static offer(folders) {
    for (const menu of $$("[name=project]")) {
      if (menu.length === 1) folders.forEach((folder) => menu.add(new Option(folder)));
    }
    for (const part of $$(".offered")) part.hidden = !folders.length;
  }

  constructor(form) {
    this.form = form;
    const picker = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
    picker.addEventListener("change", () => {
      form.elements.project.value = "";
      const files = [...picker.files].map((file) => ({ file, path: file.webkitRelativePath }));
      this.#choose(files.filter(({ path }) => !ProjectChoice.UNSENT.test(path)));
      picker.value = "";
    });
    form.elements.project.addEventListener("change", () => this.#choose([]));
    handle(form, {
      uploadFolder: () => picker.click(),
      dropProject: () => {
        this.drop();
        rescueFocus($("[aria-controls=project-panel]", form));
      },
    });
  }

  async read() {
    const { project, test, since } = this.form.elements;
    const [size, limit] = [this.#files.reduce((sum, { file }) => sum + file.size, 0), Number(this.form.dataset.maxUpload)];
    if (size > limit) {
      const [name, sizes] = [this.#name(), { size: size.toLocaleString(), limit: limit.toLocaleString() }];
      throw new Refusal(_("{name} has {size} bytes; the limit is {limit}.", { name, ...sizes }));
    }
    const encode = async ({ file, path }) => ({ ...(await encodeFile(file, limit)), name: path });
    const folder = await Promise.all(this.#files.map(encode));
    return { project: project.value, test: test.value, since: since.value, folder };
  }

  get isChosen() {
    return Boolean(this.#name());
  }

  /** Shows what was left in the box of the open chat. A new chat begins with the server's only folder. */
  reset({ isNew = false } = {}) {
    const { project: menu, test, since } = this.form.elements;
    const left = unsent.of(this.form);
    menu.value = left.project ?? (isNew && menu.length === 2 ? menu.options[1].value : "");
    menu.value ||= ""; // one that is no longer offered
    [test.value, since.value] = [left.test ?? "", left.since ?? ""];
    this.#show(left.folder ?? []);
  }

  drop() {
    unsent.update(this.form, { project: "", test: undefined, since: undefined, folder: undefined });
    this.reset();
  }

  #name() {
    return this.#files[0]?.path.split("/")[0] ?? this.form.elements.project.value.split("/").at(-1);
  }

  #choose(files) {
    const project = this.form.elements.project.value;
    unsent.update(this.form, { project, folder: files.length ? files : undefined });
    this.#show(files);
  }

  #show(files) {
    this.#files = files;
    const [chip, name] = [$("#chosen-project"), this.#name()];
    Object.assign(chip, { hidden: !name, textContent: `${name}/`, ariaLabel: _("Remove {name}", { name }) });
  }
}
