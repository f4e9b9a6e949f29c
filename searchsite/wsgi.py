"""For a WSGI server other than `serve`'s. Run `manage.py worker` beside it: that keeps the index current."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "searchsite.settings")
application = get_wsgi_application()
