from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "searchsite.corpus"

    def ready(self) -> None:
        import searchsite.corpus.db.bulk  # noqa: F401 (registers the `among` lookup)
