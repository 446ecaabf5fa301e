"""Keeps the `Tally` table small and true."""

from memory.db import connections, sql
from memory.models.passages import SCOPE

# This merges the rows of each place, since a writer above READ COMMITTED only adds rows and never folds them.
FOLD = f"""
    WITH merged AS (
        DELETE FROM memory_tally WHERE tally_id = ANY(ARRAY(
            SELECT tally_id FROM memory_tally
            WHERE place IN (SELECT place FROM memory_tally GROUP BY place HAVING count(*) > 1) FOR UPDATE SKIP LOCKED))
        RETURNING place, {SCOPE}, passages, checksum
    ) {{insert}} FROM merged {{grouped}}
"""
# This adds the difference between the passages and their tallies. It uses one snapshot, so writers need not wait.
CORRECT = f"""
    {{insert}} FROM (
        SELECT md5(ROW({SCOPE})::text)::uuid AS place, {SCOPE}, 1 AS passages, stamp AS checksum FROM memory_passage
        UNION ALL SELECT place, {SCOPE}, -passages, checksum FROM memory_tally
    ) differences {{grouped}}
"""
PARTS = {
    "insert": f"""INSERT INTO memory_tally (tally_id, place, {SCOPE}, passages, checksum)
                  SELECT memory_uuid7(), place, {SCOPE}, sum(passages), bit_xor(checksum)""",
    "grouped": f"GROUP BY place, {SCOPE} HAVING sum(passages) <> 0 OR bit_xor(checksum) <> 0",
}


def fold() -> None:
    with connections.atomic():
        sql.rows(FOLD.format(**PARTS))


def recount() -> None:
    """Corrects the tallies after a dump has loaded its own on top of those that the triggers made."""
    sql.rows(CORRECT.format(**PARTS))
    fold()
