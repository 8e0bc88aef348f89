// One clock for the video, both 3D replays, the timeline and the charts. It never calls the server.
(() => {
  const { review } = surgeme;
  const { clamp, clock, within } = review;
  const SPEEDS = [0.1, 0.25, 0.5, 1, 1.5, 2, 4];
  const SHORTEST_SELECTION_S = 0.1;

  // The other trial's time, and how fast it runs, at this trial's `time`.
  function matching({ own_s, other_s }, time) {
    const i = clamp(own_s.findLastIndex((known) => known <= time), 0, own_s.length - 2);
    const pace = (other_s[i + 1] - other_s[i]) / (own_s[i + 1] - own_s[i] || Infinity);
    return { time: other_s[i] + pace * (time - own_s[i]), pace };
  }

  review.Player = class {
    constructor(root, trial) {
      Object.assign(this, { root, trial, duration: trial.duration_s, structure: trial.structure });
      Object.assign(this, { time: 0, speed: 1, playing: false, looping: false, marks: [] });
      this.selection = this.beside = this.editor = this.stopAt = null;
      this.closing = new AbortController();
      const { signal } = this.closing;
      this.motion = review.motionOf(trial.motion);
      this.camera = new review.Camera(() => this.draw());
      for (const canvas of root.querySelectorAll("canvas")) this.camera.steerBy(canvas, signal);
      this.stage = this.stageOn(".pane-own", this.motion);
      this.film = new review.Film(this.part(".pane-film video"));
      this.otherFilm = new review.Film(this.part(".pane-other-film video"));
      this.timeline = new review.Timeline(this.part(".timeline"), this, signal);
      this.timeline.drawStructure(this.structure);
      this.watch(signal);
      this.showSettings();
    }

    part(selector) {
      return this.root.querySelector(selector);
    }

    stageOn(pane, motion, centre = this.trial.motion.centre) {
      return new review.Stage(this.part(`${pane} canvas`), motion, centre, this.trial.view, this.camera);
    }

    watch(signal) {
      const resized = new ResizeObserver(() => {
        if (!this.root.isConnected) return this.close();
        this.timeline.drawRuler();
        this.draw();
      });
      for (const node of this.root.querySelectorAll("canvas, .timeline")) resized.observe(node);
      const recoloured = new MutationObserver(() => this.draw());
      recoloured.observe(document.documentElement, { attributeFilter: ["data-mantine-color-scheme"] });
      const seen = new IntersectionObserver(([entry]) => {
        this.inSight = entry.intersectionRatio >= 0.4;
        if (this.inSight) this.root.classList.remove("docked");
        else if (this.playing) this.keepInSight();
      }, { threshold: 0.4 });
      seen.observe(this.part(".stage-place"));
      signal.onabort = () => [resized, recoloured, seen].forEach((observer) => observer.disconnect());
    }

    close() {
      this.playing = false;
      this.closing.abort();
      for (const film of [this.film, this.otherFilm]) film.element.pause();
    }

    // While the charts further down are in use, a small replay floats beside them.
    keepInSight() {
      this.root.classList.toggle("docked", this.inSight === false);
    }

    setVideo(video) {
      this.film.load(video);
      this.otherFilm.load((video && this.beside?.video) || null);
      this.seek(this.time);
    }

    setBeside(beside) {
      this.beside = beside;
      this.part(".pane-other").hidden = !beside;
      this.otherStage = beside && this.stageOn(".pane-other", review.motionOf(beside.motion), beside.motion.centre);
      for (const title of this.root.querySelectorAll(".beside-title")) title.textContent = beside?.title;
      this.setVideo(this.film.video);
    }

    setMarks(marks) {
      this.marks = marks;
      this.timeline.drawMarks(marks);
    }

    gestureName(label) {
      return Object.hasOwn(this.trial.names, label) ? this.trial.names[label] : label;
    }

    repetitionName(span) {
      if (this.editor?.example) return "Example";
      if (this.trial.source === "whole" && !this.editor) return "Whole trial";
      return `${this.trial.noun} ${this.structure.repetitions.indexOf(span) + 1}`;
    }

    seek(time) {
      this.time = clamp(time, 0, this.duration);
      this.stopAt = null;
      this.film.show(this.time);
      if (this.beside) this.otherFilm.show(matching(this.beside, this.time).time);
      this.draw();
      this.rememberSoon();
    }

    select(...ends) {
      const [start_s, end_s] = [Math.min(...ends), Math.min(Math.max(...ends), this.duration)];
      this.selection = end_s - start_s >= SHORTEST_SELECTION_S ? { start_s, end_s } : null;
      this.timeline.drawSelection(this.selection);
      this.editor?.selected();
      this.draw();
    }

    // Go to a time, or to the start of a span and select it.
    visit({ start_s, end_s }) {
      this.seek(start_s);
      this.select(start_s, end_s ?? start_s);
    }

    replay(span) {
      this.visit(span);
      this.keepInSight();
      if (!this.selection) return this.pause();
      this.play();
      this.stopAt = this.selection.end_s;
    }

    step(frames) {
      const rate = this.film.video?.frame_rate ?? this.motion.rate;
      this.pause();
      this.seek((Math.round(this.time * rate) + frames) / rate);
    }

    changeSpeed(by) {
      this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + by, 0, SPEEDS.length - 1)];
      this.showSettings();
    }

    toggleLoop() {
      this.looping = !this.looping;
      const here = within(this.structure.gestures, this.time) ?? within(this.structure.repetitions, this.time);
      if (this.looping && !this.selection && here) this.select(here.start_s, here.end_s);
      this.showSettings();
    }

    play() {
      if (this.playing) return;
      if (this.time >= this.duration) this.seek(0);
      this.playing = true;
      this.keepInSight();
      this.showSettings();
      let before = performance.now();
      const tick = () => {
        if (!this.playing) return;
        const now = performance.now();
        this.frame = requestAnimationFrame(tick);
        this.advance(Math.min((now - before) / 1000, 1));
        before = now;
      };
      this.frame = requestAnimationFrame(tick);
    }

    pause() {
      if (!this.playing) return;
      this.playing = false;
      cancelAnimationFrame(this.frame);
      this.seek(this.time);
      this.showSettings();
    }

    // The video is the clock wherever it has a picture, so the two cannot drift apart.
    advance(elapsed) {
      const { film } = this;
      const filmed = film.covers(this.time);
      if (filmed) film.run(this.speed);
      this.time = filmed ? Math.max(film.time, this.time) : this.time + elapsed * this.speed;
      const loop = this.looping && (this.selection ?? { start_s: 0, end_s: this.duration });
      const end = loop ? loop.end_s : (this.stopAt ?? this.duration);
      if (this.time >= end) {
        this.time = end;
        return loop ? this.seek(loop.start_s) : this.pause();
      }
      if (this.beside) {
        const other = matching(this.beside, this.time);
        this.otherFilm.follow(other.time, other.pace * this.speed);
      }
      const sample = Math.round(this.time * Math.max(this.motion.rate, film.video?.frame_rate ?? 0));
      if (sample !== this.drawn) this.draw();
      this.drawn = sample;
    }

    draw() {
      const { time, structure, beside } = this;
      const [gesture, repetition] = [structure.gestures, structure.repetitions].map((spans) => within(spans, time));
      const traced = this.selection ?? gesture;
      review.drawPlotCursors(time);
      this.stage.draw(time, traced);
      if (beside) {
        const there = (seconds) => matching(beside, seconds).time;
        this.otherStage.draw(there(time), traced && { start_s: there(traced.start_s), end_s: there(traced.end_s - 1e-6) });
        this.otherFilm.element.classList.toggle("uncovered", !this.otherFilm.covers(there(time)));
      }
      this.film.element.classList.toggle("uncovered", !this.film.covers(time));
      this.timeline.drawCursor(time);
      const doing = [repetition && this.repetitionName(repetition), gesture && this.gestureName(gesture.label)];
      this.part(".transport-clock").textContent = `${clock(time)} / ${clock(this.duration)}`;
      this.part(".transport-doing").textContent = doing.filter(Boolean).join(" · ");
      if (!this.playing) this.timeline.cursor.ariaValueText = [clock(time), ...doing].filter(Boolean).join(", ");
    }

    showSettings() {
      this.root.classList.toggle("playing", this.playing);
      this.part("[data-control=play]").ariaLabel = this.playing ? "Pause" : "Play";
      this.part("[data-control=loop]").ariaPressed = this.looping;
      this.part(".transport-speed").textContent = `${this.speed}×`;
    }

    // So that a reload or a pasted link opens here. Browsers limit how often the URL may change.
    rememberSoon() {
      clearTimeout(this.remembering);
      const opened = location.pathname + new URL(location).searchParams.get("trial");
      this.remembering = setTimeout(() => {
        const url = new URL(location);
        if (this.closing.signal.aborted || url.pathname + url.searchParams.get("trial") !== opened) return;
        this.time ? url.searchParams.set("at", this.time.toFixed(2)) : url.searchParams.delete("at");
        history.replaceState(null, "", url);
      }, 300);
    }
  };
})();
