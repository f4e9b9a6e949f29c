from argparse import ArgumentParser
from typing import Any

from searchsite.corpus.models import Installation, Word
from searchsite.corpus.wordlists import dictionary
from searchsite.corpus.wordlists.reranking import rank_anew
from searchsite.errors import InputError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.indexing import indexer
from searchsite.search.wordlists import refill
from searchsite.text.inputs.files import read_text
from searchsite.text.inputs.lists import check_entry, parse_words
from searchsite.text.wording import counted


class Command(OrbweaveCommand):
    help = "Change the dictionary. New words get their ranks from the stored pages, with no crawl."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = "list; load FILE, and count only listed words; add WORD…; remove WORD…; all, to count every word"
        parser.add_argument("action", choices=("list", "load", "add", "remove", "all"), help=actions)
        parser.add_argument("names", nargs="*")

    def handle(self, *args: Any, **options: Any) -> None:
        action, names = options["action"], options["names"]
        listed = Word.objects.filter(listed=True)
        if action == "list":
            for text in sorted(listed.values_list("text", flat=True)):
                self.say(text)
            return
        if action == "all":
            dictionary.set_mode(Installation.Mode.ALL)
            rank_anew()
        elif not names:
            raise InputError(f"words {action} needs {'a file' if action == 'load' else 'a word'}")
        elif action == "load":
            lists = [parse_words(read_text(path), path) for path in names]
            dictionary.load_list([entry for words in lists for entry in words])
            self.say("\n".join(words.summary for words in lists))
        elif action == "add":
            dictionary.add_words([check_entry(name) for name in names])
        else:
            dictionary.remove_words(map(dictionary.word_id, names))
        with indexer.postponed_if_unavailable():
            refill.refill()
        self.say(f"{counted(listed.count(), 'word')} listed. {Installation.objects.get()}.")
