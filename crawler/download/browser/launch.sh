#!/bin/sh
# Playwright starts this in place of the browser, which $CHROMIUM names.

# In kB, for each process. The limit on the JavaScript heap leaves out array buffers and the DOM.
ulimit -d 1572864

[ "$(id -u)" = 0 ] || exec "$CHROMIUM" "$@"

# Chromium has no sandbox for root, so it runs as nobody, who cannot enter the profile that Playwright has made.
set -e
HOME=$(mktemp -d /tmp/orbweave-chromium-XXXXXXXX)
trap 'rm -rf "$HOME"' EXIT
cd "$HOME"
chown nobody .
export HOME TMPDIR="$HOME"
setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$CHROMIUM" "$@" --user-data-dir="$HOME/profile"
