"""A comparison in a few plain sentences: what was compared with what, what was found, and when that means little."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from srllm.metrics.verdict import NO_DIFFERENCE
from srllm.runs.report.tables import MEAN, POOLED, Record, figures
from srllm.runs.report.wording import capitalised, listed, metric_name, system_names
from srllm.runs.systems import UNTUNED

#: The tests that say whether a structure helps. In a run that lacks a control, the last is all that there is.
_OF_STRUCTURE = ("text", "shuffled", "baseline", "condition")
_MOST_FINDINGS, _MOST_CAVEATS = 3, 5


def answer_of(comparison: Record) -> dict[str, Any]:
    """``findings`` and ``caveats`` are sentences. ``tests`` and ``systems`` are their grounds, the main one first."""
    reading = _Reading(comparison)
    groups = reading.groups()
    tests = [test for group in groups for test in group]
    if len(groups) > _MOST_FINDINGS:
        groups.sort(key=lambda group: -group[0]["difference"])
        groups = [groups[0], *(group for group in groups[-1:] if group[0]["verdict"] == "worse")]
        findings = [reading.overview(tests), *map(reading.finding, groups)]
        tests = [*groups[0], *(test for test in tests if test not in groups[0])]
    else:
        findings = list(map(reading.finding, groups)) or [reading.untested()]
    involved = list(dict.fromkeys(test[side] for test in tests for side in ("system", "against"))) or [*reading.systems]
    return {
        "findings": findings,
        "caveats": reading.caveats(involved),
        "is_of_structure": any(reading.systems[number]["has_structure"] for number in involved),
        "lacks_control": any(reading.systems[number]["lacks_control"] for number in involved),
        "metrics": {name: task["metric"] for name, task in reading.tasks.items()},
        "tests": list(map(reading.named, tests)),
        "systems": {reading.names[number]: reading.systems[number]["trials"] for number in involved},
    }


class _Reading:
    """A comparison, with its systems by number and its tasks by name."""

    def __init__(self, comparison: Record) -> None:
        self.systems = {system["id"]: system for system in comparison["systems"]}
        self.names = system_names(comparison)
        self.tasks = {task["name"]: task for task in comparison["tasks"]}
        self.tests = [test for test in comparison["tests"] if not self.systems[test["system"]]["is_mean"]]
        pools_all = all(task["metric"] == "accuracy" for task in self.tasks.values())
        self.overall = POOLED if pools_all and any(test["task"] == POOLED for test in self.tests) else MEAN

    def groups(self) -> list[list[Record]]:
        """The tests that answer the question, by system and task. Those over all tasks stand for the single tasks'."""
        real = [test for test in self.tests if not self.systems[test["system"]]["is_shuffled"]]
        of_structure = [
            test for test in real if test["control"] in _OF_STRUCTURE and self.systems[test["system"]]["has_structure"]
        ]
        chosen = of_structure or real or self.tests
        summed_up = {(test["system"], test["against"]) for test in chosen if test["task"] == self.overall}
        groups: dict[tuple[int, str], list[Record]] = {}
        for test in sorted(chosen, key=self._rank):
            if test["task"] in ([self.overall] if (test["system"], test["against"]) in summed_up else self.tasks):
                groups.setdefault((test["system"], test["task"]), []).append(test)
        return list(groups.values())

    def _rank(self, test: Record) -> tuple[bool, ...]:
        """First comes a tuned model that is tested with the structure it was trained on."""
        system = self.systems[test["system"]]
        return system["model"] == UNTUNED, system["conditions"] != system["trained_on"], test["control"] == "condition"

    def named(self, test: Record) -> dict[str, Any]:
        sides = ("system", "against")
        scores = [self.systems[test[side]]["scores"][test["task"]]["score"] for side in sides]
        return {**test, **{side: self.names[test[side]] for side in sides}, "scores": scores}

    def finding(self, tests: Sequence[Record]) -> dict[str, str]:
        """Of one system on one task, against each of its controls."""
        system, task = self.systems[tests[0]["system"]], tests[0]["task"]
        score = figures(system["scores"][task])[0]
        sentences = [f"It scores {score} {self._setting(system, task)}."]
        for test in tests:
            other = figures(self.systems[test["against"]]["scores"][task])[0]
            gap, interval = figures(test, "difference")
            against = f"Against {self.names[test['against']]}, which scores {other}"
            sentences.append(f"{against}, the difference is {gap} points, with the 95% interval {interval}.")
        if majority := self.tasks.get(task, {}).get("majority"):
            sentences.append(f"Always answering {majority['label']!r} would score {100 * majority['score']:.1f}.")
        sentences += self._sensitivity(tests)
        return {"headline": self._headline(tests), "text": " ".join([*sentences, *self._single_tasks(tests[0])])}

    def _sensitivity(self, tests: Sequence[Record]) -> list[str]:
        """One size holds for all the tests, unless one of them could find a difference half as large."""
        sizes = {self.names[test["against"]]: 100 * test["detectable"] for test in tests}
        best, least = min(sizes.values()), max(sizes.values())
        if best >= 100:
            return ["With so few rows or seeds, no difference could reliably have been found."]
        if least <= 2 * best and least < 100:
            found = [f"about {_points(least)} points or more"]
        else:
            found = [f"about {_points(size)} points against {name}" for name, size in sizes.items() if size < 100]
        return [f"A true difference of {' or '.join(found)} would probably have been found."] if least else []

    def _headline(self, tests: Sequence[Record]) -> str:
        system, task = self.systems[tests[0]["system"]], tests[0]["task"]
        name = self.names[system["id"]]
        better, worse, level = (
            [self.names[test["against"]] for test in tests if test["verdict"] == verdict]
            for verdict in ("better", "worse", NO_DIFFERENCE)
        )
        where = f" on {task}" if task in self.tasks and len(self.tasks) > 1 else ""
        clauses = {
            "is better than": listed(better),
            "is worse than": listed(worse),
            f"shows {NO_DIFFERENCE} from": listed(level, "or"),
        }
        found = f"{name} {', but '.join(f'{verb} {names}' for verb, names in clauses.items() if names)}{where}"
        in_doubt = {doubt["task"] for doubt in system["doubts"] if doubt["is_grave"]}
        if not (better or worse) and in_doubt >= self._tasks_of(task).keys():
            return f"Inconclusive: {found}, but the caveats leave that with little meaning."
        return f"{capitalised(found)}."

    def _tasks_of(self, task: str) -> dict[str, Record]:
        return {task: self.tasks[task]} if task in self.tasks else self.tasks

    def _setting(self, system: Record, task: str) -> str:
        tasks = self._tasks_of(task).values()
        metric = listed(list(dict.fromkeys(metric_name(one["metric"]) for one in tasks)))
        where = {MEAN: f"as a mean over {len(tasks)} tasks", POOLED: f"over {len(tasks)} tasks"}.get(task, f"on {task}")
        share = f" of which {system['sr_ratio']:.0%} have a structure" if 0 < (system["sr_ratio"] or 0) < 1 else ""
        facts = [
            system["model_name"],
            *(f"{rows:,} training rows{share}" for rows in system["training_rows"][-1:]),
            f"{sum(one['rows'] for one in tasks):,} test rows",
            f"{system['seeds']} seeds" if system["seeds"] > 1 else "",
        ]
        return f"in {metric} {where} ({', '.join(filter(None, facts))})"

    def _single_tasks(self, overall: Record) -> Iterator[str]:
        pair = overall["system"], overall["against"]
        own = [test for test in self.tests if (test["system"], test["against"]) == pair and test["task"] in self.tasks]
        for verdict in ("better", "worse") if overall["task"] not in self.tasks else ():
            if tasks := [test["task"] for test in own if test["verdict"] == verdict]:
                yield f"Task by task, it is {verdict} than {self.names[pair[1]]} on {listed(tasks)}."

    def overview(self, tests: Sequence[Record]) -> dict[str, str]:
        found = Counter(test["verdict"] for test in tests)
        parts = [f"{found[verdict]:,} came out {verdict}" for verdict in ("better", "worse") if found[verdict]]
        parts += [f"{found[NO_DIFFERENCE]:,} showed {NO_DIFFERENCE}"] if found[NO_DIFFERENCE] else []
        follows = "The highest difference follows" + (", and then the largest loss." if found["worse"] else ".")
        return {"headline": f"Of {len(tests):,} comparisons with a control, {listed(parts)}.", "text": follows}

    def untested(self) -> dict[str, str]:
        system = list(self.systems.values())[-1]
        task = list(system["scores"])[-1]
        score, interval = figures(system["scores"][task])
        scored = f"{capitalised(self.names[system['id']])} scores {score} {self._setting(system, task)}"
        return {
            "headline": "There is no control to compare with.",
            "text": f"{scored}, with the 95% interval {interval}.",
        }

    def caveats(self, involved: Sequence[int]) -> list[str]:
        """Each once, with the systems that it concerns."""
        concerned: dict[str, list[str]] = {}
        for number in involved:
            for doubt in self.systems[number]["doubts"]:
                concerned.setdefault(doubt["text"], []).append(self.names[number])
        caveats = [f"{capitalised(listed(names, most=3))}: {text}" for text, names in concerned.items()]
        if more := len(caveats[_MOST_CAVEATS + 1 :]):
            caveats[_MOST_CAVEATS:] = [f"The comparison's JSON has {more + 1:,} more, under each system's `doubts`."]
        systems = [self.systems[number] for number in involved]
        if any(system["one_seed"] for system in systems):
            caveats.append("With one training seed, the intervals cover the test rows but not the luck of training.")
        if any(system["lacks_control"] for system in systems):
            caveats.append(
                "The text-only control is missing: no model here has the same settings and no structures, so this "
                "does not show whether structure beats plain text."
            )
        return caveats


def _points(size: float) -> str:
    return f"{size:.0f}" if size >= 10 else f"{size:.1f}"
