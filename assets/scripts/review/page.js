// Joins the player to the page: mounting it, its buttons and its keys.
(() => {
  const { review } = surgeme;
  const LEAD_IN_S = 0.01;
  const REDRAWN_AFTER = ["demo", "import", "learn"];
  let retry = null;

  // Dash may call before React has put the elements in place.
  function once(selector, act, tries = 120) {
    const found = document.querySelector(selector);
    if (found) act(found);
    else if (tries) requestAnimationFrame(() => once(selector, act, tries - 1));
  }

  // Called whenever the server has sent something new; only what has changed is set again.
  review.show = (trial, video, beside, marks, editing) =>
    once(`.player[data-opening="${trial.opening}"]`, (root) => {
      const isNew = review.player?.root !== root;
      if (isNew) {
        review.player?.close();
        review.player = new review.Player(root, trial);
        review.player.time = trial.at_s;
        // The page chose this trial itself; the address must say which.
        const url = new URL(location);
        if (url.pathname === "/review" && !url.searchParams.has("trial")) {
          url.searchParams.set("trial", trial.id);
          history.replaceState(null, "", url);
        }
      }
      const { player } = review;
      if (isNew || beside !== player.beside) player.setBeside(beside ?? null);
      if (isNew || video !== player.film.video) player.setVideo(video ?? null);
      player.setMarks(marks);
      if (editing === player.editing) return;
      player.editing = editing;
      player.editor?.close();
      if (editing) once(`#review-form-${editing} input`, (name) => new review.Editor(player, name.form));
    });

  // Times and repetitions belong to one trial, so only the way of looking carries over to another.
  review.open = (id) => {
    const query = new URLSearchParams({ trial: id });
    for (const [name, value] of new URL(location).searchParams) {
      if (["channel", "evidence", "beside"].includes(name)) query.set(name, value);
    }
    surgeme.go(`/review?${query}`);
  };

  review.jobsEnded = (kinds) => {
    if (location.pathname === "/review" && kinds.some((kind) => REDRAWN_AFTER.includes(kind))) redrawWhenFree();
  };

  // A new model must not take the page away from someone who is watching or typing.
  async function redrawWhenFree() {
    clearTimeout(retry);
    await review.flush();
    const { player } = review;
    if (location.pathname !== "/review") return;
    if (player?.playing || player?.editor || document.activeElement.closest("form")) retry = setTimeout(redrawWhenFree, 1000);
    else surgeme.redraw();
  }

  // One step in the browser's history, however many controls it sets.
  function explain(player, { explain: shown, span }) {
    const url = new URL(location);
    const choices = Object.entries({ ...JSON.parse(shown), shifting: "after" });
    for (const [name, value] of choices) url.searchParams.set(name, value);
    history.pushState(null, "", url);
    for (const [name, value] of choices) dash_clientside.set_props(`review-${name}`, { value });
    player.visit(review.spanOf(span));
    document.querySelector(".evidence").scrollIntoView({ behavior: "smooth" });
  }

  // A chart that has just been drawn needs the cursor, though the replay has not moved.
  new MutationObserver((changes) => {
    const drawn = changes.some(({ target }) => target.matches(".review .js-plotly-plot .main-svg > .cartesianlayer"));
    if (drawn && review.player) requestAnimationFrame(() => review.drawPlotCursors(review.player.time));
  }).observe(document.documentElement, { childList: true, subtree: true });

  function jump(player, spans, direction) {
    const ordered = spans.toSorted((a, b) => direction * (a.start_s - b.start_s));
    const next = ordered.find((span) => direction * (span.start_s - player.time) > LEAD_IN_S);
    if (next) player.visit(next);
  }

  const steps = ({ structure }) => (structure.gestures.length ? structure.gestures : structure.repetitions);
  const CONTROLS = {
    play: (player) => (player.playing ? player.pause() : player.play()),
    back: (player) => player.step(-1),
    forward: (player) => player.step(1),
    secondBack: (player) => player.seek(player.time - 1),
    secondForward: (player) => player.seek(player.time + 1),
    stepBack: (player) => jump(player, steps(player), -1),
    stepForward: (player) => jump(player, steps(player), 1),
    start: (player) => player.seek(0),
    end: (player) => player.seek(player.duration),
    slower: (player) => player.changeSpeed(-1),
    faster: (player) => player.changeSpeed(1),
    loop: (player) => player.toggleLoop(),
    zoomIn: (player) => player.timeline.magnify(2),
    zoomOut: (player) => player.timeline.magnify(0.5),
    from: (player) => player.select(player.time, player.selection?.end_s > player.time ? player.selection.end_s : player.duration),
    to: (player) => player.select(player.selection?.start_s < player.time ? player.selection.start_s : 0, player.time),
    clear(player) {
      player.select(0);
      player.root.classList.remove("docked");
    },
    note() {
      if (!document.querySelector(".new-note")) return;
      dash_clientside.set_props("review-side", { value: "notes" });
      const focus = (tries) => {
        const field = document.querySelector(".new-note textarea");
        field?.focus();
        if (document.activeElement !== field && tries) requestAnimationFrame(() => focus(tries - 1));
      };
      focus(60);
    },
  };
  const KEYS = {
    " ": "play", k: "play", ",": "back", ".": "forward", "<": "secondBack", ">": "secondForward",
    g: "stepBack", h: "stepForward", "[": "slower", "]": "faster", l: "loop", i: "from", o: "to",
    "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", n: "note", Escape: "clear",
  };
  const ARROWS = { ArrowLeft: ["back", "secondBack"], ArrowRight: ["forward", "secondForward"] };

  function controlFor(event, player) {
    const { key, target } = event;
    if (event.defaultPrevented || event.metaKey || (event.ctrlKey && !event.altKey)) return null;
    if (target.closest("textarea, select, input, [role=dialog], [role=menu]")) return null;
    if (key === " " && target.closest("button, a, summary")) return null;
    if (target.matches(".timeline-cursor") && (key === "Home" || key === "End")) return key === "Home" ? "start" : "end";
    if (!ARROWS[key]) return KEYS[key.length === 1 ? key.toLowerCase() : key];
    // A presentation's arrows turn its pages, and Alt with an arrow is the browser's Back.
    if (player.trial.presenting || event.altKey || target.closest("[role=tablist]")) return null;
    return ARROWS[key][Number(event.shiftKey)];
  }

  document.addEventListener("keydown", (event) => {
    const { player } = review;
    if (!player?.root.isConnected) return;
    const control = controlFor(event, player);
    if (control) {
      CONTROLS[control](player);
      if (control !== "clear") event.preventDefault();
    } else if (/^[1-9]$/.test(event.key) && !event.target.closest("input, textarea") && !(event.ctrlKey || event.metaKey || event.altKey)) {
      const moment = player.marks.find((mark) => mark.sign === event.key);
      if (moment) player.replay(moment);
    }
  });

  document.addEventListener("click", (event) => {
    const button = event.target.closest(".review :is([data-control], [data-go], [data-edit], [data-explain])");
    if (!button) return;
    const { player } = review;
    const { control, go, edit } = button.dataset;
    if (edit) return player.editor.act(edit);
    // After a click with the mouse, the space bar should still play and pause.
    if (event.detail) player.timeline.cursor.focus({ preventScroll: true });
    if (control) CONTROLS[control](player);
    else if (go) player.replay(review.spanOf(go));
    else explain(player, button.dataset);
  });
})();
