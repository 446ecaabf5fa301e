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

  for (const button of document.querySelectorAll("button[data-copy]")) {
    button.addEventListener("click", async () => {
      const text = document.getElementById(button.dataset.copy);
      getSelection().selectAllChildren(text); // for a browser that keeps the clipboard from a page without HTTPS
      await navigator.clipboard?.writeText(text.textContent);
      button.textContent = navigator.clipboard ? "Copied" : "Now press Ctrl+C";
    });
  }

  // The second click of a double click would replace the first one's page, which may show a new key.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.matches("[type=submit]")) event.preventDefault();
  });

  const playground = document.getElementById("playground");
  playground?.query.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      playground.requestSubmit();
    }
  });
  playground?.addEventListener("submit", () => {
    if (encodeURIComponent(playground.query.value).length > 2000) { // too long for an address
      const token = { type: "hidden", name: "csrfmiddlewaretoken", value: playground.dataset.csrfToken };
      playground.append(Object.assign(document.createElement("input"), token));
      playground.method = "post";
    }
  });
});
