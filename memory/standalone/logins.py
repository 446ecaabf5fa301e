"""Throttles the admin's logins. In a host project, logins are the host's business."""

from datetime import timedelta
from unicodedata import normalize

from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from memory.db import connections
from memory.services import throttle

WINDOW = timedelta(minutes=15)
PER_ACCOUNT = 10  # from one address
PER_ADDRESS = 100


def login(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return admin.site.login(request)
    address = ("login", request.META.get("REMOTE_ADDR"))
    account = (*address, normalize("NFKC", request.POST.get("username", "")).strip().casefold())
    with connections.unit_of_work():
        if wait := max(
            throttle.count_and_delay(account, PER_ACCOUNT, WINDOW),
            throttle.count_and_delay(address, PER_ADDRESS, WINDOW),
        ):
            message = f"Too many attempts to log in. Try again in {wait} seconds."
            return HttpResponse(message, "text/plain", 429, headers={"Retry-After": str(wait)})
        response = admin.site.login(request)
        if response.status_code == 302:
            throttle.reset(account)
    return response
