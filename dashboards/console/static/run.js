// Moves through a run's calls, and fills in the label's form, by keyboard.
"use strict";
(() => {
  document.documentElement.classList.add("script");
  const byId = (id) => document.getElementById(id);
  const form = byId("label"), marks = byId("marks"), picker = byId("picker");
  const calls = [...document.querySelectorAll(".call")];
  const blank = marks.lastElementChild.cloneNode(true);
  const field = (row, name) => row.querySelector(`[name=fault_${name}]`);
  const say = (words) => { byId("said").textContent = words; };
  let current = null, peeked = null, marking = "";

  function select(call) {
    current?.classList.remove("current");
    (current = call).classList.add("current");
  }

  // A call that was opened only by passing over it closes again.
  function goTo(call) {
    if (!call) return;
    if (peeked && peeked !== call) peeked.open = false;
    peeked = call.open && peeked !== call ? null : call;
    call.open = true;
    select(call);
    call.firstElementChild.focus({ preventScroll: true });
    call.scrollIntoView({ block: call.offsetHeight > innerHeight - 100 ? "start" : "nearest" });
  }

  function step(by) {
    const next = calls[current ? calls.indexOf(current) + by : 0];
    if (next) goTo(next);
    else byId(by > 0 ? "later" : "earlier")?.click();
  }

  function nextFault() {
    const faulty = calls.filter((call) => "faulty" in call.dataset);
    goTo(faulty.find((call) => calls.indexOf(call) > calls.indexOf(current)) ?? faulty[0]);
  }

  function openAll() {
    const open = calls.some((call) => !call.open);
    calls.forEach((call) => { call.open = open; });
    peeked = null;
  }

  function addMark(call, type, message = "") {
    const row = marks.appendChild(blank.cloneNode(true));
    field(row, "call").value = call;
    field(row, "type").value = type;
    field(row, "message").value = message;
  }

  const marked = () => [...marks.children].map((row) => ["call", "type", "message"].map((name) => field(row, name).value));

  function flagMarks() {
    document.querySelectorAll(".flag.accent").forEach((flag) => flag.remove());
    for (const [call, type] of marked().filter(([, type]) => type)) {
      const flag = Object.assign(document.createElement("span"), { className: "flag accent", textContent: "✎ " + type });
      byId("call-" + call)?.querySelector(".flags").append(flag);
    }
  }

  // The draft outlives a turn of the page, in a long run.
  const draftKey = "label " + form.getAttribute("action") + form.elements.fingerprint.value;
  function withDrafts(use) {
    try { use(sessionStorage); } catch { /* a browser may refuse storage */ }
  }

  function changed() {
    flagMarks();
    const draft = { verdict: form.elements.verdict.value, comment: form.elements.comment.value, marks: marked() };
    withDrafts((drafts) => drafts.setItem(draftKey, JSON.stringify(draft)));
  }

  function restore(draft) {
    if (!draft) return;
    form.elements.verdict.value = draft.verdict;
    form.elements.comment.value = draft.comment;
    marks.replaceChildren();
    draft.marks.forEach((mark) => addMark(...mark));
  }

  function setVerdict(verdict) {
    form.elements.verdict.value = verdict;
    say(verdict);
    changed();
  }

  function askType(call) {
    marking = call;
    byId("picker-title").textContent = call ? "Mark a fault on call " + call : "Mark a fault of the whole run";
    picker.showModal();
  }

  function pick(type) {
    if (!marked().some((mark) => mark[0] === marking && mark[1] === type)) addMark(marking, type);
    form.elements.verdict.value ||= "fail";
    say("marked " + type);
    changed();
  }

  function unmark() {
    const own = [...marks.children].filter((row) => field(row, "call").value === current?.dataset.call);
    (own.length ? own : [marks.lastElementChild]).forEach((row) => row?.remove());
    changed();
  }

  const save = () => form.requestSubmit(byId("save"));
  const keys = new Map(Object.entries({
    j: () => step(1), k: () => step(-1), g: nextFault,
    o: () => { if (current) current.open = !current.open; }, O: openAll,
    m: () => askType(current?.dataset.call ?? ""), M: () => askType(""), x: unmark,
    p: () => setVerdict("pass"), f: () => setVerdict("fail"), c: () => form.elements.comment.focus(),
    s: save, n: () => byId("skip")?.click(), "?": () => byId("keys").showModal(),
  }));

  function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
    if (key === "Enter" && (ctrlKey || metaKey)) return save;
    if (ctrlKey || metaKey || altKey || byId("keys").open) return null;
    if (picker.open) {
      const button = [...picker.querySelectorAll("[data-key]")].find((choice) => choice.dataset.key === key);
      return button && (() => button.click());
    }
    if (target.matches("textarea, select, input:not([type=radio])")) return key === "Escape" && (() => target.blur());
    return keys.get(key);
  }

  document.addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  document.addEventListener("click", ({ target }) => {
    const call = target.closest(".call"), button = target.closest("button"), link = target.closest("a[href^='#call-']");
    if (call) select(call);
    if (link) goTo(byId(link.hash.slice(1)));
    if (!button) return;
    if ("mark" in button.dataset) askType(button.dataset.mark);
    if ("key" in button.dataset) pick(button.value);
    if ("unmark" in button.dataset) { button.parentElement.remove(); changed(); }
    if (button.id === "open-all") openAll();
    if (button.id === "show-keys") byId("keys").showModal();
  });
  form.addEventListener("input", changed);
  form.addEventListener("submit", () => withDrafts((drafts) => drafts.removeItem(draftKey)));

  // A bare #call-N may name a call of another page.
  function followHash() {
    const number = /^#call-(\d+)$/.exec(location.hash)?.[1], url = new URL(location);
    if (number && !byId("call-" + number) && url.searchParams.get("call") !== number) {
      url.searchParams.set("call", number);
      location.replace(url);
    }
    return number && byId("call-" + number);
  }
  addEventListener("hashchange", () => goTo(followHash()));

  [...marks.children].filter((row) => !field(row, "type").value).forEach((row) => row.remove());
  withDrafts((drafts) => restore(JSON.parse(drafts.getItem(draftKey))));
  flagMarks();
  goTo(followHash() || byId("call-" + document.querySelector(".timeline").dataset.focus));
  peeked = null;
})();
