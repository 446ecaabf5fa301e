from pathlib import Path

from memory.standalone.environment import env
from memory.standalone.settings import *  # noqa: F403
from memory.standalone.settings import INSTALLED_APPS, TEMPLATES

INSTALLED_APPS = [*INSTALLED_APPS, "django_celery_beat"]
TEMPLATES = [{**TEMPLATES[0], "DIRS": [Path(__file__).parent.parent / "templates"]}]
ROOT_URLCONF = "project.urls"
WSGI_APPLICATION = "project.wsgi.application"

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "")
CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
