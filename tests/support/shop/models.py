from django.conf import settings
from django.contrib.auth.models import User
from django.db import models


class Customer(User):
    class Meta:
        proxy = True


class Team(models.Model):
    slug = models.SlugField()

    def __str__(self):
        return self.slug


class Article(models.Model):
    title = models.CharField(default="Note")
    body = models.TextField(blank=True)
    score = models.IntegerField(default=7)
    published = models.BooleanField(default=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    team = models.ForeignKey(Team, models.CASCADE, null=True)

    def __str__(self):
        return self.title


class Pin(models.Model):
    cascades = models.ForeignKey("memory.Memory", models.CASCADE, null=True, related_name="+")
    nulls = models.ForeignKey("memory.Entry", models.SET_NULL, null=True, related_name="+")
    protects = models.ForeignKey("memory.Memory", models.PROTECT, null=True, related_name="+")
    restricts = models.ForeignKey("memory.Memory", models.RESTRICT, null=True, related_name="+")
    person = models.ForeignKey("memory.User", models.CASCADE, null=True, related_name="+")
    docs = models.ManyToManyField("memory.Doc", related_name="+")

    def __str__(self):
        return "pin"
