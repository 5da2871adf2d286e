// Completions and keyboard shortcuts. The page works without either.

const PAUSE_MS = 80;

class Completions {
  constructor(form) {
    this.form = form;
    this.input = form.elements.q;
    this.list = document.createElement("ul");
    Object.assign(this.list, { id: "completions", className: "completions" });
    this.list.setAttribute("role", "listbox");
    this.list.setAttribute("aria-label", "Completions");
    this.input.setAttribute("role", "combobox");
    this.input.setAttribute("aria-autocomplete", "list");
    this.input.setAttribute("aria-controls", this.list.id);
    form.append(this.list);
    this.close();

    this.input.addEventListener("input", () => {
      this.cancel();
      this.timer = setTimeout(() => this.fetch(), PAUSE_MS);
    });
    this.input.addEventListener("keydown", (event) => this.press(event));
    this.input.addEventListener("blur", () => this.close());
    // A click would come too late: the box loses the focus first, which closes the list.
    this.list.addEventListener("mousedown", (event) => {
      event.preventDefault();
      const option = event.target.closest("li");
      if (!option) return;
      this.input.value = option.textContent;
      form.requestSubmit();
    });
  }

  async fetch() {
    this.request = new AbortController();
    const query = new URLSearchParams(new FormData(this.form));
    try {
      const address = `${this.form.dataset.complete}?${query}`;
      const answer = await fetch(address, { signal: this.request.signal });
      const [typed, phrases] = await answer.json();
      this.show(phrases.filter((phrase) => phrase !== typed));
    } catch (error) {
      if (error.name !== "AbortError") this.show([]);
    }
  }

  cancel() {
    clearTimeout(this.timer);
    this.request?.abort();
  }

  close() {
    this.cancel();
    this.show([]);
  }

  show(phrases) {
    this.typed = this.input.value;
    const options = phrases.map((phrase, number) => {
      const option = document.createElement("li");
      Object.assign(option, { id: `completion-${number}`, textContent: phrase });
      option.setAttribute("role", "option");
      return option;
    });
    this.list.replaceChildren(...options);
    this.list.hidden = !options.length;
    this.input.setAttribute("aria-expanded", !this.list.hidden);
    this.select(-1);
  }

  select(number) {
    this.selected = number;
    [...this.list.children].forEach((option, n) => option.setAttribute("aria-selected", n === number));
    const option = this.list.children[number];
    if (option) this.input.setAttribute("aria-activedescendant", option.id);
    else this.input.removeAttribute("aria-activedescendant");
  }

  press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (this.list.hidden || event.isComposing || !(step || event.key === "Escape")) return;
    event.preventDefault();
    this.cancel();
    // One more stop than there are options: the text as it was typed.
    const stops = this.list.children.length + 1;
    this.select(step ? ((this.selected + 1 + step + stops) % stops) - 1 : -1);
    this.input.value = this.list.children[this.selected]?.textContent ?? this.typed;
    if (!step) this.close();
  }
}

function useShortcut(event, input) {
  if (event.target.closest("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    const links = [...document.querySelectorAll(".hits h2 a[href]")];
    const current = links.findIndex((link) => link.closest("li").contains(event.target));
    links[Math.max(0, current + step)]?.focus();
  } else if (event.key === "/") {
    event.preventDefault();
    input.focus();
    input.select();
  }
}

const form = document.querySelector("form.search");
if (form) {
  new Completions(form);
  document.addEventListener("keydown", (event) => useShortcut(event, form.elements.q));
}
