// Correcting boundaries on the timeline, and marking the example from which repetitions are found.
(() => {
  const { review } = surgeme;
  const { clamp, clock, element, within } = review;
  const SHORTEST_S = 0.1;
  const TOUCHING_S = 0.02;
  const LANES = ["repetitions", "gestures"];
  const copy = (spans) => spans.map((span) => ({ ...span }));

  // What is left of `spans` once `cut` is taken out of them.
  function without(spans, cut) {
    return spans
      .flatMap((span) => [
        { ...span, end_s: Math.min(span.end_s, cut.start_s) },
        { ...span, start_s: Math.max(span.start_s, cut.end_s) },
      ])
      .filter((span) => span.end_s - span.start_s >= SHORTEST_S);
  }

  review.Editor = class {
    // The form's `data-content` holds the gestures and repetitions so far, and whether it is an example.
    constructor(player, form) {
      const { gestures, repetitions, example } = JSON.parse(form.dataset.content);
      Object.assign(this, { player, form, example, history: [] });
      this.name = form.querySelector("input");
      this.name.addEventListener("input", () => this.rename());
      player.editor = this;
      player.structure = { gestures, repetitions };
      player.select(0);
      this.draw();
    }

    close() {
      const { player } = this;
      player.editor = null;
      player.structure = player.trial.structure;
      player.timeline.drawStructure(player.structure);
      player.draw();
    }

    get spans() {
      return this.player.structure;
    }

    // The gesture or repetition that is exactly the selection.
    chosen(lane) {
      const { selection } = this.player;
      const same = (span) => span.start_s === selection.start_s && Math.abs(span.end_s - selection.end_s) < SHORTEST_S;
      return selection ? this.spans[lane].find(same) : undefined;
    }

    selected() {
      const gesture = this.chosen("gestures");
      const { selection } = this.player;
      this.name.disabled = !gesture;
      this.name.value = gesture?.label ?? "";
      const usable = {
        repetition: selection,
        step: selection && (!this.example || this.spans.repetitions.length),
        remove: gesture || this.chosen("repetitions"),
        undo: this.history.length,
      };
      for (const [action, allowed] of Object.entries(usable)) {
        this.form.querySelector(`[data-edit=${action}]`).disabled = !allowed;
      }
    }

    checkpoint() {
      this.history.push({ gestures: copy(this.spans.gestures), repetitions: copy(this.spans.repetitions) });
    }

    keep() {
      const [example] = this.spans.repetitions;
      if (this.example) {
        const outside = example ? [{ start_s: 0, end_s: example.start_s }, { start_s: example.end_s, end_s: Infinity }] : [];
        this.spans.gestures = example ? outside.reduce(without, this.spans.gestures) : [];
      }
      this.form.dataset.content = JSON.stringify({ ...JSON.parse(this.form.dataset.content), ...this.spans });
      review.typed(this.form);
    }

    act(action) {
      if (action !== "undo") this.checkpoint();
      this[action]();
      this.keep();
      this.draw();
      if (["step", "split"].includes(action) && !this.name.disabled) this.name.select();
    }

    undo() {
      this.player.structure = this.history.pop();
    }

    add(lane, span) {
      this.spans[lane] = [...without(this.spans[lane], span), span].sort((a, b) => a.start_s - b.start_s);
      this.player.select(span.start_s, span.end_s);
    }

    repetition() {
      if (this.example) this.spans.repetitions = [];
      this.add("repetitions", { ...this.player.selection });
    }

    step(span = this.player.selection) {
      const taken = new Set(this.spans.gestures.map((gesture) => gesture.label));
      let number = 1;
      while (taken.has(`Step ${number}`)) number += 1;
      this.add("gestures", { start_s: span.start_s, end_s: span.end_s, label: `Step ${number}` });
    }

    split() {
      const { time } = this.player;
      const whole = within(this.spans.gestures, time) ?? within(this.spans.repetitions, time);
      if (!whole || Math.min(time - whole.start_s, whole.end_s - time) < SHORTEST_S) return;
      const [before, after] = [-1, 1].map((side) =>
        this.spans.gestures.filter((gesture) => side * (gesture.start_s - time) > 0),
      );
      if (!whole.label) this.step({ start_s: Math.max(whole.start_s, before.at(-1)?.end_s ?? 0), end_s: time });
      this.step({ start_s: time, end_s: Math.min(whole.end_s, after[0]?.start_s ?? Infinity) });
    }

    // The neighbour before it, if they touch, takes over its time.
    remove() {
      const lane = this.chosen("gestures") ? "gestures" : "repetitions";
      const [spans, gone] = [this.spans[lane], this.chosen(lane)];
      const before = spans[spans.indexOf(gone) - 1];
      if (before && gone.start_s - before.end_s < TOUCHING_S) before.end_s = gone.end_s;
      spans.splice(spans.indexOf(gone), 1);
    }

    rename() {
      this.chosen("gestures").label = this.name.value;
      this.keep();
      this.drawLanes();
    }

    draw() {
      this.drawLanes();
      this.selected();
      this.player.draw();
    }

    drawLanes() {
      const { timeline } = this.player;
      timeline.drawStructure(this.spans);
      for (const lane of LANES) {
        const ends = this.spans[lane].flatMap((span) => [span.start_s, span.end_s]);
        const distinct = ends.filter((time, i) => i === 0 || time - ends[i - 1] >= TOUCHING_S);
        timeline.rows[lane].append(...distinct.map((time) => this.handle(lane, time)));
      }
    }

    // The ends that move with a boundary. A gesture's takes along a repetition's at the same time.
    endsAt(lane, time) {
      return (lane === "gestures" ? LANES : [lane]).flatMap((name) =>
        this.spans[name].flatMap((span, i, all) => {
          const near = (other) => Math.abs(other - time) < TOUCHING_S;
          const [before, after] = [all[i - 1]?.end_s ?? 0, all[i + 1]?.start_s ?? this.player.duration];
          const ends = [
            { span, end: "start_s", low: i && near(before) ? 0 : before, high: span.end_s - SHORTEST_S },
            { span, end: "end_s", low: span.start_s + SHORTEST_S, high: all[i + 1] && near(after) ? Infinity : after },
          ];
          return ends.filter(({ end }) => near(span[end]));
        }),
      );
    }

    handle(lane, start) {
      const { player } = this;
      const { timeline } = player;
      const node = element("div", "handle", {
        role: "slider",
        tabIndex: 0,
        ariaLabel: lane === "gestures" ? "Boundary of a step" : `Boundary of a ${player.trial.noun.toLowerCase()}`,
        ariaValueMin: 0,
        ariaValueMax: player.duration.toFixed(2),
      });
      let [time, ends] = [start, null];
      const show = () => {
        node.style.left = timeline.percent(time);
        Object.assign(node, { ariaValueNow: time.toFixed(3), ariaValueText: clock(time) });
      };
      const take = () => {
        this.checkpoint();
        ends = this.endsAt(lane, time);
        player.pause();
        player.select(0);
      };
      const move = (wanted) => {
        const frame = Math.round(wanted * player.motion.rate) / player.motion.rate;
        time = ends.reduce((allowed, { low, high }) => clamp(allowed, low, high), frame);
        for (const { span, end } of ends) span[end] = time;
        for (const block of timeline.track.querySelectorAll(".block")) timeline.place(block, block.span);
        show();
        player.seek(time);
      };
      const release = () => {
        ends = null;
        this.keep();
        this.draw();
        timeline.rows[lane].querySelector(`.handle[aria-valuenow="${time.toFixed(3)}"]`)?.focus({ preventScroll: true });
      };
      node.onpointerdown = (event) => {
        node.setPointerCapture(event.pointerId);
        take();
      };
      node.onpointermove = (event) => ends && move(timeline.timeAt(event));
      node.onlostpointercapture = () => ends && release();
      node.onkeydown = (event) => {
        const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (event.key === "Enter") {
          const following = within(this.spans[lane], time + TOUCHING_S);
          if (following) player.visit(following);
          if (!this.name.disabled) this.name.select();
        } else if (direction) {
          take();
          move(time + direction * (event.shiftKey ? 1 : 1 / player.motion.rate));
          release();
        } else return;
        event.preventDefault();
      };
      show();
      return node;
    }
  };
})();
