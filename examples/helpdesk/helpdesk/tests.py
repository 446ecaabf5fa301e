# ruff: noqa: PT009, PT027  (Django runs these, not pytest)
from uuid import uuid4

from django.conf import settings
from django.core.management import call_command
from django.test import Client, TransactionTestCase, override_settings

import memory
from helpdesk.models import Article, Customer, Erasure, Organisation, Ticket


# Not TestCase: vectors and signals follow a commit.
@override_settings(MEMORY={**settings.MEMORY, "EMBEDDER": "memory.testing.FakeEmbedder"})
class HelpdeskTests(TransactionTestCase):
    def setUp(self):
        self.acme, self.globex = (Organisation.objects.create(slug=slug) for slug in ("acme", "globex"))
        self.ana = Customer.objects.create(username="ana", organisation=self.acme)
        self.refunds = Article.objects.create(organisation=self.acme, title="Refunds", body="A refund takes a week.")
        self.store = memory.connect(developer="acme")
        self.client.force_login(self.ana)

    def ask(self, question, slug="acme", id=None):
        return self.client.post(f"/chat/{slug}/", {"question": question, "id": id or uuid4()}, follow=True)

    def reply(self, question, slug="acme"):
        return self.ask(question, slug).context["said"][-1].content

    def said(self, user):
        return {message.content for message in self.store.list("message", user=user)}

    def test_answers_follow_the_articles(self):
        self.assertEqual(self.reply("refund"), "A refund takes a week.")
        self.refunds.body = "A refund takes a day."
        self.refunds.save()
        self.assertEqual(self.reply("refund"), "A refund takes a day.")
        Article.objects.update(published=False)
        self.assertIn("our staff", self.reply("refund"))

    def test_the_demo_articles_are_found_after_a_sync(self):
        self.acme.delete()
        call_command("loaddata", "demo", verbosity=0)
        call_command("memory_sync", verbosity=0)
        self.client.force_login(Customer.objects.get(username="ana"))
        self.assertContains(self.ask("ship to Europe"), "We ship to all of Europe.")

    def test_organisations_are_kept_apart(self):
        self.assertEqual(self.ask("refund", "globex").status_code, 403)
        self.client.logout()
        self.assertIn("our staff", self.reply("refund", "globex"))

    def test_the_conversation_stays_on_screen_and_a_form_sent_twice_counts_once(self):
        for id in [uuid4()] * 2:
            self.ask("My printer is a Laserjet", id=id)
        self.assertContains(page := self.client.get("/chat/acme/"), "Laserjet", count=1)
        self.assertIn("no-store", page["Cache-Control"])
        self.assertEqual(Ticket.objects.count(), 1)

    def test_the_portal_knows_what_was_said_and_the_assistant_is_told_what_was_added(self):
        self.ask("I am allergic to walnuts.")
        self.assertContains(self.client.get("/my-memory/"), "I am allergic to walnuts.")
        self.client.post("/my-memory/add/", {"content": "My printer is a Laserjet"})
        self.assertIn("Laserjet", self.ask("Which toner fits my printer?").context["told"].text)

    def test_a_visitor_is_merged_at_sign_in(self):
        self.client.logout()
        self.ask("My printer is on fire")
        self.client.force_login(self.ana)
        self.assertIn("My printer is on fire", self.said(self.ana))
        self.assertEqual(Ticket.objects.get().message.user.external_id, str(self.ana.pk))
        self.assertFalse(Erasure.objects.exists())

    def test_card_numbers_are_never_stored(self):
        self.ask("Charge 4111 1111 1111 1111 please")
        self.assertIn("Charge [card number] please", self.said(self.ana))

    def test_the_api_takes_our_login(self):
        self.store.remember("Likes coffee", user="ben")
        made = self.client.post("/api/memories", {"content": "Likes tea"}, content_type="application/json")
        self.assertEqual(made.status_code, 201)
        self.assertContains(self.client.get("/api/memories"), "Likes tea")
        self.assertNotContains(self.client.get("/api/memories"), "Likes coffee")
        self.assertIn(Client().get("/api/memories").status_code, (401, 403))

    def test_erasing_in_the_portal_takes_the_tickets_and_is_recorded(self):
        self.ask("My printer is on fire")
        self.assertEqual(Ticket.objects.count(), 1)
        page = self.client.get("/my-memory/conversations/")
        self.assertContains(page, "My printer is on fire")
        self.assertTemplateUsed(page, "base.html")
        self.client.post("/my-memory/erase/", {"understood": "on"})
        self.assertFalse(Ticket.objects.exists())
        self.assertEqual(Erasure.objects.get().person, str(self.ana.pk))

    def test_deleting_an_account_forgets_it(self):
        self.ask("My printer is on fire")
        Customer.objects.all().delete()
        self.assertEqual(self.said(self.ana.pk), set())
        self.assertEqual(Erasure.objects.get().person, str(self.ana.pk))

    def test_deleting_an_organisation_forgets_it_and_no_other(self):
        self.ask("My printer is on fire")
        self.client.logout()
        self.ask("So is mine")
        self.ask("Where is my parcel?", "globex")
        self.acme.delete()
        with self.assertRaises(memory.NotFound):
            memory.connect(developer="acme", create=False)
        self.assertEqual(str(Ticket.objects.get()), "Where is my parcel?")
