"use strict";
django.jQuery(() => {
  // Select2 announces a choice through jQuery alone.
  django.jQuery(".memory-filter select").on("change", (event) => event.target.form.submit());
  // It also hides the labelled select behind a box with no name of its own.
  for (const select of document.querySelectorAll("select.admin-autocomplete")) {
    const name = select.labels[0]?.textContent.trim();
    for (const box of select.nextElementSibling?.querySelectorAll("[role=combobox], [role=textbox]") ?? []) {
      box.removeAttribute("aria-labelledby");
      box.setAttribute("aria-label", name);
    }
  }
});
