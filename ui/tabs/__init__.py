"""What the page's script may ask of the server: a class for each part of the page."""
