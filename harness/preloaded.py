"""The site, with a connection that is in use before gunicorn forks."""

import memory
from project.wsgi import application

__all__ = ["application"]

memory.connect().search("warm", user="nobody")
