"use strict";
document.documentElement.classList.add("script");
document.getElementById("copy").addEventListener("click", async ({ target }) => {
  const yaml = document.getElementById("yaml");
  try {
    await navigator.clipboard.writeText(yaml.textContent);
    target.textContent = "Copied";
  } catch { // only a secure page has a clipboard
    getSelection().selectAllChildren(yaml);
    target.textContent = "Selected: press Ctrl+C";
  }
});
