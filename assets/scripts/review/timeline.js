// The one timeline: moments and notes, repetitions, the gesture ribbon, the tools' speed, a ruler.
(() => {
  const { clamp, clock, element } = surgeme.review;
  const SVG = "http://www.w3.org/2000/svg";
  const DRAG_PIXELS = 4;
  const TICKS_S = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];
  const SHORTEST_VIEW_S = 5;

  surgeme.review.Timeline = class {
    constructor(host, player, signal) {
      Object.assign(this, { host, player, zoom: 1 });
      this.rows = Object.fromEntries(
        ["marks", "repetitions", "gestures", "speed", "ruler"].map((name) => [name, element("div", `lane lane-${name}`)]),
      );
      this.selection = element("div", "timeline-selection", { hidden: true });
      this.cursor = element("div", "timeline-cursor", {
        role: "slider",
        tabIndex: 0,
        ariaLabel: "Time in the trial",
        ariaValueMin: 0,
        ariaValueMax: player.duration.toFixed(2),
      });
      this.track = element("div", "timeline-track");
      this.track.append(...Object.values(this.rows), this.selection, this.cursor);
      host.replaceChildren(this.track);
      this.drawSpeed();
      this.listen(signal);
    }

    percent(seconds) {
      return `${(100 * seconds) / this.player.duration}%`;
    }

    timeAt(event) {
      const { left, width } = this.track.getBoundingClientRect();
      return clamp((event.clientX - left) / width, 0, 1) * this.player.duration;
    }

    place(node, { start_s, end_s }) {
      node.style.left = this.percent(start_s);
      node.style.width = this.percent((end_s ?? start_s) - start_s);
      return node;
    }

    block(span, className, text, title) {
      const times = [span.start_s, span.end_s].filter((time) => time !== null).map(clock);
      const node = element("div", className, { title: `${title}, ${times.join(" to ")}` });
      node.append(element("span", "", { textContent: text }));
      return Object.assign(this.place(node, span), { span });
    }

    drawStructure({ gestures, repetitions }) {
      const { player, rows } = this;
      const found = { recognised: " (recognised)", matched: " (matched to the example)" }[player.trial.source] ?? "";
      rows.repetitions.replaceChildren(
        ...repetitions.map((span) => this.block(span, "block", player.repetitionName(span), player.repetitionName(span))),
      );
      rows.gestures.replaceChildren(
        ...gestures.map((span) => {
          const node = this.block(span, "block", span.label, player.gestureName(span.label) + found);
          const name = player.gestureName(span.label);
          if (name !== span.label) node.append(element("span", "in-words", { textContent: name }));
          node.style.setProperty("--colour", player.trial.colours[span.label] ?? "#949eab");
          return node;
        }),
      );
      rows.gestures.classList.toggle("found", Boolean(found) && !player.editor);
      rows.gestures.hidden = !gestures.length && !player.editor;
    }

    drawMarks(marks) {
      this.rows.marks.replaceChildren(...marks.map((mark) => this.block(mark, `mark mark-${mark.kind}`, mark.sign, mark.text)));
      this.rows.marks.hidden = !marks.length;
    }

    drawSpeed() {
      const { motion, trial } = this.player;
      const stride = Math.max(3, Math.ceil(motion.samples / 4000));
      const speeds = motion.hands.map(({ position: p }) =>
        Array.from({ length: Math.ceil(motion.samples / stride) - 1 }, (_, k) => {
          const [a, b] = [3 * k * stride, 3 * (k + 1) * stride];
          return Math.hypot(p[b] - p[a], p[b + 1] - p[a + 1], p[b + 2] - p[a + 2]);
        }),
      );
      const known = speeds.flat().filter(Number.isFinite).sort((a, b) => a - b);
      const top = known[Math.floor(0.995 * known.length)] || 1;
      const svg = document.createElementNS(SVG, "svg");
      svg.setAttribute("viewBox", `-0.5 0 ${motion.samples / stride} 1`);
      svg.setAttribute("preserveAspectRatio", "none");
      svg.ariaHidden = true;
      speeds.forEach((speed, h) => {
        const step = (value, k) =>
          Number.isNaN(value) ? "" : `${speed[k - 1] >= 0 ? "L" : "M"}${k} ${(1 - Math.min(value / top, 1)).toFixed(3)}`;
        const path = svg.appendChild(document.createElementNS(SVG, "path"));
        path.setAttribute("d", speed.map(step).join(""));
        path.setAttribute("stroke", motion.hands[h].colour);
      });
      this.rows.speed.title = "The speed of each tool";
      this.rows.speed.append(svg, ...trial.gaps.map((gap) => this.block(gap, "gap", "", `The ${gap.side} tool was not tracked`)));
    }

    drawRuler() {
      const { duration } = this.player;
      const every = TICKS_S.find((seconds) => (seconds / duration) * this.track.clientWidth >= 56) ?? 3600;
      const ticks = Array.from({ length: Math.ceil(duration / every - 0.5) }, (_, i) => {
        const tick = element("span", "tick", { textContent: clock(i * every).replace(/\.0$/, "") });
        tick.style.left = this.percent(i * every);
        return tick;
      });
      this.rows.ruler.replaceChildren(...ticks);
    }

    drawSelection(span) {
      this.selection.hidden = !span;
      if (span) this.place(this.selection, span);
    }

    drawCursor(time) {
      const { cursor, host } = this;
      cursor.style.left = this.percent(time);
      cursor.ariaValueNow = time.toFixed(3);
      if (this.zoom === 1 || this.pressed) return;
      const x = cursor.offsetLeft - host.scrollLeft;
      if (x < 0 || x > host.clientWidth) host.scrollLeft += x - 0.2 * host.clientWidth;
    }

    magnify(times) {
      const { host, track, cursor } = this;
      this.zoom = clamp(this.zoom * times, 1, Math.max(this.player.duration / SHORTEST_VIEW_S, 1));
      track.style.width = `${100 * this.zoom}%`;
      host.scrollLeft = cursor.offsetLeft - host.clientWidth / 2;
      this.drawRuler();
    }

    // A click goes there. A drag selects a stretch, except on the ruler or the cursor, where it scrubs.
    listen(signal) {
      const { track, player } = this;
      const on = (type, act) => track.addEventListener(type, act, { signal, passive: false });
      on("pointerdown", (event) => {
        if (event.button || event.target.matches(".handle")) return;
        const scrubbing = Boolean(event.target.closest(".lane-ruler, .timeline-cursor"));
        this.pressed = { x: event.clientX, time: this.timeAt(event), span: event.target.closest(".lane > *")?.span, scrubbing };
        track.setPointerCapture(event.pointerId);
      });
      on("pointermove", (event) => {
        const { pressed } = this;
        if (!pressed || (!pressed.dragged && Math.abs(event.clientX - pressed.x) < DRAG_PIXELS)) return;
        pressed.dragged = true;
        const time = this.timeAt(event);
        player.pause();
        player.seek(time);
        if (!pressed.scrubbing) player.select(pressed.time, time);
      });
      on("pointerup", () => {
        const { pressed } = this;
        if (!pressed) return;
        this.pressed = null;
        this.cursor.focus({ preventScroll: true });
        if (pressed.dragged) return;
        if (pressed.span) player.visit(pressed.span);
        else player.visit({ start_s: pressed.time, end_s: null });
      });
      on("pointercancel", () => (this.pressed = null));
      on("wheel", (event) => {
        if (!event.ctrlKey) return;
        event.preventDefault();
        this.magnify(Math.exp(-event.deltaY / 300));
      });
    }
  };
})();
