"""One forecast of one series: assume the drivers, ask the estimator, and say what was lacking."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from forecaster.arrays import Columns, Floats, take
from forecaster.errors import ForecasterError
from forecaster.forecasting.assumptions import SOURCES, Assumed, assume
from forecaster.forecasting.memories import Recalled, recall
from forecaster.forecasting.questions import Question, Request, checked_origin, gather, lead_in
from forecaster.forecasting.verdicts import Spans, called_real
from forecaster.marts import Layout, Member
from forecaster.marts.rows import condition_rows
from forecaster.maths.faults import suspect_tail
from forecaster.storage.store import Store
from forecaster.times import DAY, HOUR, When, to_text

if TYPE_CHECKING:
    from forecaster.estimator import Answer, Memory

RECENT, THIN = 28 * DAY, 7 * DAY
SILENT_METER = 3 * HOUR
OLD_WEATHER = 30 * HOUR


@dataclass(frozen=True)
class Working:
    """`assumed` starts at the step `lead_in`, at or before the origin. `answer` includes `weather_sd`.

    `seen_until` is the origin, or the start of a last span of readings that looks like a dead meter.
    """

    layout: Layout
    member: Member
    memory: "Memory"
    origin: int
    seen_until: int
    lead_in: int
    assumed: Mapping[str, Assumed]
    future: Columns
    answer: "Answer"
    weather_sd: Floats
    reasons: tuple[str, ...]


@contextmanager
def working(
    store: Store,
    model: str,
    *,
    horizon: str | None = None,
    origin: When | None = None,
    scenario: Any = None,
    shift: Mapping[str, float] | None = None,
    series: str | None = None,
    weather: str = "auto",
) -> Iterator[Working]:
    """A forecast with all its parts. Nothing is stored."""
    with recall(store, model, series) as recalled:
        request = Request.parse(recalled.db, recalled.layout, horizon, weather, scenario, shift)
        start = recalled.origin if origin is None else checked_origin(recalled.layout, origin)
        yield work_in_place(recalled, request, start)


def work_in_place(recalled: Recalled, request: Request, origin: int) -> Working:
    """On the warehouse itself, not on an extract."""
    db, mart, member = recalled.db, recalled.mart, recalled.member
    known = gather(db, mart, [member], request, [origin])[member.name]
    question = Question(request, origin, mart.steps[member.name], known)
    return work(
        mart.layout, member, recalled.memory, question, lambda: called_real(db, [member])[member.name]
    )


def work(
    layout: Layout, member: Member, memory: "Memory", question: Question, real: Callable[[], Spans] = tuple
) -> Working:
    """`real` is asked only if the newest readings look faulty, which is rare."""
    steps = question.steps(layout)
    _check_scenario(layout, question, steps)
    steps = range(lead_in(layout, question.history, steps.start), steps.stop)
    origin, request = question.origin, question.request
    assumed = {
        driver: assume(
            layout, driver, known, steps, origin, request.issued_by(origin), request.weather, memory.steps
        )
        for driver, known in question.known.items()
    }
    return work_on(layout, member, memory, origin, steps, assumed, request, real)


def work_on(
    layout: Layout,
    member: Member,
    memory: "Memory",
    origin: int,
    steps: range,
    assumed: Mapping[str, Assumed],
    request: Request,
    real: Callable[[], Spans],
) -> Working:
    """With the drivers already assumed over `steps`, as a replay has them."""
    from forecaster import estimator

    ahead = slice(layout.grid.step_at(origin) - steps.start, None)
    values = {driver: one.value for driver, one in assumed.items()}
    previous = memory.steps(steps.start - 1, steps.start) if assumed else {}
    future = take(condition_rows(layout, steps.start, steps.stop, values, previous), ahead)

    outlook = estimator.Outlook.at(memory, origin, future)
    recent = take(outlook.past, slice(np.searchsorted(outlook.past["time"], origin - RECENT), None))
    tail = suspect_tail(recent["time"], recent["target"], recent["expected"], member.unit or "")
    if tail and any(start < origin and end > recent["time"][tail.first] for start, end in real()):
        tail = None
    seen_until = int(recent["time"][tail.first]) if tail else origin
    outlook = estimator.Outlook.at(memory, seen_until, future) if tail else outlook
    guessed = any(SOURCES[one.source[ahead][0]] == "climate" for one in assumed.values())
    answer = outlook.forecast(guessed_weather=guessed)
    variances = [
        (answer.sensitivity[driver] * one.felt_sd(layout.grid.seconds)[ahead]) ** 2
        for driver, one in assumed.items()
    ]
    weather_sd = np.sqrt(sum(variances, np.zeros(len(answer.mean))))

    reasons = [tail.reason] if tail else []
    reasons += _silence(layout, member, recent, origin)
    for driver, one in assumed.items():
        reasons += _weather_lacks(layout, driver, one, ahead, future, request)
    answer = answer.widened(weather_sd) if weather_sd.any() else answer
    return Working(
        layout,
        member,
        memory,
        origin,
        seen_until,
        steps.start,
        assumed,
        future,
        answer,
        weather_sd,
        tuple(reasons),
    )


def _check_scenario(layout: Layout, question: Question, steps: range) -> None:
    for driver, known in question.known.items():
        given = known.scenario
        if (
            given is not None
            and not ((given.end > question.origin) & (given.time < layout.grid.start(steps.stop))).any()
        ):
            start, end = (to_text(layout.grid.start(step), layout.zone) for step in (steps.start, steps.stop))
            raise ForecasterError(
                f"The scenario gives {driver!r} for none of the horizon, {start} to {end}. "
                "Change its times, or the `origin`."
            )


def _silence(layout: Layout, member: Member, recent: Columns, origin: int) -> list[str]:
    read = recent["time"][~np.isnan(recent["target"])]
    if not len(read):
        return [f"{member.name} has no valid reading in the {RECENT // DAY} days before the origin"]
    until = int(read[-1]) + layout.grid.seconds
    if origin - until > max(SILENT_METER, 2 * layout.grid.seconds):
        return [f"{member.name} has no valid reading since {to_text(until, layout.zone)}"]
    if len(read) * layout.grid.seconds < THIN:
        return [f"{member.name} has under {THIN // DAY} days of valid readings in the last {RECENT // DAY}"]
    return []


def _weather_lacks(
    layout: Layout, driver: str, one: Assumed, ahead: slice, future: Columns, request: Request
) -> list[str]:
    """Far ahead, fading to the climate is the normal course.

    It is a lack on the first day, or in a scenario.
    """
    origin, lacks = int(future["time"][0]), []
    usual = future["time"][one.source[ahead] == SOURCES.index("climate")]
    if len(usual) and request.weather != "climate" and (usual[0] < origin + DAY // 2 or request.scenario):
        lacks.append(
            f"{driver} is not known from {to_text(usual[0], layout.zone)}, so its usual values stand in"
        )
    if one.issued is not None and request.issued_by(origin) - one.issued > OLD_WEATHER:
        lacks.append(f"the newest forecast of {driver} was issued on {to_text(one.issued, layout.zone)}")
    return lacks
