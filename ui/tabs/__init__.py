"""What each tab can ask of the server. Its markup is in templates/, its behaviour in static/."""
