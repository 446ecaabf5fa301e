"""The deployable site: the standalone one, with Celery."""
