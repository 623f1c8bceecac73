const selects = [...document.querySelectorAll("nav select")];

function filter() {
  for (const item of document.querySelectorAll("[data-domain], [data-label]")) {
    item.hidden = selects.some(
      ({ id, value }) => value && id in item.dataset && item.dataset[id] !== value,
    );
  }
  for (const note of document.querySelectorAll(".filtered")) {
    const cards = [...note.parentNode.querySelectorAll("article")];
    note.hidden = cards.length === 0 || cards.some((card) => !card.hidden);
  }
}

selects.forEach((select) => select.addEventListener("change", filter));
addEventListener("pageshow", filter);
