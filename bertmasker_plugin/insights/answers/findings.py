"""All that the report says of the reviews."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from bertmasker_plugin.errors import InputError
from bertmasker_plugin.insights.answers.chance import Difference, chance_of
from bertmasker_plugin.insights.answers.comparison import compare
from bertmasker_plugin.insights.answers.groups import Group, Subject
from bertmasker_plugin.insights.answers.lines import class_to_rank_by, lines_of
from bertmasker_plugin.insights.answers.options import ReportOptions
from bertmasker_plugin.insights.answers.periods import Periods, periods_of
from bertmasker_plugin.insights.answers.ranking import fewest_ranked
from bertmasker_plugin.insights.answers.rows import rows_of, scale_of
from bertmasker_plugin.insights.answers.segments import Segment, last_two_years, segments_of
from bertmasker_plugin.insights.answers.selection import Selection
from bertmasker_plugin.insights.answers.trends import Rise, Series, trends_of
from bertmasker_plugin.insights.topics.results import TopicResults
from bertmasker_plugin.text.records import Record
from bertmasker_plugin.text.reviews import NO_DOMAIN

_POINTS_TESTED = 20
_MOST_CHANGES, _FEW_LINES, _FEWEST_HITS = 5, 6, 5


class Findings:
    """Counts, ranks and compares. The page and the workbook only show the results.

    Args:
        selection: The reviews that count.
        records: The record of each.
        results: The topics, with the mentions of each.
        labels: The model's classes.
        options: What the user asks of the report.
    """

    def __init__(
        self,
        selection: Selection,
        records: Sequence[Record],
        results: TopicResults,
        labels: Sequence[str],
        options: ReportOptions,
    ) -> None:
        self.selection, self.results, self.options = selection, results, options
        self.rows = rows = rows_of(selection, records, results)
        self.without_text = selection.without_text + len(selection.reviews) - len(rows)
        if not rows:
            raise InputError("No row has text. Check the files with `bertmasker inspect`.")
        self.overall = Group(None, rows)
        if 2 * len(self.overall.rows) < len(rows):
            raise InputError(
                f"The model cannot read {len(rows) - len(self.overall.rows):,} of these "
                f"{len(rows):,} reviews, and the rest would not stand for them. "
                "Run `bertmasker fit` on them, with an --encoder of their language."
            )
        self.flags = Counter(flag for row in rows for flag in row.flags)
        self.ranked_by = class_to_rank_by(rows, labels)
        self.scale = scale_of(selection.reviews)
        self.lines = lines_of(rows, self.ranked_by, self.scale)
        self.named_lines = sum(line.name != NO_DOMAIN for line in self.lines)
        self.fewest_ranked = fewest_ranked({line.name: line.rank.share for line in self.lines})
        self.comparison = compare(self.lines, self.fewest_ranked)
        self.subjects = subjects = [
            Subject("label", self.ranked_by),
            *(Subject("point", name) for name in self.overall.points.leading()[:_POINTS_TESTED]),
            *(Subject("topic", name) for name in self.overall.topics()),
        ]
        self.segments = segments_of(self.overall.rows, subjects)
        self.years = last_two_years(self.overall.rows, subjects)

        days = [row.date for row in self.overall.rows if row.date]
        self.dates: tuple[date, date] | None = (min(days), max(days)) if days else None
        self.periods = periods_of(days, options.period) if days else None
        self.trends: dict[str | None, list[Series]] = {}
        """By line, and under None for several together. Empty without two periods to compare."""
        if self.periods:
            self.trends = trends_of([line.reviews for line in self.lines], subjects, self.periods)
        if self.years and self.periods and self.periods.unit == "year":
            self.years = self._as_in_trends(self.years, self.periods)

    def _as_in_trends(self, years: Segment, periods: Periods) -> Segment:
        """Where the trends compare the same two years, their test holds, lest the two disagree."""
        this, last = years.groups
        if [span.name for span in periods.spans[-2:]] != [last, this]:
            return years
        changes = [
            (s.subject, s.change) for s in self.overall_trend if s.change and s.change.is_clear
        ]
        clear = [
            Difference(subject, this, own.last, own.before, chance_of(own.before, own.last))
            if own.last.value > own.before.value
            else Difference(subject, last, own.before, own.last, chance_of(own.last, own.before))
            for subject, own in changes
        ]
        return years._replace(differences=sorted(clear, key=lambda own: own.chance))

    @property
    def overall_trend(self) -> list[Series]:
        """The series of all reviews, be they of one line or of several."""
        return self.trends.get(None if len(self.lines) > 1 else self.lines[0].name, [])

    @property
    def rises(self) -> list[tuple[Series, Rise]]:
        """Each rise once. Those that go on come first, and among them the most concrete."""
        rises = [(series, rise) for series in self._series() for rise in series.rises]
        # A line's rise also lifts the share of all lines, which is no further news.
        of_lines = {(s.subject, n) for s, rise in rises if s.line is not None for n in rise.periods}
        kinds = ("point", "topic", "label")
        return sorted(
            (
                (series, rise)
                for series, rise in rises
                if series.line is not None
                or all((series.subject, n) not in of_lines for n in rise.periods)
            ),
            key=lambda pair: (
                pair[1].state != "goes on",
                kinds.index(pair[0].subject.kind),
                pair[1].chance,
            ),
        )

    def new_lines(self, first_period: int) -> list[str]:
        """Returns the lines whose first review is from that period or later."""
        assert self.periods is not None
        day = self.periods.spans[first_period].first
        starts = {
            line.name: min((r.date for r in line.reviews.rows if r.date), default=date.min)
            for line in self.lines
        }
        return [name for name, start in starts.items() if start >= day]

    @property
    def changes(self) -> list[Series]:
        """All negative reviews, then what changed most in the last period, each subject once."""
        changed = [(series, series.change) for series in self._series() if series.change]
        # Among many lines, or in a few reviews, the largest change within chance is mere luck.
        few = len(self.lines) <= _FEW_LINES
        notable = [
            (series, change)
            for series, change in changed
            if change.is_clear
            or (
                (few or not series.line)
                and max(change.before.hits, change.last.hits) >= _FEWEST_HITS
            )
        ]
        notable.sort(key=lambda pair: (not pair[1].is_clear, -pair[1].surprise))
        # The biggest complaints fill the rest.
        overall = [series for series in self.overall_trend if series.change]
        by_topic: dict[Subject, Series] = {}
        for series in (*(series for series, _ in notable), *overall):
            by_topic.setdefault(series.subject, series)
        return [*overall[:1], *(s for s in by_topic.values() if s not in overall[:1])][
            :_MOST_CHANGES
        ]

    def _series(self) -> list[Series]:
        return [series for of_line in self.trends.values() for series in of_line]
