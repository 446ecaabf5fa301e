"""What callers send and get, and each call's declaration. It loads no Django, since the HTTP client uses it too."""
