from importlib import import_module

from django.apps import AppConfig

import memory


class HelpdeskConfig(AppConfig):
    name = "helpdesk"

    def ready(self):
        import_module("helpdesk.receivers")
        articles = self.get_model("Article")
        memory.register(
            articles,
            title=lambda article: article.title,
            text=lambda article: article.body,
            agent="support",
            developer=lambda article: article.organisation.slug,
            queryset=articles.objects.filter(published=True),
        )
