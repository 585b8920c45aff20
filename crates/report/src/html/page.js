{
  const all = selector => [...document.querySelectorAll(selector)];
  const [form, search, unit, expand, shown] =
    ["filters", "search", "unit", "expand", "shown"].map(id => document.getElementById(id));
  const items = all(".item").map(element => ({ element, text: element.textContent.toLowerCase() }));

  const filter = () => {
    const kinds = new Set(all("#filters input:checked").map(box => box.value));
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { element, text } of items) {
      const inUnit = !unit.value || element.dataset.unit === unit.value;
      element.hidden = !(inUnit && kinds.has(element.dataset.kind) && words.every(word => text.includes(word)));
    }
    all(".unit").forEach(box => box.classList.toggle("chosen", box.dataset.unit === unit.value));
    shown.value = `${items.filter(item => !item.element.hidden).length} of ${items.length} shown`;
  };

  // What a filter finds must not stay behind a closed group.
  const openGroups = open => all(".group").forEach(group => (group.open = open));
  form.oninput = () => {
    openGroups(true);
    filter();
  };
  form.onsubmit = event => event.preventDefault();
  expand.onclick = () => {
    const open = expand.textContent === "Expand all";
    openGroups(open);
    items.forEach(item => (item.element.open = open));
    expand.textContent = open ? "Collapse all" : "Expand all";
  };
  for (const box of all(".unit")) {
    box.onclick = () => {
      unit.value = unit.value === box.dataset.unit ? "" : box.dataset.unit;
      form.oninput();
    };
    box.onkeydown = event => event.key === "Enter" && box.onclick();
  }
  filter();
}
