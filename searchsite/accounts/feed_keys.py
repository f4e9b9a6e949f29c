"""The secret in the address of a user's own news feed, since a feed reader cannot sign in.

It is a hash of the watches' feed secret, so one button renews both, and it does not give that secret away.
"""

from hashlib import sha256

from django.contrib.auth.models import User
from django.utils.crypto import constant_time_compare

from searchsite.accounts.admission import is_admitted
from searchsite.accounts.models import Preferences
from searchsite.process.deferred_writes import write_soon


def news_key_of(user: User) -> str | None:
    """None while the database is too busy to store the user's first secret."""
    own = Preferences.objects.filter(user=user)
    if not own.exists():
        write_soon(lambda: Preferences.objects.get_or_create(user=user))
    preferences = own.first()
    return _key(preferences) if preferences else None


def user_with_news_key(key: str) -> User | None:
    number = key.partition("-")[0]
    if not (number.isascii() and number.isdigit() and len(number) < 10):
        return None
    preferences = Preferences.objects.filter(user=int(number), user__is_active=True).first()
    if not (preferences and constant_time_compare(key, _key(preferences))):
        return None
    return preferences.user if is_admitted(preferences.user) else None


def _key(preferences: Preferences) -> str:
    return f"{preferences.user_id}-{sha256(f'news {preferences.feed_secret}'.encode()).hexdigest()[:32]}"
