// A trial's report. Everything that it says comes in as JSON, so no user's text is ever markup.
#let report = json(bytes(sys.inputs.report))
#let (accent, quiet, wash, caution) = ("#0b6e75", "#55616e", "#d1e9eb", "#9a4a00").map(rgb)

#set document(title: "Feedback: " + report.facts, date: datetime.today())
#set text(
  font: ("Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans", "Libertinus Serif"),
  size: 9pt, fill: rgb("#1c2630"),
)
#set page(paper: "a4", margin: (x: 18mm, top: 16mm, bottom: 18mm), footer: context text(7pt, quiet)[
  #if report.simulated [*Simulated data.* ]For training feedback, not for credentialing.
  Surgeme, #report.printed.
  #h(1fr) #counter(page).display("1 of 1", both: true)
])
#show heading: set text(11.5pt, accent)
#show heading: set block(above: 1.5em, below: 0.8em)
#let chart(svg) = image(bytes(svg), format: "svg", width: 100%)
#let beside(words, svg) = block(breakable: false, grid(
  columns: (1fr, 72mm), gutter: 6mm, words, if svg != none { chart(svg) },
))
#let timed(when, words) = grid(columns: (27mm, 1fr), text(quiet, when), words)
// The range is the middle half of the bar.
#let gauge(place) = if place != none {
  box(width: 30mm, height: 2.6mm, {
    std.place(horizon, line(length: 100%, stroke: 0.4pt + luma(200)))
    std.place(dx: 25%, rect(width: 50%, height: 100%, fill: wash))
    let at = calc.clamp(0.25 + place / 2, 0, 1) * 100%
    std.place(horizon, dx: at - 0.9mm, circle(radius: 0.9mm, fill: if place < 0 or place > 1 { caution } else { accent }))
  })
}

#text(19pt, weight: "bold")[Feedback for #report.trainee]
#if report.simulated { h(1fr) + text(caution, weight: "bold")[Simulated data] }
#v(-3mm)
#text(quiet, report.facts)

= To work on
#if report.instead_of_moments != none {
  report.instead_of_moments
} else {
  text(8pt, quiet)[In each plot the line is your motion, and the shaded seconds are the moment.]
}
#for (at, moment) in report.moments.enumerate() {
  beside([*#(at + 1). #moment.topic* #h(0.5em) #text(quiet, moment.when) #parbreak() #moment.text], moment.chart)
}

#if report.strengths != () [
  = Done well
  #for strength in report.strengths { timed(strength.when, strength.text) }
]

#if report.notes != () [
  = Your mentor's notes
  #for note in report.notes { timed(note.when, [#note.text #text(quiet)[(#note.by)]]) }
]

#if report.ratings != () [
  = Rating
  #for rating in report.ratings [
    *#rating.total* #text(quiet, rating.by) \ #rating.text #parbreak()
  ]
]

#if report.trend != none [
  = Your attempts so far
  #beside(
    [#report.trend.text #parbreak() #text(quiet)[The band is the reference's range.]],
    report.trend.chart,
  )
]

#block(breakable: false)[
  = Measures
  #text(8pt, quiet)[Among so many measures, one or two outside the range is no finding in itself.]
  #table(
    columns: (1fr, auto, auto, auto, 12mm), align: (left, right, right, horizon, left),
    inset: (x: 2.5mm, y: 1.25mm), stroke: (_, y) => (bottom: 0.3pt + luma(if y == 0 { 120 } else { 225 })),
    table.header(..([Measure], [You], [Reference's range], [], []).map(text.with(quiet))),
    ..report.metrics.map(m => (m.name, m.value, m.range, gauge(m.place), if m.verdict != none { text(caution, m.verdict) })).flatten(),
  )
]

#if report.reference != none [
  = About this report
  #report.reference Motion shows what was different, not why, and not how the tissue fared.

  #report.estimate
]
#if report.omitted > 0 [
  #text(caution)[#report.omitted more notes, ratings or moments did not fit on two pages. They are on the trial's Review page.]
]
#context [#metadata(counter(page).final().first()) <pages>]
