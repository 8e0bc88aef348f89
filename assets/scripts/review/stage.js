// Both tools in three dimensions, on a canvas: tip, shaft, jaws, trail, and a shadow for depth.
(() => {
  const { clamp } = surgeme.review;
  const TRAIL_S = 2.5;
  const HOME = { turn: 0, tilt: 0.65, zoom: 1 };
  const GRID = "rgba(128, 140, 155, 0.22)";
  const SHADOW = "rgba(128, 140, 155, 0.3)";

  const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const plus = (a, b, times = 1) => a.map((value, i) => value + times * b[i]);
  const at = (values, i, width = 3) => Array.from(values.subarray(width * i, width * (i + 1)));

  // The tool's own x, y and z axes. It points along z, and its jaws open along y.
  function axesOf([x, y, z, w]) {
    return [
      [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
      [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
      [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
    ];
  }

  // One camera serves both stages, so that the two trials are always seen from the same side.
  surgeme.review.Camera = class {
    constructor(changed) {
      this.changed = changed;
      Object.assign(this, HOME);
    }

    move(turn, tilt, zoom = 1) {
      this.turn += turn;
      this.tilt = clamp(this.tilt + tilt, -1.5, 1.5);
      this.zoom = clamp(this.zoom * zoom, 0.4, 6);
      this.changed();
    }

    reset() {
      Object.assign(this, HOME);
      this.changed();
    }

    steerBy(canvas, signal) {
      const on = (type, act) => canvas.addEventListener(type, act, { signal, passive: false });
      on("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
      on("pointermove", (event) => {
        if (event.buttons === 1) this.move(event.movementX / 120, event.movementY / 120);
      });
      on("dblclick", () => this.reset());
      on("wheel", (event) => {
        if (!event.ctrlKey) return; // a plain wheel scrolls the page
        event.preventDefault();
        this.move(0, 0, Math.exp(-event.deltaY / 300));
      });
      const keys = { a: [-0.15, 0], d: [0.15, 0], w: [0, -0.15], s: [0, 0.15], e: [0, 0, 1.2], q: [0, 0, 1 / 1.2] };
      on("keydown", ({ key, ctrlKey, metaKey }) => {
        if (ctrlKey || metaKey) return;
        if (key === "r") this.reset();
        else if (keys[key]) this.move(...keys[key]);
      });
    }
  };

  surgeme.review.Stage = class {
    // `view` holds the directions right, away and up, and the radius in millimetres to fit in.
    constructor(canvas, motion, centre, view, camera) {
      Object.assign(this, { canvas, motion, centre, view, camera });
      this.pen = canvas.getContext("2d");
    }

    // `span` is the stretch whose whole path is drawn faintly.
    draw(time, span) {
      const { canvas, pen, motion, camera, view } = this;
      const [width, height] = [canvas.clientWidth, canvas.clientHeight];
      if (!width) return;
      const pixels = [width, height].map((side) => Math.round(side * devicePixelRatio));
      if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
      pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, pixels[0] / 2, pixels[1] / 2);
      pen.clearRect(-width / 2, -height / 2, width, height);
      pen.lineCap = pen.lineJoin = "round";
      pen.font = "600 12px system-ui, sans-serif";
      this.scale = (camera.zoom * Math.min(width / 2.4, height / 1.7)) / view.radius;
      this.floor = -0.5 * view.radius;
      this.turning = [camera.turn, camera.tilt].flatMap((angle) => [Math.cos(angle), Math.sin(angle)]);
      this.ink = getComputedStyle(canvas).color;

      const sample = (seconds) => clamp(Math.round(seconds * motion.rate), 0, motion.samples - 1);
      const now = sample(time);
      const cell = this.drawFloor();
      const depth = (hand) => this.project(this.tip(hand, now))[2] || 0;
      for (const hand of motion.hands.toSorted((a, b) => depth(b) - depth(a))) {
        if (span) this.stroke(this.path(hand, sample(span.start_s), sample(span.end_s)), hand.colour, 1, 0.3);
        this.drawTrail(hand, sample(time - TRAIL_S), now);
        this.drawTool(hand, now);
      }
      const lost = motion.hands.filter((hand) => Number.isNaN(hand.position[3 * now]));
      const words = lost.map((hand) => `${hand.side} tool not tracked`);
      pen.globalAlpha = 1;
      pen.fillStyle = this.ink;
      pen.font = "11px system-ui, sans-serif";
      pen.fillText([`Squares of ${cell} mm`, ...words].join(" · "), 10 - width / 2, height / 2 - 9);
    }

    // From the device's frame to millimetres right, away and up from the centre of the work.
    place(point) {
      const offset = plus(point, this.centre, -1);
      return this.view.axes.map((axis) => dot(offset, axis));
    }

    tip(hand, i) {
      return this.place(at(hand.position, i));
    }

    path(hand, first, last) {
      const stride = Math.ceil((last - first + 1) / 400);
      const points = [];
      for (let i = first; i <= last; i += stride) points.push(this.tip(hand, i));
      return points;
    }

    project([right, away, up]) {
      const [cosTurn, sinTurn, cosTilt, sinTilt] = this.turning;
      const [x, y] = [cosTurn * right - sinTurn * away, sinTurn * right + cosTurn * away];
      const depth = cosTilt * y - sinTilt * up;
      const size = this.scale / Math.max(1 + depth / (7 * this.view.radius), 0.2);
      return [x * size, -(sinTilt * y + cosTilt * up) * size, depth];
    }

    // A line through `points`, broken wherever the tool was not tracked.
    stroke(points, colour, width, opacity = 1) {
      const { pen } = this;
      Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
      pen.beginPath();
      let joined = false;
      for (const [x, y] of points.map((point) => this.project(point))) {
        joined ? pen.lineTo(x, y) : pen.moveTo(x, y);
        joined = !Number.isNaN(x);
      }
      pen.stroke();
    }

    drawFloor() {
      const cell = [1, 2, 5, 10, 20, 50, 100].find((size) => size * 6 >= this.view.radius) ?? 500;
      const edge = Math.ceil(this.view.radius / cell) * cell;
      for (let line = -edge; line <= edge; line += cell) {
        this.stroke([[line, -edge, this.floor], [line, edge, this.floor]], GRID, 1);
        this.stroke([[-edge, line, this.floor], [edge, line, this.floor]], GRID, 1);
      }
      return cell;
    }

    drawTrail(hand, first, now) {
      const points = this.path(hand, first, now);
      this.stroke(points.map(([x, y]) => [x, y, this.floor]), SHADOW, 1.5);
      const piece = 8;
      for (let end = points.length; end > 1; end -= piece) {
        const fresh = 1 - (points.length - end) / (TRAIL_S * this.motion.rate);
        this.stroke(points.slice(Math.max(end - piece - 1, 0), end), hand.colour, 1 + 2 * fresh, 0.15 + 0.75 * fresh);
      }
    }

    drawTool(hand, now) {
      const { pen } = this;
      const point = at(hand.position, now);
      if (Number.isNaN(point[0])) return;
      const tip = this.place(point);
      const unit = this.view.radius / 10;
      const thick = clamp(unit * this.scale * 0.55, 3, 14);
      const open = hand.openness?.[now] || 0;
      this.stroke([tip, [tip[0], tip[1], this.floor]], SHADOW, 1);
      let label = plus(tip, [0, 0, unit]);
      if (hand.orientation) {
        const [fin, across, along] = axesOf(at(hand.orientation, now, 4));
        const part = (forward, sideways = 0, out = 0) =>
          this.place(plus(plus(plus(point, along, forward * unit), across, sideways * unit), fin, out * unit));
        this.stroke([part(-9), part(-3.4)], this.ink, thick * 1.25, 0.55);
        this.stroke([part(-3.4), part(-2.2)], hand.colour, thick * 1.25);
        this.stroke([part(-3), part(-3, 0, 1.3)], hand.colour, thick * 0.45); // shows the roll
        const angle = 0.04 + 0.6 * open;
        for (const side of [-1, 1]) {
          const jaw = part(2.2 * (Math.cos(angle) - 1), 2.2 * side * Math.sin(angle));
          this.stroke([part(-2.2), jaw], hand.colour, thick * 0.55);
        }
        label = part(-9);
      }
      const [x, y] = this.project(tip);
      Object.assign(pen, { globalAlpha: 1, strokeStyle: hand.colour, fillStyle: hand.colour, lineWidth: 2 });
      pen.beginPath();
      // Without an orientation there are no jaws to draw, so the tip widens as they open.
      pen.arc(x, y, hand.orientation ? 2.5 : 5 + 5 * open, 0, 2 * Math.PI);
      hand.orientation || !open ? pen.fill() : pen.stroke();
      const [labelX, labelY] = this.project(label);
      pen.fillStyle = this.ink;
      pen.fillText(hand.side[0].toUpperCase(), labelX - 4, labelY - thick - 3);
    }
  };
})();
