from django.contrib.auth.models import User

from searchsite.accounts.identities import PROXY, account_of
from searchsite.accounts.viewers import viewer_for
from tests.web.visitors import PASSWORD, visitor


def test_a_name_that_was_chosen_or_only_looks_alike_makes_nobody_a_reader(orbweave):
    orbweave.set(signup="on")
    visitor().post("/accounts/signup/", {"username": "ann", "password1": PASSWORD, "password2": PASSWORD})
    account_of(PROXY, "ann", "ann")
    account_of(PROXY, wide := "\uff42ob", wide)
    for subject in ("1", "2"):
        account_of("https://login.example", subject, "eve")
    account_of("https://login.example", "3", "boss", is_assigned=False)

    names = {user.username: viewer_for(user).name for user in User.objects.all()}

    assert names == {"ann": "", "ann-2": "ann", "bob": wide, "eve": "eve", "eve-2": "", "boss": ""}
