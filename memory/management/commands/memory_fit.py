from typing import Any

from django.core.management.base import CommandParser

from memory.classifiers import fitted, labels
from memory.embedding.base import Space
from memory.embedding.local import DEFAULT_MODEL, MINILM_REVISION
from memory.embedding.providers import configured_space
from memory.management.base import MemoryCommand
from memory.services.indexing import judging
from memory.services.indexing.progress import progress_bars


class Command(MemoryCommand):
    help = "Fit the classifiers to the embedder and the examples, and find the statements in the stored chats."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--package", action="store_true", help="for contributors: write the package's own weights")

    def run(self, **options: Any) -> None:
        count = sum(len(labels.read(name)) for name in labels.LABELS)
        if options["package"]:
            made = [fitted.fit(fitted.WORDS_ONLY), fitted.fit(Space("local", DEFAULT_MODEL, revision=MINILM_REVISION))]
            for path in fitted.PACKAGED.glob("*.npz"):
                path.unlink()
            for each in made:
                (fitted.PACKAGED / f"{each.key}.npz").write_bytes(each.to_bytes())
            return self.stdout.write(f"Wrote {fitted.PACKAGED} from {count:,} examples.")
        with progress_bars(options) as progress:
            fitted.fitted(configured_space(), progress("Embedding the examples", count))
            judging.use_own_classifiers()
            judged = judging.judge_backlog(progress=progress)
        self.stdout.write(f"The classifiers know {count:,} examples, and have now judged {judged:,} records.")
