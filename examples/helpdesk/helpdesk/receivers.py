from django.contrib.auth.signals import user_logged_in
from django.db.models.signals import post_delete
from django.dispatch import receiver

import memory
from helpdesk.models import Erasure, Organisation
from memory.signals import forgotten


@receiver(user_logged_in)
def keep_what_the_visitor_said(sender, request, user, **kwargs):
    slug = user.organisation.slug
    if visitor := request.session.pop(f"visitor:{slug}", None):
        memory.connect(developer=slug).users.merge(visitor, into=user)


@receiver(post_delete, sender=Organisation)
def forget_the_organisation(sender, instance, **kwargs):
    memory.connect(developer=instance.slug).forget_developer()


@receiver(forgotten)
def record_the_erasure(sender, developer, user, agent, session, partial, **kwargs):
    if user and not (agent or session or partial):
        Erasure.objects.create(organisation=developer, person=user)
