from django.conf import settings


def serve(installation):
    """With this process's secret key, so that a test client's session holds there too."""
    installation.set(secret_key=settings.SECRET_KEY).serve()
    return installation


def press(tab, button):
    tab.get_by_role("button", name=button, exact=True).click()
