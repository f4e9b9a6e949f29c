from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from searchsite.corpus.access.visibility import Access, visible_to
from searchsite.corpus.models import Installation, Word, WordUrl
from searchsite.corpus.wordlists import dictionary
from searchsite.corpus.wordlists.reranking import rank_anew
from searchsite.crawls import visible_counts
from searchsite.errors import InputError
from searchsite.text.analysis.tokens import clean, lower
from searchsite.text.ids import stable_id
from searchsite.text.inputs.lists import check_entry
from searchsite.text.urls import canonical
from searchsite.web.admin.base import LargeTableAdmin, ReadOnlyAdmin, RefreshingAdmin


class WordForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_text(self) -> str:
        try:
            return check_entry(self.cleaned_data["text"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@admin.register(Word)
class WordAdmin(RefreshingAdmin, LargeTableAdmin):
    form, fields = WordForm, ("text",)
    list_display = ("text", "listed", "best_pages")
    list_filter = ("listed",)
    search_fields = ("text",)
    search_help_text = "The start of a word."
    ordering = ("text",)

    def visible_rows(self, access: Access) -> QuerySet[Word]:
        return visible_counts.words(access) if access.is_limited else Word.objects.all()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Word], term: str
    ) -> tuple[QuerySet[Word], bool]:
        start = lower(clean(term))
        return (queryset.filter(text__gte=start, text__startswith=start) if start else queryset), False

    def best_pages(self, word: Word) -> str:
        return format_html('<a href="{}">Show</a>', reverse("word", args=[word.text]))

    def save_model(self, request: HttpRequest, word: Word, form: Any, change: bool) -> None:
        """A word's id follows from its text, so an edit is one word less and one more."""
        if change and word.id != dictionary.word_id(word.text):
            dictionary.remove_words([word.id])
        dictionary.add_words([word.text])
        word.id = dictionary.word_id(word.text)

    def get_deleted_objects(self, words: Any, request: HttpRequest) -> Any:
        return [str(word) for word in words], {}, set(), []

    def delete_model(self, request: HttpRequest, word: Word) -> None:
        dictionary.remove_words([word.id])

    def delete_queryset(self, request: HttpRequest, words: Iterable[Word]) -> None:
        dictionary.remove_words(word.id for word in words)


@admin.register(WordUrl)
class RankAdmin(ReadOnlyAdmin):
    list_display = fields = ("word", "url", "rank", "matches", "frequency")
    list_select_related = ("word", "url")
    search_fields = ("word__text",)
    search_help_text = "A whole word or phrase, or a whole URL."
    ordering = ("-id",)

    def visible_rows(self, access: Access) -> QuerySet[WordUrl]:
        return WordUrl.objects.filter(Exists(visible_to(access.viewer).filter(id=OuterRef("url"))))

    def get_search_results(
        self, request: HttpRequest, ranks: QuerySet[WordUrl], term: str
    ) -> tuple[QuerySet[WordUrl], bool]:
        if url := canonical(term):
            return ranks.filter(url=stable_id(url)).order_by("-rank"), False
        return (ranks.filter(word=dictionary.word_id(term)).order_by("-rank") if term else ranks), False


@admin.register(Installation)
class ModeAdmin(RefreshingAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, installation: Installation, form: Any, change: bool) -> None:
        dictionary.set_mode(installation.dictionary_mode)
        if form.has_changed() and installation.dictionary_mode == Installation.Mode.ALL:
            rank_anew()
