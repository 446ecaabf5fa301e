"""What a developer has spent on models."""

from datetime import UTC

from django.db.models import Count, Q, Sum
from django.db.models.functions import TruncMonth

from memory.infos import MonthlyUsage, UsageInfo
from memory.models import Usage
from memory.services.common import values
from memory.services.common.resources import Resource


class UsageResource(Resource):
    model, info = Usage, UsageInfo

    def value(self, row: Usage) -> UsageInfo:
        return values.value(UsageInfo, row, cost=float(row.cost))

    def monthly(self) -> list[MonthlyUsage]:
        """By calendar month in UTC, newest first."""
        months = self.rows().values(month=TruncMonth("created_at", tzinfo=UTC)).order_by("-month")
        sums = (
            Count("*"),
            Sum("prompt_tokens"),
            Sum("completion_tokens"),
            Sum("cost", filter=Q(custom_api_used=False)),
        )
        rows = months.annotate(**{f"sum{n}": total for n, total in enumerate(sums)}).values_list(
            "month", "sum0", "sum1", "sum2", "sum3"
        )
        return [
            MonthlyUsage(f"{month:%Y-%m}", count, sent, got, float(cost or 0)) for month, count, sent, got, cost in rows
        ]
