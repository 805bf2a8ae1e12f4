"""How it is published: the server, the static export, and what their pages are made of."""
