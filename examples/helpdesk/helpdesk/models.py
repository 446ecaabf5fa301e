from uuid import uuid4

from django.contrib.auth.models import AbstractUser
from django.db import models


class Organisation(models.Model):
    """A tenant. Its slug is the name of its developer."""

    slug = models.SlugField(primary_key=True)

    def __str__(self):
        return self.slug


class Customer(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    organisation = models.ForeignKey(Organisation, models.CASCADE)


class Article(models.Model):
    organisation = models.ForeignKey(Organisation, models.CASCADE)
    title = models.CharField(max_length=200)
    body = models.TextField()
    published = models.BooleanField(default=True)

    def __str__(self):
        return self.title


class Ticket(models.Model):
    """A question that no article answered. It goes when its message does."""

    message = models.OneToOneField("memory.Entry", models.CASCADE, related_name="+")

    def __str__(self):
        return self.message.content


class Erasure(models.Model):
    """The proof that someone's data was erased."""

    organisation = models.SlugField()
    person = models.CharField(max_length=255)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self):
        return f"{self.person} of {self.organisation}"
