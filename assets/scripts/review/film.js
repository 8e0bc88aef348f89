// A video element, read and steered in the trial's own seconds.
(() => {
  const { clamp } = surgeme.review;
  const SLOWEST = 0.0625; // the rates that browsers accept
  const FASTEST = 16;
  const FURTHEST_DRIFT_S = 0.5;

  surgeme.review.Film = class {
    constructor(element) {
      this.element = element;
      this.video = null;
    }

    // `video` is {source, offset_s, duration_s, frame_rate}, or null for none.
    load(video) {
      this.video = video;
      const { element } = this;
      element.closest(".pane").hidden = !video;
      if ((video?.source ?? null) === element.getAttribute("src")) return;
      video ? (element.src = video.source) : element.removeAttribute("src");
      element.muted = true;
      element.load();
    }

    get time() {
      return this.element.currentTime - this.video.offset_s;
    }

    // Whether the video has a picture for this time. Where it has none, the replay runs on alone.
    covers(time) {
      if (!this.video || this.element.error) return false;
      const own = time + this.video.offset_s;
      return own >= 0 && own < this.video.duration_s - 1 / this.video.frame_rate;
    }

    show(time) {
      if (!this.video) return;
      this.element.pause();
      // A hair past the frame's start, or rounding would show the frame before.
      const own = clamp(time + this.video.offset_s + 0.001, 0, this.video.duration_s);
      if (Math.abs(this.element.currentTime - own) > 0.002) this.element.currentTime = own;
    }

    run(rate) {
      const { element } = this;
      const allowed = clamp(rate, SLOWEST, FASTEST);
      if (Math.abs(element.playbackRate - allowed) > 0.02) element.playbackRate = allowed;
      if (element.paused) element.play().catch(() => {}); // a pause may overtake it
    }

    // Keeps up with a clock that is not its own, by pace where it can and by a jump where it must.
    follow(time, rate) {
      if (!this.video || this.element.seeking) return;
      const behind = time - this.time;
      const adrift = Math.abs(behind) > FURTHEST_DRIFT_S * Math.max(rate, 1);
      if (adrift || rate < SLOWEST || !this.covers(time)) this.show(time);
      else this.run(rate + 2 * behind);
    }
  };
})();
